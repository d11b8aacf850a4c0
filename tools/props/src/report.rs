//! What `--report` and the warnings say of the props.

use std::collections::BTreeSet;

use bakehouse_city::edits::{Outcome, Status};
use bakehouse_city::{FaceKind, Problem, is_same_name, plane};
use bakehouse_files::text;
use serde::Serialize;

use crate::BakedProps;
use crate::legality::Obstacle;
use crate::placing::Tally;
use crate::rules::Rule;
use crate::site::Site;

/// With more of the buildings on streets, they were baked from another layout.
const MAX_STRAY_SHARE: f64 = 0.02;

#[derive(Serialize)]
pub struct Report<'a> {
    props: usize,
    triangles: usize,
    slots: usize,
    modifiers: usize,
    flagged: usize,
    rules: &'a [Tally<'a>],
    credit: Option<&'a str>,
    edits: &'a [Outcome],
    problems: &'a [Problem],
}

impl<'a> Report<'a> {
    pub fn new(baked: &'a BakedProps) -> Self {
        let standing = || baked.placed.props.iter().filter(|placement| placement.status != Status::Flagged);
        Self {
            props: standing().count(),
            triangles: standing().map(|placement| placement.variant.prefab.triangle_count()).sum(),
            slots: standing().map(|placement| placement.variant.slots.len()).sum(),
            modifiers: baked.modifiers().len(),
            flagged: baked.placed.props.len() - standing().count(),
            rules: &baked.placed.tallies,
            credit: baked.site.layout.credit.as_deref(),
            edits: &baked.placed.edits,
            problems: &baked.placed.problems,
        }
    }
}

/// The names in a rule that the city does not have.
fn unknown_names(site: &Site, rule: &Rule) -> Vec<String> {
    let districts =
        rule.filter.districts.iter().filter(|name| !site.districts.has(name)).map(|name| site.districts.unknown(name));
    let streets =
        || site.layout.roads.iter().flat_map(|road| road.streets.iter().map(String::as_str).chain(road.text("name")));
    let streets = rule.filter.streets.iter().filter(|name| !streets().any(|own| is_same_name(own, name))).map(|name| {
        match text::nearest(name, streets()) {
            Some(nearest) => format!("unknown street `{name}`; did you mean `{nearest}`?"),
            None => format!("unknown street `{name}`"),
        }
    });
    let tag = rule.tag.iter().filter_map(|tag| {
        let tags: BTreeSet<&str> =
            site.buildings.list.iter().flat_map(|it| &it.magnets).map(|magnet| magnet.tag.as_str()).collect();
        (!tags.contains(tag.as_str())).then(|| text::unknown("magnet tag", tag, tags))
    });
    districts.chain(streets).chain(tag).collect()
}

/// Why a rule has placed nothing, less than its count, or little for want of room.
fn shortfall(rule: &Rule, tally: &Tally) -> Option<String> {
    let done = tally.placed + tally.removed;
    let is_short = if matches!(rule.count, Some((_, crate::rules::Per::City))) {
        done < tally.wanted
    } else {
        done + tally.by_hand == 0
    };
    let no_room = [Obstacle::Lane, Obstacle::Walkway, Obstacle::Building].iter().filter_map(|it| tally.illegal.get(it));
    let is_too_large = 2 * no_room.sum::<usize>() > tally.wanted;
    let is_wanted = rule.chance > 0.0 && rule.count.is_none_or(|(count, _)| count > 0);
    let illegal = tally.illegal.iter().map(|(obstacle, &count)| (count, obstacle.describe(rule.on).to_owned()));
    let blocked = tally.blocked_by.iter().map(|(rival, &count)| (count, format!("rule `{rival}` has the room")));
    (is_wanted && (is_short || is_too_large)).then(|| match illegal.chain(blocked).max() {
        Some((_, cause)) => format!("it placed {} of {}, mostly because {cause}", tally.placed, tally.wanted),
        None => "it placed nothing, since the city has no such place".to_owned(),
    })
}

pub fn warnings(baked: &BakedProps) -> Vec<String> {
    let site = &baked.site;
    let mut warnings = baked.rules.library.warnings().to_vec();
    let is_astray = |ring: &[glam::DVec2]| {
        ring.iter()
            .any(|&at| site.faces.kind(at.move_towards(plane::centroid(ring), 1.0), 0).is_none_or(FaceKind::is_paved))
    };
    let strays = site.buildings.list.iter().filter(|building| is_astray(&building.shape[0])).count();
    if strays as f64 > site.buildings.list.len() as f64 * MAX_STRAY_SHARE + 1.0 {
        warnings.push(format!(
            "{strays} of the buildings are on a road or outside the city; bake them again from this layout"
        ));
    }
    for (rule, tally) in baked.rules.list.iter().zip(&baked.placed.tallies) {
        let mut causes = unknown_names(site, rule);
        causes.extend(shortfall(rule, tally).filter(|_| causes.is_empty()));
        warnings.extend(causes.into_iter().map(|cause| format!("{}: rule `{}`: {cause}", rule.source, rule.name)));
    }
    warnings.extend(Problem::warnings(&baked.placed.problems));
    warnings
}
