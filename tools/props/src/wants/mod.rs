//! The places at which a rule wants props, each with others to try if it is taken.

mod lines;
mod scatter;
mod walls;

use anyhow::{Result, ensure};
use bakehouse_city::{on_map, parking};
use glam::{DVec2, DVec3};

pub use self::scatter::usual_facing;
pub use self::walls::nearest_wall;
use crate::legality::{self, Chooser, Obstacle, Spot, Stand, Support};
use crate::rules::{Rule, Spread, Surface};
use crate::site::{Owner, Site};

/// For one rule. So many take about a gigabyte.
const MAX_WANTS: f64 = 2e6;

/// Whether an earlier rule has put a prop within so many metres of a place.
pub type IsTaken<'a> = &'a (dyn Fn(DVec2, f64) -> bool + Sync);

enum Spots<'a> {
    Along(lines::Station<'a>),
    /// Within a distance.
    Around(Support, f64),
    Listed(Vec<Spot>),
}

pub struct Want<'a> {
    /// Made from its rule's name and its owner's id.
    pub id: String,
    pub owner: Owner<'a>,
    pub at: DVec2,
    pub variant: usize,
    spots: Spots<'a>,
}

impl Want<'_> {
    pub fn attempts(&self) -> usize {
        match &self.spots {
            Spots::Along(_) => lines::ATTEMPTS,
            Spots::Around(..) => scatter::ATTEMPTS,
            Spots::Listed(spots) => spots.len(),
        }
    }

    pub fn attempt(&self, site: &Site, rule: &Rule, number: usize) -> Result<Stand, Obstacle> {
        let variant = &rule.variants[self.variant];
        let (spot, chooser) = match &self.spots {
            Spots::Along(station) => (station.spot(rule, variant, number), Chooser::Rule),
            &Spots::Around(support, radius_m) => {
                (scatter::spot(site, rule, self, support, radius_m, number)?, Chooser::Scatter)
            }
            Spots::Listed(spots) => (spots[number], Chooser::Rule),
        };
        legality::check(site, rule, variant, spot, chooser)
    }

    /// The first legal attempt from some number on, or else what most often was in the way.
    pub fn first_legal(&self, site: &Site, rule: &Rule, from: usize) -> Result<(usize, Stand), Obstacle> {
        let mut met = Vec::new();
        for number in from..self.attempts() {
            match self.attempt(site, rule, number) {
                Ok(stand) => return Ok((number, stand)),
                Err(obstacle) => met.push(obstacle),
            }
        }
        // Most tries of a scatter miss its surface, which says little while others hit it.
        met.sort_unstable();
        let commonest = met.chunk_by(|a, b| a == b).max_by_key(|alike| (alike[0] != Obstacle::Surface, alike.len()));
        Err(commonest.map_or(Obstacle::NoWall, |alike| alike[0]))
    }
}

/// An id holds its place, as a cell of a grid. A number along a run would name a prop far away once the run was cut,
/// and an edit would remove that one.
fn id_at(rule: &Rule, owner: &str, at: DVec2, cell_m: f64) -> String {
    let cell = (at / cell_m).round().as_i64vec2();
    format!("{}/{owner}/{}_{}", rule.name, cell.x, cell.y)
}

fn random_variant(site: &Site, rule: &Rule, id: &str) -> usize {
    site.random(id, "model").index(rule.variants.len())
}

/// The magnets of a rule's tag, each with the number of its building.
pub fn magnets(site: &Site, rule: &Rule) -> Vec<(usize, Spot)> {
    let own = site
        .buildings
        .list
        .iter()
        .enumerate()
        .flat_map(|(number, it)| it.magnets.iter().map(move |magnet| (number, magnet)));
    let tagged = own.filter(|(_, magnet)| rule.tag.as_ref().is_none_or(|tag| *tag == magnet.tag));
    let spot = |at: DVec3, facing: DVec3| Spot {
        at: on_map(at),
        facing: on_map(facing).normalize_or(DVec2::NEG_Y),
        support: Support::Fixed(at.y),
    };
    tagged.map(|(number, magnet)| (number, spot(magnet.at.into(), magnet.facing.into()))).collect()
}

fn at_magnets<'a>(site: &Site<'a>, rule: &Rule) -> Vec<Want<'a>> {
    let mut wants = Vec::new();
    for own in magnets(site, rule).chunk_by(|a, b| a.0 == b.0) {
        let owner = Owner { id: &site.buildings.list[own[0].0].record.id, ..Owner::default() };
        // One house has awnings of one colour.
        let variant = random_variant(site, rule, &format!("{}/{}", rule.name, owner.id));
        wants.extend(own.iter().enumerate().map(|(number, &(_, spot))| Want {
            id: format!("{}/{}/{number}", rule.name, owner.id),
            owner,
            at: spot.at,
            variant,
            spots: Spots::Listed(vec![spot]),
        }));
    }
    wants
}

fn at_parking_places<'a>(site: &Site<'a>, rule: &Rule) -> Vec<Want<'a>> {
    /// Nobody parks in the very middle.
    const MAX_SHIFT_M: f64 = 0.4;
    /// No two places are in one such cell.
    const ID_CELL_M: f64 = 2.0;
    let want = |place: parking::Place<'a>| {
        let [back, middle, front] = place.along;
        let id = id_at(rule, &place.road.id, middle, ID_CELL_M);
        let level = place.road.profile.level;
        let facing = (front - back).normalize_or(DVec2::X);
        let shifts_m = [site.random(&id, "shift").between(-MAX_SHIFT_M, MAX_SHIFT_M), 0.0];
        let spots =
            shifts_m.map(|shift_m| Spot { at: middle + facing * shift_m, facing, support: Support::Ground(level) });
        let owner = Owner { id: &place.road.id, road: Some(place.road), level };
        Want { variant: random_variant(site, rule, &id), id, owner, at: middle, spots: Spots::Listed(spots.to_vec()) }
    };
    parking::places(site.layout, &site.faces).into_iter().map(want).collect()
}

fn check_count(rule: &Rule, count: f64) -> Result<()> {
    ensure!(
        count <= MAX_WANTS,
        "{}: rule `{}` asks for about {count:.0} places, and the limit is {MAX_WANTS}; spread its props further",
        rule.source,
        rule.name
    );
    Ok(())
}

/// Whether [`of`] asks what is taken.
pub fn depends_on_others(rule: &Rule) -> bool {
    rule.wall_height_m.is_none() && matches!(rule.spread, Spread::Spacing(_))
}

pub fn of<'a>(site: &'a Site<'a>, rule: &Rule, is_taken: IsTaken) -> Result<Vec<Want<'a>>> {
    let mut wants = match (rule.spread, rule.on) {
        _ if rule.wall_height_m.is_some() => walls::wants(site, rule),
        (Spread::Spacing(spacing_m), _) => lines::wants(site, rule, spacing_m, is_taken)?,
        (Spread::Density(density), _) => scatter::wants(site, rule, density)?,
        (Spread::Each, Surface::Parking) => at_parking_places(site, rule),
        (Spread::Each, _) => at_magnets(site, rule),
    };
    wants.retain(|want| {
        site.passes(&rule.filter, &want.owner, want.at) && site.random(&want.id, "chance").chance(rule.chance)
    });
    Ok(wants)
}
