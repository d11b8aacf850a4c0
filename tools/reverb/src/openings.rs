//! The openings between zones. A door or a window is measured again with fine rays, so that it keeps its size however
//! coarse the columns are.

use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Bounds, Mesh, UnionFind, compass};
use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::Kind;
use crate::acoustics::{Acoustics, Caster};
use crate::air::{Air, Link};
use crate::mix::plane_axes;
use crate::zones::{Owner, Partition};

/// A room's links are one opening if they are this near to each other.
const MAX_GAP_CELLS: f32 = 1.6;
/// Larger openings are exact enough as the columns give them.
const MAX_REFINED_M2: f32 = 16.0;
/// The fine rays start this far before the opening, and end as far behind it.
const RAY_REACH_CELLS: f32 = 1.2;
/// They cover this much more than the columns found, on each side.
const MARGIN_CELLS: f32 = 1.0;
/// The columns give an opening's direction only roughly, so its jambs are found by a level fan of so many rays. One lies
/// within 80 degrees of the nearest hit, and the other as near to the opposite direction.
const FAN_RAYS: usize = 360;
const MIN_JAMB_COSINE: f32 = 0.17;
const ROUGH_RAYS: usize = 256;
const FINE_RAYS: usize = 4096;
/// The steps of the R2 sequence (Roberts 2018).
const R2_STEP: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];
/// A gate shuts an opening if it stops this share of its rays.
const MIN_GATE_SHARE: f32 = 0.5;
const MIN_AREA_M2: f32 = 0.02;

/// Measured from the level's origin.
#[derive(Clone, Copy)]
pub struct Gap {
    pub owners: [Owner; 2],
    pub area_m2: f32,
    pub at: Vec3,
    pub normal: Vec3,
    pub size_m: Vec2,
    pub gate: Option<u64>,
}

/// A link between two zones.
#[derive(Clone, Copy)]
struct Crossing {
    owners: [Owner; 2],
    at: Vec3,
    /// Toward the second owner, as long as its area.
    area: Vec3,
    /// Half its extent along each axis.
    half: Vec3,
}

pub fn find_openings(acoustics: &Acoustics, air: &Air, partition: &Partition) -> Vec<Gap> {
    let mut crossings: Vec<Crossing> = air.links.iter().filter_map(|link| Crossing::of(link, air, partition)).collect();
    crossings.par_sort_by_key(|crossing| crossing.owners);
    let gates = Gates::new(acoustics);
    let measure = |between: &[Crossing]| {
        if partition.kind(between[0].owners[0]) != Some(Kind::Room) {
            let (above, beside): (Vec<Crossing>, Vec<Crossing>) =
                between.iter().partition(|crossing| crossing.area.y != 0.0);
            return [above, beside].iter().filter(|part| !part.is_empty()).map(|part| Gap::around(part)).collect();
        }
        let refine = |gap: Gap| gap.refined(air.grid.cell_m, &gates, &mut acoustics.caster());
        group(between, MAX_GAP_CELLS * air.grid.cell_m).iter().map(|part| refine(Gap::around(part))).collect::<Vec<_>>()
    };
    crossings
        .par_chunk_by(|a, b| a.owners == b.owners)
        .flat_map_iter(measure)
        .filter(|gap| gap.area_m2 >= MIN_AREA_M2)
        .collect()
}

impl Crossing {
    fn of(link: &Link, air: &Air, partition: &Partition) -> Option<Self> {
        let [a, b] = link.nodes.map(|node| partition.of_node[node as usize]);
        let axis = Vec3::AXES[usize::from(link.axis)];
        let cell_m = air.grid.cell_m;
        let lowest_m =
            link.nodes.map(|node| air.nodes[node as usize].span().height()).into_iter().fold(f32::MAX, f32::min);
        (a != b).then(|| Self {
            owners: [a.min(b), a.max(b)],
            at: air.place(link),
            area: axis * link.area_m2 * if a < b { 1.0 } else { -1.0 },
            half: Vec3::new(cell_m, (link.area_m2 / cell_m).min(lowest_m), cell_m) * (1.0 - axis) / 2.0,
        })
    }

    fn bounds(&self) -> Bounds {
        Bounds { min: self.at - self.half, max: self.at + self.half }
    }
}

/// Those that touch, or nearly.
fn group(crossings: &[Crossing], max_gap_m: f32) -> Vec<Vec<Crossing>> {
    let mut sorted = crossings.to_vec();
    sorted.sort_by(|a, b| a.at.x.total_cmp(&b.at.x));
    let mut sets = UnionFind::new(sorted.len());
    for (index, one) in sorted.iter().enumerate() {
        let near =
            sorted.iter().enumerate().skip(index + 1).take_while(|(_, other)| other.at.x - one.at.x <= max_gap_m);
        let touches = |other: &Crossing| {
            (other.at - one.at).with_y(0.0).length() <= max_gap_m
                && one.bounds().grown(max_gap_m / 2.0).overlaps(other.bounds())
        };
        near.filter(|(_, other)| touches(other)).for_each(|(other, _)| sets.join(index as u32, other as u32));
    }
    let mut groups = vec![Vec::new(); sorted.len()];
    sets.into_roots().into_iter().zip(sorted).for_each(|(root, crossing)| groups[root as usize].push(crossing));
    groups.retain(|group| !group.is_empty());
    groups
}

fn axes_of(normal: Vec3) -> [Vec3; 2] {
    plane_axes(normal.as_dvec3()).map(|axis| axis.as_vec3())
}

impl Gap {
    fn around(crossings: &[Crossing]) -> Self {
        let normal = crossings.iter().map(|crossing| crossing.area).sum::<Vec3>().normalize_or(Vec3::Y);
        let [across, up] = axes_of(normal);
        let first = crossings[0].at;
        let corners = crossings.iter().flat_map(|crossing| crossing.bounds().corners()).map(|corner| corner - first);
        let local =
            Bounds::around(corners.map(|corner| Vec3::new(corner.dot(across), corner.dot(up), corner.dot(normal))));
        Self {
            owners: crossings[0].owners,
            // The steps of a slanting border add up to its shadows along the axes.
            area_m2: crossings.iter().map(|crossing| crossing.area.abs()).sum::<Vec3>().length(),
            at: first + across * local.centre().x + up * local.centre().y + normal * local.centre().z,
            normal,
            size_m: local.size().truncate(),
            gate: None,
        }
    }

    fn refined(self, cell_m: f32, gates: &Gates, caster: &mut Caster) -> Self {
        let reach_m = RAY_REACH_CELLS * cell_m;
        if self.area_m2 > MAX_REFINED_M2 {
            return Self { gate: gates.stopping(&self.clear_rays(ROUGH_RAYS, reach_m, caster)), ..self };
        }
        let aligned = self.between_jambs(cell_m, caster).unwrap_or(self);
        let window = Self { size_m: aligned.size_m + 2.0 * MARGIN_CELLS * cell_m, ..aligned };
        let rays = window.clear_rays(FINE_RAYS, reach_m, caster);

        let [across, up] = axes_of(window.normal);
        let offsets = rays.iter().map(|ray| ray.at(0.5) - window.at);
        let local = Bounds::around(offsets.map(|offset| Vec3::new(offset.dot(across), offset.dot(up), 0.0)));
        let area_m2 = window.size_m.element_product() * rays.len() as f32 / FINE_RAYS as f32;
        // No straight ray passes a gap round a corner, and all pass where the border runs through free air.
        if local.is_empty() || local.size().truncate().cmpgt(window.size_m - cell_m / 4.0).any() {
            return Self { gate: gates.stopping(&rays), ..self };
        }
        let at = window.at + across * local.centre().x + up * local.centre().y;
        Self { area_m2, at, size_m: local.size().truncate(), gate: gates.stopping(&rays), ..window }
    }

    /// An upright opening, moved and turned to span the narrowest place.
    fn between_jambs(self, cell_m: f32, caster: &mut Caster) -> Option<Self> {
        let reach_m = self.size_m.x + cell_m;
        let fan = compass::<FAN_RAYS>().into_iter().filter(|_| self.normal.y.abs() < 0.5);
        let mut hits: Vec<(f32, Vec3)> = fan
            .filter_map(|direction| {
                Some((caster.nearest(&Ray::new(self.at, direction).within(reach_m))?.distance, direction))
            })
            .collect();
        hits.sort_by(|a, b| a.0.total_cmp(&b.0));
        let nearest = hits.first()?.1;
        let sides = [1.0, -1.0].map(|sign| {
            hits.iter()
                .filter(move |hit| sign * hit.1.dot(nearest) > MIN_JAMB_COSINE)
                .map(|(distance_m, direction)| direction * distance_m)
        });
        let pairs = sides[0].clone().flat_map(|one| sides[1].clone().map(move |other| [one, other]));
        let [one, other] = pairs.min_by(|[a, b], [c, d]| a.distance_squared(*b).total_cmp(&c.distance_squared(*d)))?;
        let (across, width_m) = (other - one).normalize_and_length();
        let normal = across.cross(Vec3::Y);
        Some(Self {
            at: self.at + one.midpoint(other),
            normal: normal * normal.dot(self.normal).signum(),
            size_m: self.size_m.with_x(width_m),
            ..self
        })
    }

    /// Of so many parallel rays through its rectangle, those that pass in sight of its middle, and so not under the floor.
    fn clear_rays(&self, count: usize, reach_m: f32, caster: &mut Caster) -> Vec<Ray> {
        let [across, up] = axes_of(self.normal);
        let ray = |index: usize| {
            let [x, y] = R2_STEP.map(|step| (0.5 + step * index as f64).fract() as f32 - 0.5);
            let point = self.at + across * x * self.size_m.x + up * y * self.size_m.y;
            Ray::between(point - self.normal * reach_m, point + self.normal * reach_m)
        };
        let is_clear = |ray: &Ray| {
            let toward_middle = self.at - ray.at(0.5);
            !caster.is_blocked(ray) && !caster.is_blocked(&Ray::new(ray.at(0.5), toward_middle).within(1.0))
        };
        (0..count).map(ray).filter(is_clear).collect()
    }
}

struct Gates {
    tracer: Tracer,
    /// One for each triangle.
    ids: Vec<u64>,
}

impl Gates {
    fn new(acoustics: &Acoustics) -> Self {
        let mut mesh = Mesh::default();
        let mut ids = Vec::new();
        for gate in &acoustics.level.gates {
            mesh.append(&gate.mesh);
            ids.resize(mesh.triangles.len(), gate.id);
        }
        Self { tracer: Tracer::new(&mesh), ids }
    }

    fn stopping(&self, rays: &[Ray]) -> Option<u64> {
        let mut ids: Vec<u64> =
            rays.iter().filter_map(|ray| Some(self.ids[self.tracer.nearest(ray)?.triangle as usize])).collect();
        ids.sort_unstable();
        let commonest = ids.chunk_by(u64::eq).max_by_key(|same| same.len())?;
        (ids.len() as f32 >= MIN_GATE_SHARE * rays.len() as f32).then_some(commonest[0])
    }
}
