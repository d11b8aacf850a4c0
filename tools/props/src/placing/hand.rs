//! Keeps a hand-placed prop, nudges it to the nearest legal place, or flags it.

use std::f64::consts::TAU;

use bakehouse_city::edits::{Outcome, Status};
use bakehouse_city::{Problem, in_world, plane, rounded};
use glam::DVec2;

use super::{Placement, Placer, Refusal, encounters};
use crate::edits::HandProp;
use crate::legality::{self, Chooser, Obstacle, Spot, Stand, Support};
use crate::rules::{Rule, Surface};
use crate::site::Site;
use crate::wants;

/// The places round a prop are tried on so many rings.
const RINGS: usize = 30;
/// A prop that moves less is kept. Its height is the ground's, and an artist need not hit that exactly.
const KEPT_WITHIN_M: f64 = 0.002;
const KEPT_HEIGHT_M: f64 = 0.3;
/// The same for one that is to be on a wall or a magnet, which an artist cannot hit exactly either.
const KEPT_FIXED_M: f64 = 0.1;

/// From a place outward.
fn rings(centre: DVec2, radius_m: f64) -> impl Iterator<Item = DVec2> {
    let ring = move |ring: usize| {
        let count = (TAU * ring as f64).ceil().max(1.0);
        (0..count as usize).map(move |step| {
            centre + plane::direction(TAU * step as f64 / count) * radius_m * ring as f64 / RINGS as f64
        })
    };
    (0..=RINGS)
        .flat_map(ring)
        .map(|at| at.map(rounded))
        .filter(move |at| at.distance(centre) <= radius_m.max(KEPT_WITHIN_M))
}

/// What would hold a prop up at a place: the roof or the ground that is nearest to its height.
fn support(site: &Site, rule: &Rule, prop: &HandProp, at: DVec2) -> Option<Support> {
    let nearest = |choices: Vec<(Support, f64)>, usual_m: f64| {
        let error_m = |choice: &(Support, f64)| (choice.1 - prop.at.height_m.unwrap_or(usual_m)).abs();
        choices.into_iter().min_by(|a, b| error_m(a).total_cmp(&error_m(b))).map(|(support, _)| support)
    };
    if rule.on == Surface::Roof {
        let roofs: Vec<_> =
            site.footprints.inside.at(at).map(|it| (Support::Roof(it), site.buildings.list[it].eaves_m())).collect();
        let highest_m = roofs.iter().map(|roof| roof.1).fold(f64::MIN, f64::max);
        return nearest(roofs, highest_m);
    }
    let levels = site.levels.iter().filter(|&&level| site.faces.find(at, level).is_some());
    nearest(levels.map(|&level| (Support::Ground(level), site.ground_m(at, level))).collect(), site.ground_m(at, 0))
}

/// Where it might stand, from the nearest.
fn spots<'a>(site: &'a Site, rule: &'a Rule, prop: &'a HandProp) -> impl Iterator<Item = Spot> + 'a {
    let place = prop.at.place;
    let within_m = prop.nudge_m.max(KEPT_FIXED_M);
    let spots: Box<dyn Iterator<Item = Spot>> = if rule.on == Surface::Magnet {
        let distance_m = |spot: &Spot| match (spot.support, prop.at.height_m) {
            (Support::Fixed(own_m), Some(height_m)) => (spot.at - place).extend(own_m - height_m).length(),
            _ => spot.at.distance(place),
        };
        let mut near: Vec<Spot> = wants::magnets(site, rule)
            .into_iter()
            .map(|(_, spot)| spot)
            .filter(|it| distance_m(it) <= within_m)
            .collect();
        near.sort_by(|a, b| distance_m(a).total_cmp(&distance_m(b)));
        Box::new(near.into_iter())
    } else if let Some(above_m) = rule.wall_height_m {
        let height_m = prop.at.height_m.unwrap_or_else(|| site.ground_m(place, 0) + above_m);
        let walls = rings(place, prop.nudge_m)
            .filter_map(move |at| wants::nearest_wall(site, at, height_m, KEPT_FIXED_M, |_| true));
        Box::new(walls.filter(move |spot| spot.at.distance(place) <= within_m))
    } else {
        Box::new(rings(place, prop.nudge_m).filter_map(move |at| {
            let support = support(site, rule, prop, at)?;
            Some(Spot { at, facing: wants::usual_facing(site, rule, &prop.id, at, support), support })
        }))
    };
    spots.map(|spot| Spot { facing: prop.turn.map_or(spot.facing, |turn| -plane::direction(turn).perp()), ..spot })
}

impl<'a> Placer<'a, '_> {
    /// Where it stands, if anywhere, and what was wrong with its own place.
    fn settle(&mut self, prop: &'a HandProp) -> (Option<(Stand, Vec<Placement<'a>>)>, Option<Refusal>) {
        let rule = &self.rules[prop.rule];
        let partners: Vec<Stand> = self.members(prop).filter_map(|it| it.stand.clone()).collect();
        let mut first_refusal = None;
        for spot in spots(self.site, rule, prop) {
            if spot.at.distance(prop.at.place) > KEPT_FIXED_M {
                first_refusal.get_or_insert(Refusal::Illegal(Obstacle::Surface));
            }
            let variant = &rule.variants[prop.variant];
            let legal = legality::check(self.site, rule, variant, spot, Chooser::Hand).map_err(Refusal::Illegal);
            let legal = legal.and_then(|stand| {
                let fits = rule.group.iter().all(|group| partners.iter().all(|it| encounters::fits(group, it, &stand)));
                if fits { Ok(stand) } else { Err(Refusal::Illegal(Obstacle::NoPartners)) }
            });
            let free = legal.and_then(|stand| {
                self.rival(prop.rule, &stand).map_or(Ok(stand), |rival| Err(Refusal::Blocked(rival)))
            });
            match free.and_then(|stand| Ok((stand.clone(), self.install(prop.id.clone(), prop.rule, variant, stand)?)))
            {
                Ok(settled) => return (Some(settled), first_refusal),
                Err(refusal) => _ = first_refusal.get_or_insert(refusal),
            }
        }
        (None, first_refusal)
    }

    fn place_one(&mut self, prop: &'a HandProp) {
        let (settled, refusal) = self.settle(prop);
        let cause = match refusal.unwrap_or(Refusal::Illegal(Obstacle::Surface)) {
            Refusal::Illegal(obstacle) => obstacle.describe(self.rules[prop.rule].on).to_owned(),
            Refusal::Blocked(rival) => format!("a prop of rule `{}` has its room", self.rules[rival].name),
        };
        let mut outcome = Outcome {
            source: prop.source.clone(),
            id: Some(prop.id.clone()),
            status: Status::Kept,
            reason: None,
            moved_m: 0.0,
        };
        let mut placements = match settled {
            Some((stand, placements)) => {
                let rise_m = prop.at.height_m.map_or(0.0, |height_m| stand.transform.translation.y - height_m);
                let moved_m = stand.spot.at.distance(prop.at.place);
                let slack_m =
                    if matches!(stand.spot.support, Support::Fixed(_)) { KEPT_FIXED_M } else { KEPT_WITHIN_M };
                if moved_m > slack_m || rise_m.abs() > KEPT_HEIGHT_M {
                    let reason = if moved_m > slack_m { cause } else { "the ground is at another height".to_owned() };
                    outcome = Outcome {
                        status: Status::Nudged,
                        reason: Some(reason),
                        moved_m: rounded(libm::hypot(moved_m, rise_m)),
                        ..outcome
                    };
                }
                self.origins[prop.rule].add(vec![stand.spot.at], 0.0, "");
                self.placed.tallies[prop.rule].by_hand += 1;
                placements
            }
            None => {
                let at = in_world(
                    prop.at.place,
                    prop.at.height_m.unwrap_or_else(|| rounded(self.site.ground_m(prop.at.place, 0))),
                );
                let message =
                    format!("{}: {cause}, and no place within {} m is legal; move it", prop.source, prop.nudge_m);
                self.placed.problems.push(Problem::new(&prop.id, prop.at.place, message));
                outcome = Outcome { status: Status::Flagged, reason: Some(cause.clone()), ..outcome };
                vec![Placement::flagged(
                    prop.id.clone(),
                    prop.rule,
                    &self.rules[prop.rule].variants[prop.variant],
                    at,
                    &cause,
                )]
            }
        };
        placements[0].status = outcome.status;
        placements[0].reason.clone_from(&outcome.reason);
        placements.iter_mut().for_each(|placement| placement.group = self.group_of(prop));
        self.placed.props.extend(placements);
        self.placed.edits.push(outcome);
    }

    fn group_of(&self, prop: &HandProp) -> Option<String> {
        prop.group.clone().or_else(|| self.rules[prop.rule].group.as_ref().map(|_| prop.id.clone()))
    }

    /// Those of a prop's encounter that have been placed, or flagged.
    fn members(&self, prop: &HandProp) -> impl Iterator<Item = &Placement<'a>> {
        let group = self.group_of(prop);
        let all = if self.rules[prop.rule].group.is_some() { &self.placed.props[..] } else { &[] };
        all.iter().filter(move |it| it.rule == prop.rule && it.role.is_none() && it.group == group)
    }

    fn check_size(&mut self, prop: &HandProp) {
        let Some(size) = self.rules[prop.rule].group.as_ref().map(|group| group.size) else { return };
        let count = self.members(prop).count();
        if count != size && self.members(prop).next().is_some_and(|first| first.id == prop.id) {
            let message =
                format!("{}: its `group` has {count} of the {size} members that its rule asks for", prop.source);
            self.placed.problems.push(Problem::new(&prop.id, prop.at.place, message));
        }
    }

    /// How much of a rule's count its hand-placed props are.
    pub(super) fn hand_count(&self, rule: usize) -> usize {
        let standing =
            self.placed.props.iter().filter(|it| it.rule == rule && matches!(it.status, Status::Kept | Status::Nudged));
        standing.map(|it| it.group.as_ref().unwrap_or(&it.id)).collect::<std::collections::BTreeSet<_>>().len()
    }

    /// Those that can stay go first, so that none is pushed from its place by one that was nudged.
    pub(super) fn place_by_hand(&mut self, rules: &[usize]) {
        let mut props: Vec<&HandProp> = self.edits.props.iter().filter(|prop| rules.contains(&prop.rule)).collect();
        props.sort_by_cached_key(|prop| {
            let rule = &self.rules[prop.rule];
            let own =
                spots(self.site, rule, prop).next().filter(|spot| spot.at.distance(prop.at.place) <= KEPT_FIXED_M);
            let stand = own.and_then(|spot| {
                legality::check(self.site, rule, &rule.variants[prop.variant], spot, Chooser::Hand).ok()
            });
            stand.is_none_or(|stand| self.rival(prop.rule, &stand).is_some())
        });
        props.iter().for_each(|prop| self.place_one(prop));
        props.iter().for_each(|prop| self.check_size(prop));
    }
}
