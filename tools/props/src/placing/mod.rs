//! Places the rules' props in order of priority, each where there is still room.

mod encounters;
mod hand;
mod room;
mod routes;

use std::collections::BTreeMap;
use std::convert::Infallible;

use anyhow::Result;
use bakehouse_city::edits::{Outcome, Status};
use bakehouse_city::{Problem, in_world, rounded};
use bakehouse_command::Stages;
use bakehouse_files::pipelined;
use bakehouse_model::writer::Transform;
use glam::{DVec2, DVec3};
use serde::Serialize;

use self::room::{Room, Zone};
use crate::edits::Edits;
use crate::legality::{Obstacle, Stand};
use crate::occupancy::Occupancy;
use crate::rules::{Per, Rule, Rules, Spread, Variant};
use crate::site::Site;
use crate::wants::{self, Want};

/// Where two runs meet, each wants a prop. One that is nearer than this to another run's is not wanted after all.
const MAX_TWIN_DISTANCE_M: f64 = 3.5;
/// So many places are checked against the city while those before are shared out.
const BATCH_SIZE: usize = 256;

pub struct Placement<'a> {
    pub id: String,
    pub rule: usize,
    pub variant: &'a Variant,
    pub status: Status,
    pub transform: Transform,
    /// None if it is flagged.
    pub stand: Option<Stand>,
    /// Why it was nudged or flagged.
    pub reason: Option<String>,
    pub group: Option<String>,
    /// That of a spawn point or a throwable.
    pub role: Option<&'static str>,
    /// From its roof to the street.
    pub route: Vec<DVec3>,
}

/// What the report says of a rule. Encounters are counted in groups.
#[derive(Default, Serialize)]
pub struct Tally<'a> {
    pub name: &'a str,
    pub wanted: usize,
    pub legal: usize,
    pub placed: usize,
    pub removed: usize,
    pub by_hand: usize,
    pub illegal: BTreeMap<Obstacle, usize>,
    pub blocked_by: BTreeMap<&'a str, usize>,
}

/// Why a want got no prop.
#[derive(Clone, Copy)]
enum Refusal {
    Illegal(Obstacle),
    /// By the props of the rule of this number.
    Blocked(usize),
}

#[derive(Default)]
pub struct Placed<'a> {
    pub props: Vec<Placement<'a>>,
    /// One for each rule.
    pub tallies: Vec<Tally<'a>>,
    pub edits: Vec<Outcome>,
    pub problems: Vec<Problem>,
}

struct Placer<'a, 'b> {
    site: &'b Site<'b>,
    rules: &'a [Rule],
    edits: &'a Edits,
    room: Room,
    /// For each rule, where its props are, with the id of each one's owner.
    origins: Vec<Occupancy<&'b str>>,
    /// For each removal, how many props it has removed.
    removed: Vec<usize>,
    placed: Placed<'a>,
}

impl<'a> Placement<'a> {
    fn new(id: String, rule: usize, variant: &'a Variant, stand: Stand) -> Self {
        Self {
            status: Status::Placed,
            transform: stand.transform,
            stand: Some(stand),
            reason: None,
            ..Self::flagged(id, rule, variant, DVec3::ZERO, "")
        }
    }

    fn flagged(id: String, rule: usize, variant: &'a Variant, at: DVec3, reason: &str) -> Self {
        let transform = Transform::at(at);
        Self {
            id,
            rule,
            variant,
            status: Status::Flagged,
            transform,
            stand: None,
            reason: Some(reason.to_owned()),
            group: None,
            role: None,
            route: Vec::new(),
        }
    }
}

impl<'a, 'b> Placer<'a, 'b> {
    fn zones(&self, rule: usize, stand: &Stand) -> impl Iterator<Item = Zone> {
        let zone =
            |outline, margin_m| Zone { outline, margin_m, level: stand.level, foot_m: stand.transform.translation.y };
        let rule = &self.rules[rule];
        let round = rule.group.iter().map(move |group| zone(vec![stand.spot.at], group.room_m));
        rule.clear.iter().map(move |outline| zone(stand.spot.place(outline), 0.0)).chain(round)
    }

    /// The rule whose props are in the way of a stand, or in the ground that it keeps clear.
    fn rival(&self, rule: usize, stand: &Stand) -> Option<usize> {
        self.room
            .rival(stand, rule)
            .or_else(|| self.zones(rule, stand).find_map(|zone| self.room.intruder(&zone, None)))
    }

    fn reserve_zones(&mut self, rule: usize, stand: &Stand) {
        self.zones(rule, stand).collect::<Vec<_>>().into_iter().for_each(|zone| self.room.reserve(zone, rule));
    }

    fn is_crowded(&self, rule: usize, at: DVec2) -> bool {
        let apart_m = self.rules[rule].apart_m;
        apart_m > 0.0 && self.origins[rule].any_within(at, apart_m)
    }

    fn is_twin(&self, rule: usize, want: &Want) -> bool {
        let Spread::Spacing(spacing_m) = self.rules[rule].spread else { return false };
        let within_m = MAX_TWIN_DISTANCE_M.min(spacing_m / 2.0);
        self.origins[rule].near(&[want.at], within_m, |&owner| owner != want.owner.id).next().is_some()
    }

    /// The first of a want's spots that is legal and free. `first` is its first legal one.
    fn find(&self, rule: usize, want: &Want, first: Result<(usize, Stand), Obstacle>) -> Result<Stand, Refusal> {
        let (mut attempt, mut stand) = first.map_err(Refusal::Illegal)?;
        let mut first_rival = None;
        loop {
            let Some(rival) = self.is_crowded(rule, stand.spot.at).then_some(rule).or_else(|| self.rival(rule, &stand))
            else {
                return Ok(stand);
            };
            let rival = *first_rival.get_or_insert(rival);
            (attempt, stand) =
                want.first_legal(self.site, &self.rules[rule], attempt + 1).map_err(|_| Refusal::Blocked(rival))?;
        }
    }

    /// Whether an edit removes a prop.
    fn is_removed(&mut self, rule: usize, id: &str, stand: &Stand) -> bool {
        let mut is_removed = false;
        for (removal, count) in self.edits.removals.iter().zip(&mut self.removed) {
            let is_near = removal.at.is_some_and(|at| {
                let rise_m = at
                    .height_m
                    .map_or(0.0, |height_m| height_m - height_m.clamp(stand.heights_m[0], stand.heights_m[1]));
                (stand.spot.at - at.place).extend(rise_m).length() <= removal.radius_m
            });
            if removal.rule.is_none_or(|own| own == rule) && (is_near || removal.id.as_deref() == Some(id)) {
                *count += 1;
                is_removed = true;
            }
        }
        is_removed
    }

    fn accept(&mut self, rule: usize, want: &Want<'b>, stand: Stand) {
        self.origins[rule].add(vec![stand.spot.at], 0.0, want.owner.id);
        if self.is_removed(rule, &want.id, &stand) {
            self.placed.tallies[rule].removed += 1;
            return;
        }
        self.room.take(&stand, rule);
        self.reserve_zones(rule, &stand);
        self.placed.tallies[rule].placed += 1;
        self.placed.props.push(Placement::new(want.id.clone(), rule, &self.rules[rule].variants[want.variant], stand));
    }

    fn count(&mut self, rule: usize, outcome: Result<(), Refusal>) {
        let tally = &mut self.placed.tallies[rule];
        tally.wanted += 1;
        match outcome {
            Err(Refusal::Illegal(obstacle)) => return *tally.illegal.entry(obstacle).or_default() += 1,
            Err(Refusal::Blocked(rival)) => *tally.blocked_by.entry(&self.rules[rival].name).or_default() += 1,
            Ok(()) => {}
        }
        tally.legal += 1;
    }

    fn flag_dark_alley(&mut self, rule: usize, want: &Want, obstacle: Obstacle) {
        let Rule { name, wall_height_m, variants, .. } = &self.rules[rule];
        let at = in_world(want.at, self.site.ground_m(want.at, want.owner.level) + wall_height_m.unwrap_or_default())
            .map(rounded);
        let is_removed = |removal: &crate::edits::Removal| removal.id.as_deref() == Some(&want.id);
        if let Some(removal) = self.edits.removals.iter().position(is_removed) {
            return self.removed[removal] += 1;
        }
        let cause = obstacle.describe(self.rules[rule].on);
        let message =
            format!("rule `{name}` has no place in this alley, as {cause}; a [[remove]] of this id accepts that");
        self.placed.problems.push(Problem::new(&want.id, want.at, message));
        self.placed.props.push(Placement::flagged(want.id.clone(), rule, &variants[want.variant], at, cause));
    }

    fn place_each(&mut self, rule: usize, wants: &[Want<'b>]) {
        let site = self.site;
        let own = &self.rules[rule];
        let find_first = |index: usize| (&wants[index], wants[index].first_legal(site, own, 0));
        let Ok(()) = pipelined::<_, Infallible>(wants.len(), BATCH_SIZE, find_first, |(want, first)| {
            if self.is_twin(rule, want) {
                return Ok(());
            }
            let outcome = self.find(rule, want, first).map(|stand| self.accept(rule, want, stand));
            if let (Err(Refusal::Illegal(obstacle)), Some(_)) = (outcome, own.wall_height_m) {
                self.flag_dark_alley(rule, want, obstacle);
            }
            self.count(rule, outcome);
            Ok(())
        });
    }

    /// Tries each bucket's places in the order of their hashes, until it has its count.
    fn place_counted(&mut self, rule: usize, wants: &[Want<'b>], count: usize, per: Per) {
        let site = self.site;
        let mut buckets = BTreeMap::<&str, Vec<&Want>>::new();
        buckets.extend((per == Per::City).then(Default::default));
        for want in wants {
            let key = match per {
                Per::City => "",
                Per::District => site.district(&want.owner, want.at).unwrap_or_default(),
                Per::Street => {
                    want.owner.road.and_then(|road| road.streets.first()).map_or(want.owner.id, String::as_str)
                }
                Per::Run => want.owner.id,
            };
            buckets.entry(key).or_default().push(want);
        }
        for mut bucket in buckets.into_values() {
            bucket.sort_by_cached_key(|want| site.random(&want.id, "rank").bits());
            let mut left = count.saturating_sub(if per == Per::City { self.hand_count(rule) } else { 0 });
            let mut refusals = Vec::new();
            let mut groups = self.rules[rule].group.as_ref().map(|_| encounters::Candidates::new(&bucket));
            for (number, want) in bucket.iter().enumerate() {
                let outcome = match &mut groups {
                    _ if left == 0 => break,
                    Some(candidates) if candidates.is_used(number) => continue,
                    Some(candidates) => self.place_group(rule, candidates, number),
                    None => self
                        .find(rule, want, want.first_legal(site, &self.rules[rule], 0))
                        .map(|stand| self.accept(rule, want, stand)),
                };
                match outcome {
                    Ok(()) => {
                        left -= 1;
                        self.count(rule, Ok(()));
                    }
                    Err(refusal) => refusals.push(refusal),
                }
            }
            // What is missing is put down to taken places first, since those were legal.
            refusals.sort_by_key(|refusal| matches!(refusal, Refusal::Illegal(_)));
            refusals.resize(left, Refusal::Illegal(Obstacle::NoPlace));
            refusals.into_iter().for_each(|refusal| self.count(rule, Err(refusal)));
        }
    }

    fn report_removals(&mut self) {
        for (removal, &count) in self.edits.removals.iter().zip(&self.removed) {
            let reason = (count == 0).then(|| match &removal.id {
                Some(id) => format!("no generated prop has the id `{id}`"),
                None => format!("no generated prop is within {} m", removal.radius_m),
            });
            let at = removal.at.map_or(self.site.layout.bounds().centre(), |at| at.place);
            self.placed.problems.extend(
                reason
                    .iter()
                    .map(|reason| Problem::new(&removal.source, at, format!("this removes nothing: {reason}"))),
            );
            let status = if count == 0 { Status::Flagged } else { Status::Kept };
            self.placed.edits.push(Outcome {
                source: removal.source.clone(),
                id: removal.id.clone(),
                status,
                reason,
                moved_m: 0.0,
            });
        }
    }
}

pub fn place<'a>(site: &Site, rules: &'a Rules, edits: &'a Edits, stages: &Stages) -> Result<Placed<'a>> {
    let rules = &rules.list[..];
    let mut placer = Placer {
        site,
        rules,
        edits,
        room: Room::default(),
        origins: rules.iter().map(|_| Occupancy::default()).collect(),
        removed: vec![0; edits.removals.len()],
        placed: Placed {
            tallies: rules.iter().map(|rule| Tally { name: &rule.name, ..Tally::default() }).collect(),
            ..Placed::default()
        },
    };
    let mut order: Vec<usize> = (0..rules.len()).collect();
    order.sort_by_key(|&rule| std::cmp::Reverse(rules[rule].priority));
    // What a rule wants mostly does not depend on the rules before it, and is then found while the last is placed.
    let find_ahead = |rule: &Rule| (!wants::depends_on_others(rule)).then(|| wants::of(site, rule, &|_, _| false));
    let mut found_ahead = None;
    let mut later = order.iter().skip(1);
    for equals in order.chunk_by(|&a, &b| rules[a].priority == rules[b].priority) {
        stages.run("edits", || placer.place_by_hand(equals));
        for &rule in equals {
            let rows = rules.iter().zip(&placer.origins).filter(|(other, _)| other.on == rules[rule].on);
            let is_taken = |at, within_m| rows.clone().any(|(_, origins)| origins.any_within(at, within_m));
            let wants =
                found_ahead.unwrap_or_else(|| stages.run("places", || wants::of(site, &rules[rule], &is_taken)))?;
            let place = || match rules[rule].count {
                Some((count, per)) => placer.place_counted(rule, &wants, count, per),
                None => placer.place_each(rule, &wants),
            };
            let next = later.next();
            ((), found_ahead) = stages.join("place", place, || find_ahead(&rules[*next?]));
        }
    }
    placer.report_removals();
    Ok(placer.placed)
}
