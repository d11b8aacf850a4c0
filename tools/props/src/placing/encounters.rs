//! Groups of markers, each with its spawn points, its throwables and its route. A group is placed whole or not at all.

use std::f64::consts::TAU;

use bakehouse_city::plane::{self, BoxIndex, Rect};

use super::{Placement, Placer, Refusal};
use crate::legality::{self, Chooser, Obstacle, Spot, Stand, Support};
use crate::rules::{Companions, Group, Variant};
use crate::wants::Want;

/// For each spawn point or throwable.
const COMPANION_ATTEMPTS: usize = 60;
/// So many places are tried as partners of one, since a failed group tries all.
const MAX_PARTNERS: usize = 200;

/// The places of one bucket, in the order that they are tried.
pub struct Candidates<'c, 'b> {
    wants: &'c [&'c Want<'b>],
    index: BoxIndex,
    used: Vec<bool>,
}

impl<'c, 'b> Candidates<'c, 'b> {
    pub fn new(wants: &'c [&'c Want<'b>]) -> Self {
        Self {
            wants,
            index: BoxIndex::new(wants.iter().map(|want| Rect::around([want.at]))),
            used: vec![false; wants.len()],
        }
    }

    pub fn is_used(&self, number: usize) -> bool {
        self.used[number]
    }
}

/// Whether two may be members of one group.
pub fn fits(group: &Group, a: &Stand, b: &Stand) -> bool {
    !(matches!(a.spot.support, Support::Roof(_)) && a.spot.support == b.spot.support)
        && a.spot.at.distance(b.spot.at) <= group.within_m
        && (a.transform.translation.y - b.transform.translation.y).abs() <= group.height_within_m
}

impl<'a, 'b> Placer<'a, 'b> {
    fn companion(
        &mut self,
        id: String,
        rule: usize,
        companions: &'a Companions,
        centre: Spot,
    ) -> Option<Placement<'a>> {
        let mut random = self.site.random(&id, "place");
        let stand = (0..COMPANION_ATTEMPTS).find_map(|_| {
            let away = plane::direction(random.between(0.0, TAU));
            let spot = Spot {
                at: centre.at + away * companions.within_m * random.between(0.1, 1.0).sqrt(),
                facing: -away,
                ..centre
            };
            let stand =
                legality::check(self.site, &self.rules[rule], &companions.variant, spot, Chooser::Scatter).ok()?;
            self.room.rival(&stand, rule).is_none().then_some(stand)
        })?;
        self.room.take(&stand, rule);
        Some(Placement { role: Some(companions.role), ..Placement::new(id, rule, &companions.variant, stand) })
    }

    fn furnish(
        &mut self,
        id: &str,
        rule: usize,
        group: &'a Group,
        stand: &Stand,
    ) -> Result<(Vec<glam::DVec3>, Vec<Placement<'a>>), Refusal> {
        let route = if group.has_route {
            self.route(rule, stand).ok_or(Refusal::Illegal(Obstacle::NoRoute))?
        } else {
            Vec::new()
        };
        let mut placements = Vec::new();
        for companions in &group.companions {
            for number in 1..=companions.count {
                let placement =
                    self.companion(format!("{id}/{}-{number}", companions.role), rule, companions, stand.spot);
                placements.push(placement.ok_or(Refusal::Illegal(Obstacle::NoRoom))?);
            }
        }
        Ok((route, placements))
    }

    /// Takes a prop's room, and that of all that comes with it, or nothing. The prop is first in the list.
    pub(super) fn install(
        &mut self,
        id: String,
        rule: usize,
        variant: &'a Variant,
        stand: Stand,
    ) -> Result<Vec<Placement<'a>>, Refusal> {
        let mark = self.room.mark();
        self.room.take(&stand, rule);
        let furnished = self.rules[rule].group.as_ref().map(|group| self.furnish(&id, rule, group, &stand));
        let (route, mut placements) =
            furnished.transpose().inspect_err(|_| self.room.rewind(mark))?.unwrap_or_default();
        self.reserve_zones(rule, &stand);
        placements.insert(0, Placement { route, ..Placement::new(id, rule, variant, stand) });
        Ok(placements)
    }

    fn member(
        &mut self,
        rule: usize,
        group: &Group,
        want: &Want,
        others: &[Stand],
    ) -> Result<(Stand, Vec<Placement<'a>>), Refusal> {
        let stand = self.find(rule, want, want.first_legal(self.site, &self.rules[rule], 0))?;
        if !others.iter().all(|other| fits(group, other, &stand)) {
            return Err(Refusal::Illegal(Obstacle::NoPartners));
        }
        Ok((stand.clone(), self.install(want.id.clone(), rule, &self.rules[rule].variants[want.variant], stand)?))
    }

    /// Tries a group round one candidate.
    pub(super) fn place_group(
        &mut self,
        rule: usize,
        candidates: &mut Candidates<'_, 'b>,
        first: usize,
    ) -> Result<(), Refusal> {
        let Some(group) = &self.rules[rule].group else { return Ok(()) };
        let mark = self.room.mark();
        let leader = candidates.wants[first];
        let (stand, mut placements) = self.member(rule, group, leader, &[])?;
        let mut near = candidates.index.sorted(Rect::around([stand.spot.at]).grown(group.within_m));
        near.retain(|&other| other != first && !candidates.used[other]);
        let mut members = vec![first];
        let mut stands = vec![stand];
        for other in near.into_iter().take(MAX_PARTNERS.max(4 * group.size)) {
            if members.len() < group.size
                && let Ok((stand, more)) = self.member(rule, group, candidates.wants[other], &stands)
            {
                members.push(other);
                stands.push(stand);
                placements.extend(more);
            }
        }
        if members.len() < group.size {
            self.room.rewind(mark);
            return Err(Refusal::Illegal(Obstacle::NoPartners));
        }

        let mut is_removed = false;
        for (&member, stand) in members.iter().zip(&stands) {
            candidates.used[member] = true;
            self.origins[rule].add(vec![stand.spot.at], 0.0, candidates.wants[member].owner.id);
            is_removed |= self.is_removed(rule, &candidates.wants[member].id, stand);
        }
        if is_removed {
            self.room.rewind(mark);
            self.placed.tallies[rule].removed += 1;
        } else {
            self.placed.tallies[rule].placed += 1;
            self.placed
                .props
                .extend(placements.into_iter().map(|it| Placement { group: Some(leader.id.clone()), ..it }));
        }
        Ok(())
    }
}
