//! The room that props have taken so far, and whether another leaves a way past them.

use bakehouse_city::plane::Ring;
use glam::DVec2;

use crate::legality::{Stand, WALKWAY_M};
use crate::occupancy::Occupancy;
use crate::rules::WALKER_HEIGHT_M;

/// Props that are nearer overlap, once their places are rounded.
const MIN_GAP_M: f64 = 0.005;

#[derive(Clone, Copy, Eq, PartialEq)]
enum Kind {
    Solid,
    Decal,
    /// What is above a walker.
    Crown,
    /// Ground that is kept free of other props.
    Clear,
}

#[derive(Clone, Copy)]
struct Claim {
    /// The number of the rule.
    rule: usize,
    kind: Kind,
    level: Option<i32>,
    heights_m: [f64; 2],
    is_on_walkway: bool,
    /// The sides of its walkway that its chain reaches.
    closes: [bool; 2],
}

impl Claim {
    fn of(stand: &Stand, rule: usize) -> Self {
        let kind = if stand.is_decal { Kind::Decal } else { Kind::Solid };
        Self {
            rule,
            kind,
            level: stand.level,
            heights_m: stand.heights_m,
            is_on_walkway: stand.is_on_walkway,
            closes: stand.closes,
        }
    }

    fn crown(stand: &Stand, rule: usize) -> Self {
        let heights_m = [stand.transform.translation.y + WALKER_HEIGHT_M, stand.heights_m[1]];
        Self { kind: Kind::Crown, heights_m, ..Self::zone(rule, None, 0.0) }
    }

    fn zone(rule: usize, level: Option<i32>, foot_m: f64) -> Self {
        Self {
            rule,
            kind: Kind::Clear,
            level,
            heights_m: [foot_m, foot_m + WALKER_HEIGHT_M],
            is_on_walkway: false,
            closes: [false; 2],
        }
    }

    fn is_link(&self, level: Option<i32>) -> bool {
        self.is_on_walkway && self.level == level
    }

    fn excludes(&self, other: &Self) -> bool {
        let is_level = match (self.level, other.level) {
            (Some(own), Some(other)) => own == other,
            _ => self.heights_m[0] <= other.heights_m[1] && other.heights_m[0] <= self.heights_m[1],
        };
        if [self.kind, other.kind].contains(&Kind::Crown) {
            // The trees of one rule may grow into each other, but not round a lamp or into an awning.
            let is_aloft = |claim: &Self| claim.level.is_none() && matches!(claim.kind, Kind::Crown | Kind::Solid);
            return is_level && self.rule != other.rule && is_aloft(self) && is_aloft(other);
        }
        // A decal is stood on, and keeps off only other decals.
        is_level
            && (self.kind == Kind::Decal) == (other.kind == Kind::Decal)
            && [self.kind, other.kind] != [Kind::Clear; 2]
    }
}

/// Ground that is to be kept free: a convex outline, grown by a margin.
#[derive(Clone)]
pub struct Zone {
    pub outline: Ring,
    pub margin_m: f64,
    pub level: Option<i32>,
    pub foot_m: f64,
}

#[derive(Default)]
pub struct Room(Occupancy<Claim>);

impl Room {
    /// The rule of the first claim that another collides with.
    fn collision(&self, outline: &[DVec2], margin_m: f64, claim: Claim) -> Option<usize> {
        self.0.near(outline, margin_m, |other| other.excludes(&claim)).map(|(_, entry)| entry.value.rule).next()
    }

    /// Which sides of the walkway the chain through a stand would reach, and a rule that is in that chain. Props that
    /// nobody can pass between are a chain, and each holds what its whole chain reaches.
    fn chain(&self, stand: &Stand) -> ([bool; 2], Option<usize>) {
        let links = self.0.near(&stand.outline, WALKWAY_M, |claim| claim.is_link(stand.level));
        links.filter(|_| stand.is_on_walkway).fold((stand.closes, None), |(closes, rule), (_, link)| {
            let own = link.value.closes;
            ([0, 1].map(|side| closes[side] || own[side]), rule.or((own != [false; 2]).then_some(link.value.rule)))
        })
    }

    /// The rule whose props keep one from standing.
    pub fn rival(&self, stand: &Stand, rule: usize) -> Option<usize> {
        let overhead =
            || self.collision(Some(&stand.crown).filter(|it| !it.is_empty())?, 0.0, Claim::crown(stand, rule));
        self.collision(&stand.outline, MIN_GAP_M, Claim::of(stand, rule)).or_else(overhead).or_else(|| {
            let (closes, rival) = self.chain(stand);
            rival.filter(|_| closes == [true; 2])
        })
    }

    /// The rule that has a prop in a zone, other than one.
    pub fn intruder(&self, zone: &Zone, except: Option<usize>) -> Option<usize> {
        let claim = Claim::zone(0, zone.level, zone.foot_m);
        let is_in = |other: &Claim| Some(other.rule) != except && other.excludes(&claim);
        self.0.near(&zone.outline, zone.margin_m, is_in).map(|(_, entry)| entry.value.rule).next()
    }

    pub fn take(&mut self, stand: &Stand, rule: usize) {
        let (closes, _) = self.chain(stand);
        self.0.add(stand.outline.clone(), 0.0, Claim { closes, ..Claim::of(stand, rule) });
        if !stand.crown.is_empty() {
            self.0.add(stand.crown.clone(), 0.0, Claim::crown(stand, rule));
        }
        let mut pending = Vec::from_iter((stand.is_on_walkway && closes != [false; 2]).then(|| stand.outline.clone()));
        while let Some(outline) = pending.pop() {
            let is_behind = |claim: &Claim| claim.is_link(stand.level) && claim.closes != closes;
            for number in self.0.near(&outline, WALKWAY_M, is_behind).map(|(number, _)| number).collect::<Vec<_>>() {
                let link = self.0.get_mut(number);
                link.value.closes = closes;
                pending.push(link.outline.clone());
            }
        }
    }

    pub fn reserve(&mut self, zone: Zone, rule: usize) {
        self.0.add(zone.outline, zone.margin_m, Claim::zone(rule, zone.level, zone.foot_m));
    }

    /// To go back to.
    pub fn mark(&self) -> usize {
        self.0.len()
    }

    /// Chains keep the sides that they had reached, which errs toward an open walkway.
    pub fn rewind(&mut self, mark: usize) {
        self.0.truncate(mark);
    }
}
