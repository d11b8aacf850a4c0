//! Streets made of artists' slices.

mod bend;
mod choose;
mod section;

use anyhow::{Context, Result, ensure};
use bakehouse_city::plane::Shape;
use bakehouse_city::{Crossing, Random, Road, on_map};
use bakehouse_model::Model;
use glam::{DVec2, DVec3, Vec4};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::choose::Placed;
use self::section::Section;
use crate::batch::{Triangle, Vertex};
use crate::site::Site;

/// Slices, and the ground beside them, have walls that reach so far down, so that nothing shows between them.
pub const SKIRT_M: f64 = 0.35;
/// A slice's sidewalk is squeezed to no less.
const MIN_SIDEWALK_M: f64 = 0.2;
/// The ground is cut so far short of a slice's side, which then overlaps it.
const OVERLAP_M: f64 = 0.01;
const MAX_TRIANGLES: u64 = 100_000;

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    Street,
    /// A street with a crossing in its middle.
    Crossing,
    /// It stands on the others all along, as guard rails do.
    Overlay,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Axis {
    #[serde(alias = "X")]
    X,
    #[serde(alias = "Z")]
    Z,
}

/// A piece of street, in its model's units.
pub struct Slice {
    pub role: Role,
    /// Metres in a unit along the street. Without it, the slice keeps its proportions at any width.
    pub scale: Option<f64>,
    /// How often it is chosen, against others of its length.
    pub weight: f64,
    pub length: f64,
    pub section: Section,
    /// A material, and corners that are measured along the street from its start, to the left, and up.
    pub triangles: Vec<(usize, [Vertex; 3])>,
}

/// How well the slices fitted.
#[derive(Default, Serialize)]
pub struct Fit {
    placed: usize,
    /// Those that were cut short, at a junction or where no combination fitted.
    cropped: usize,
    largest_stretch_percent: f64,
}

impl Slice {
    /// An overlay is measured as `street` is. `material_of` numbers the model's materials.
    pub fn new(
        model: &Model,
        role: Role,
        along: Option<Axis>,
        street: Option<&Self>,
        mut material_of: impl FnMut(usize) -> usize,
    ) -> Result<Self> {
        let [min, max] = model.bounds().context("it has no triangles")?;
        ensure!(model.triangle_count() <= MAX_TRIANGLES, "it has more than {MAX_TRIANGLES} triangles; simplify it");
        ensure!(max.x > min.x && max.z > min.z, "it is not a piece of ground; lay it flat, with +Y up");
        let mut triangles = Vec::new();
        for (instance, primitive) in model.drawn() {
            let moved = primitive.transformed(instance.transform);
            let raised = |point: glam::Vec3| on_map(point.as_dvec3()).extend(point.y.into());
            for corners in &moved.mesh.triangles {
                let [a, b, c] = corners.map(|corner| raised(moved.mesh.positions[corner as usize]));
                let vertex = |corner: u32| Vertex {
                    position: raised(moved.mesh.positions[corner as usize]),
                    normal: moved
                        .normals
                        .as_ref()
                        .map_or((b - a).cross(c - a), |normals| raised(normals[corner as usize])),
                    uv: moved.uv_sets.first().map_or(DVec2::ZERO, |uvs| uvs[corner as usize].as_dvec2()),
                    colour: moved
                        .colour_sets
                        .first()
                        .map_or(Vec4::ONE, |colours| colours[corner as usize].clamp(Vec4::ZERO, Vec4::ONE)),
                };
                triangles.push((material_of(primitive.material), corners.map(vertex)));
            }
        }
        let centre = on_map(min.midpoint(max));
        let size = DVec2::new(max.x - min.x, max.z - min.z);
        let along = along.unwrap_or_else(|| section::guess_axis(&triangles, centre, size));
        let (length, width) = if along == Axis::X { (size.x, size.y) } else { (size.y, size.x) };
        let turned = |point: DVec3| if along == Axis::X { point } else { point.truncate().perp().extend(point.z) };
        for corner in triangles.iter_mut().flat_map(|(_, corners)| corners) {
            corner.position = turned(corner.position - centre.extend(0.0)) + DVec3::X * length / 2.0;
            corner.normal = turned(corner.normal);
        }
        let section = match street.filter(|_| role == Role::Overlay) {
            Some(street) => street.section,
            None => Section::measure(&triangles, length, width)?,
        };
        Ok(Self { role, scale: None, weight: 1.0, length, section, triangles })
    }

    /// Unstretched, on a road.
    fn length_m(&self, road: &Road) -> f64 {
        self.length * self.scale.unwrap_or(road.profile.width_m / (self.section.curbs[0] - self.section.curbs[1]))
    }
}

fn slices_of<'a>(site: &Site<'a>, road: &Road, role: Role) -> Vec<&'a Slice> {
    site.style_of(road)
        .slices
        .iter()
        .map(|&slice| &site.styles.slices[slice])
        .filter(|slice| slice.role == role)
        .collect()
}

pub fn has_crossings(site: &Site, road: &Road) -> bool {
    !slices_of(site, road, Role::Crossing).is_empty()
}

/// How far slices reach beyond the left and the right curb.
fn sidewalks_m(road: &Road, section: &Section) -> [f64; 2] {
    [0, 1].map(|side| {
        if section.curbs[side] == section.edges[side] {
            0.0
        } else {
            road.profile.sidewalks_m[side].max(MIN_SIDEWALK_M)
        }
    })
}

/// The ground that a road's slices take the place of, if it has any.
pub fn footprint(site: &Site, road: &Road) -> Option<Shape> {
    let first = &site.styles.slices[*site.style_of(road).slices.first()?];
    let [start, end] = road.mouths();
    Some(road.strip(start, end, sidewalks_m(road, &first.section).map(|sidewalk_m| sidewalk_m - OVERLAP_M)))
}

/// Crossing slices go where the layout's crossings are, and the others fill the rest.
fn arrange<'a>(site: &Site<'a>, road: &Road, crossings: &[&Crossing]) -> Vec<Placed<'a>> {
    let mut random = Random::new(site.settings.seed, &road.id, "slices");
    let [streets, crossed, overlays] =
        [Role::Street, Role::Crossing, Role::Overlay].map(|role| slices_of(site, road, role));
    let [start, end] = road.mouths();
    let mut stations: Vec<f64> = crossings
        .iter()
        .filter(|crossing| crossing.marked && !crossed.is_empty())
        .map(|crossing| crossing.station)
        .collect();
    stations.sort_by(f64::total_cmp);

    let mut placed = Vec::new();
    let mut reached = start;
    for (index, &station) in stations.iter().enumerate() {
        let slice = choose::by_weight(&crossed, &mut random);
        let extent = [-0.5, 0.5].map(|side| station + side * slice.length_m(road));
        let shown =
            [extent[0].max(reached), extent[1].min(stations.get(index + 1).map_or(end, |next| next.midpoint(station)))];
        placed.extend(choose::fill(&streets, road, [reached, shown[0]], &mut random));
        placed.push(Placed { slice, extent, shown });
        reached = shown[1];
    }
    placed.extend(choose::fill(&streets, road, [reached, end], &mut random));
    placed.extend(choose::fill(&overlays, road, road.stops(), &mut random));
    placed
}

/// Every road's slices, bent into place.
pub fn lay(site: &Site) -> (Vec<Triangle>, Fit) {
    let crossings = site.layout.crossings_by_road();
    let roads: Vec<&Road> = site.layout.outer_roads().filter(|road| !site.style_of(road).slices.is_empty()).collect();
    let arranged = |&road| (road, arrange(site, road, crossings.get(road.id.as_str()).map_or(&[], Vec::as_slice)));
    let all: Vec<(&Road, Vec<Placed>)> = roads.par_iter().map(arranged).collect();
    let mut fit = Fit::default();
    for (road, placed) in all.iter().flat_map(|(road, placed)| placed.iter().map(move |placed| (road, placed))) {
        let stretch = (placed.extent[1] - placed.extent[0]) / placed.slice.length_m(road);
        fit.placed += 1;
        fit.cropped += usize::from(placed.shown != placed.extent);
        fit.largest_stretch_percent =
            fit.largest_stretch_percent.max(bakehouse_city::rounded(100.0 * (stretch.max(1.0 / stretch) - 1.0)));
    }
    (
        all.par_iter()
            .flat_map_iter(|(road, placed)| placed.iter().flat_map(|placed| bend::bent(site, road, placed)))
            .collect(),
        fit,
    )
}

/// Refuses slices that would make more triangles than a file can hold, before any is laid.
pub fn check_size(site: &Site) -> Result<()> {
    /// Before bending, which may double them.
    const MAX_LAID_TRIANGLES: f64 = 5e6;
    let mut triangles = 0.0;
    for road in site.layout.outer_roads() {
        let slices = || site.style_of(road).slices.iter().map(|&slice| &site.styles.slices[slice]);
        ensure!(
            slices().all(|slice| slice.length_m(road) >= choose::MIN_LENGTH_M),
            "a slice of road `{}` is under {} m long; check its `scale` and `along`",
            road.id,
            choose::MIN_LENGTH_M
        );
        triangles += slices().map(|slice| slice.triangles.len() as f64 / slice.length_m(road)).fold(0.0, f64::max)
            * road.line.length();
    }
    ensure!(
        triangles <= MAX_LAID_TRIANGLES,
        "slices would make about {triangles:.0} triangles, and the limit is {MAX_LAID_TRIANGLES}; simplify them, or \
         give them to fewer districts"
    );
    Ok(())
}
