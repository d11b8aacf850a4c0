//! Disjoint sets, with path halving.

/// Disjoint sets of the numbers from zero. The root of a set is its lowest member.
#[derive(Default)]
pub struct UnionFind {
    parents: Vec<u32>,
}

impl UnionFind {
    /// The numbers below `count`, each in a set of its own.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    /// Adds the next number, in a set of its own, and returns it.
    #[inline]
    pub fn add(&mut self) -> u32 {
        self.parents.push(self.parents.len() as u32);
        self.parents.len() as u32 - 1
    }

    /// Merges the sets of two numbers.
    #[inline]
    pub fn join(&mut self, a: u32, b: u32) {
        let root_a = self.root(a);
        let root_b = self.root(b);
        self.parents[root_a.max(root_b) as usize] = root_a.min(root_b);
    }

    /// The root of each number's set.
    pub fn into_roots(mut self) -> Vec<u32> {
        // A parent is never above its child, so it already points at its root.
        for member in 0..self.parents.len() {
            self.parents[member] = self.parents[self.parents[member] as usize];
        }
        self.parents
    }

    /// The root of a number's set.
    #[inline]
    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            self.parents[member as usize] = self.parents[self.parents[member as usize] as usize];
            member = self.parents[member as usize];
        }
        member
    }
}
