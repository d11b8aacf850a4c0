//! Ids, and the random choices that are made from them.

use std::hash::Hasher;

use fnv::FnvHasher;

/// Random numbers that depend only on a seed, an id and what they are for (SplitMix64; Steele et al. 2014).
pub struct Random(u64);

impl Random {
    /// The same three always give the same numbers.
    pub fn new(seed: u64, id: &str, purpose: &str) -> Self {
        let mut hasher = FnvHasher::default();
        for part in [&seed.to_le_bytes(), id.as_bytes(), b"\0", purpose.as_bytes()] {
            hasher.write(part);
        }
        Self(hasher.finish())
    }

    /// The next 64 bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// From `low` up to `high`.
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// True for that share of all ids.
    pub fn chance(&mut self, share: f64) -> bool {
        self.between(0.0, 1.0) < share
    }

    /// One of some things, each with a name and a weight. A thing that is added to the list changes only the choices
    /// that it wins (rendezvous hashing; Thaler and Ravishankar 1998).
    pub fn choose<'a, T>(
        &mut self,
        things: impl IntoIterator<Item = &'a T>,
        describe: impl Fn(&'a T) -> (&'a str, f64),
    ) -> Option<&'a T> {
        let seed = self.bits();
        let score = |thing| {
            let (name, weight) = describe(thing);
            (libm::log(Self::new(seed, name, "").between(f64::EPSILON, 1.0)) / weight, thing)
        };
        things.into_iter().map(score).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, thing)| thing)
    }

    /// An index into a list of `count` things.
    pub fn index(&mut self, count: usize) -> usize {
        (self.bits() % count as u64) as usize
    }
}
