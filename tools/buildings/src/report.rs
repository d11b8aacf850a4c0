//! What `--report` says of the buildings.

use std::collections::{BTreeMap, BTreeSet};

use bakehouse_city::edits::Outcome;
use bakehouse_city::plane::{self, Shape, ShapeIndex};
use bakehouse_city::{Problem, rounded};
use serde::Serialize;

use crate::BakedBuildings;
use crate::kit::{Role, RoofForm};
use crate::massing::probes;
use crate::site::FRONTAGE_M;

#[derive(Serialize)]
pub struct Report<'a> {
    buildings: usize,
    from_the_plan: usize,
    by_style: BTreeMap<&'a str, usize>,
    by_roof: BTreeMap<RoofForm, usize>,
    without_a_door: usize,
    gardens: usize,
    alleys: usize,
    passages: usize,
    modules: usize,
    modules_by_role: BTreeMap<Role, usize>,
    unused_modules: BTreeSet<&'a str>,
    triangles: usize,
    generated_triangles: usize,
    frontage_built: Option<f64>,
    max_stretch: f64,
    filler_share: f64,
    credit: Option<&'a str>,
    edits: &'a [Outcome],
    problems: &'a [Problem],
}

fn tally<Key: Ord>(keys: impl Iterator<Item = Key>) -> BTreeMap<Key, usize> {
    let mut counts = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

/// The share of the frontage that was cut into lots, that has a house, a garden or an alley on it.
fn frontage_built(baked: &BakedBuildings) -> Option<f64> {
    let lots =
        baked.lots.list.iter().flat_map(|lot| [Some(&lot.shape), lot.garden.as_ref().map(|garden| &garden.shape)]);
    let taken: Vec<Shape> =
        lots.flatten().cloned().chain(baked.lots.alleys.iter().map(|alley| alley.shape())).collect();
    let taken = ShapeIndex::new(taken.chunks(1));
    let [mut built_m, mut frontage_m] = [0.0; 2];
    for side in plane::shape_edges(&baked.lots.land).filter(|&side| baked.site.street_before(side).is_some()) {
        let built = probes(side).filter(|&at| taken.contains(at - plane::outward(side) * FRONTAGE_M)).count();
        frontage_m += side[0].distance(side[1]);
        built_m += side[0].distance(side[1]) * built as f64 / probes(side).count() as f64;
    }
    (frontage_m > 0.0).then(|| rounded(built_m / frontage_m))
}

impl<'a> Report<'a> {
    pub fn new(baked: &'a BakedBuildings) -> Self {
        let buildings = || baked.buildings.iter();
        let from_kits = || buildings().filter(|building| building.model.is_none());
        let placed = || baked.assemblies.iter().flat_map(|assembly| &assembly.modules);
        let area_m2 = |is_wanted: fn(Role) -> bool| -> f64 {
            let own = placed().filter(|(module, _)| is_wanted(module.role));
            own.map(|(module, transform)| (module.cell_m * transform.scale.truncate()).element_product()).sum()
        };
        let stretches = placed()
            .filter(|(module, _)| module.role.is_panel())
            .map(|(_, it)| it.scale.max(it.scale.recip()).max_element());
        let used: BTreeSet<&str> = placed().map(|(module, _)| module.name.as_str()).collect();
        let known =
            baked.site.catalogue.styles.iter().flat_map(|style| &style.modules).filter(|it| it.role != Role::Roof);
        let generated_triangles = baked.generated_triangles;
        let prefabs =
            placed().map(|(module, _)| &module.prefab).chain(buildings().filter_map(|it| Some(&it.model?.prefab)));
        Self {
            buildings: baked.buildings.len(),
            from_the_plan: baked.lots.list.iter().filter(|lot| lot.volume.is_some()).count(),
            by_style: tally(from_kits().map(|building| building.style.name())),
            by_roof: tally(from_kits().map(|building| building.roof)),
            without_a_door: from_kits().filter(|building| building.door.is_none() && !building.lot.is_raised()).count(),
            gardens: buildings().filter(|building| building.lot.garden.is_some()).count(),
            alleys: baked.lots.alleys.len(),
            passages: buildings().filter(|building| building.passage.is_some()).count(),
            modules: placed().count(),
            modules_by_role: tally(placed().map(|(module, _)| module.role)),
            unused_modules: known.map(|module| module.name.as_str()).filter(|name| !used.contains(name)).collect(),
            triangles: prefabs.map(|prefab| prefab.triangle_count()).sum::<usize>() + generated_triangles,
            generated_triangles,
            frontage_built: frontage_built(baked),
            max_stretch: rounded(stretches.fold(1.0, f64::max)),
            filler_share: rounded(area_m2(|role| role == Role::Filler) / area_m2(|_| true).max(f64::EPSILON)),
            credit: baked.site.layout.credit.as_deref(),
            edits: &baked.lots.edits,
            problems: &baked.problems,
        }
    }
}
