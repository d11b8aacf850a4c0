//! Sweeps strands into solids: chains of round cones for roots, and stacks of chipped prisms for rock.

use std::f32::consts::TAU;

use bakehouse_geometry::Bounds;
use fastrand::Rng;
use glam::{FloatExt, Vec2, Vec3, Vec3Swizzles, Vec4};

use crate::shape::{Node, Role, Shape, Strand, around};

/// The thinnest strand that a grid holds in one piece, in voxels.
const MIN_RADIUS_VOXELS: f32 = 0.95;
/// The widest blend between strands, over the top's size. Many wider ones would swell the island, and slowly.
const MAX_MERGE: f32 = 0.06;
const MIN_FACETS: usize = 3;
const CORE_FACETS: usize = 8;
/// A prism reaches this far up into the one above it, in voxels, so that no seam opens between them.
const OVERLAP_VOXELS: f32 = 1.5;
/// A strand steps at this share of the strata. So some columns run through several.
const STEP_SHARE: f32 = 0.45;
/// How much a layer's hardness widens or narrows a strand.
const HARDNESS_RELIEF: f32 = 0.16;
/// How much facets differ in direction, over the angle between them, and in their distance from the axis.
const FACET_TURN_SPREAD: f32 = 0.3;
const FACET_RADIUS_SPREAD: f32 = 0.14;
/// How far a prism's underside tilts, as a slope. The last of a strand is broken off more steeply.
const FLOOR_TILT: f32 = 0.1;
const TIP_TILT: f32 = 0.55;
/// The last prism narrows to about this share of its radius.
const TIP_NARROWING: f32 = 0.55;
/// The last prism is at least this share of the strand's length.
const MIN_TIP_LENGTH: f32 = 0.2;
/// The chips on a prism's lower edge, and how deep they cut, over its radius.
const CHIPS: usize = 2;
const CHIP_DEPTH: f32 = 0.24;
const CHIP_SLOPE: f32 = 0.7;
const CHIP_SPREAD: f32 = 0.55;
/// The corners of a prism of few facets lie well outside its radius. Its box reaches this many radii, and cuts off any more.
const PRISM_REACH: f32 = 2.2;
/// A fully stepped strand keeps a little of its slope, so that its columns are not all plumb.
const MAX_STRAIGHTNESS: f32 = 0.85;

/// A convex part of a strand.
pub struct Solid {
    pub form: Form,
    pub bounds: Bounds,
    pub strand: usize,
    /// Over this distance, it blends with other strands.
    pub merge_m: f32,
}

pub enum Form {
    Cone([Node; 2]),
    /// Outward unit normals, with the plane's offset in `w`.
    Prism(Vec<Vec4>),
}

impl Solid {
    /// Negative inside. It may be less than the true distance.
    #[inline]
    pub fn distance(&self, point: Vec3) -> f32 {
        match &self.form {
            Form::Cone([from, to]) => {
                let along = to.position - from.position;
                let share = ((point - from.position).dot(along) / along.length_squared()).clamp(0.0, 1.0);
                point.distance(from.position + along * share) - from.radius_m.lerp(to.radius_m, share)
            }
            Form::Prism(planes) => {
                let point = point.extend(1.0);
                planes.iter().fold(f32::MIN, |farthest, plane| farthest.max(plane.dot(point)))
            }
        }
    }
}

/// The solids of all strands, in the strands' order.
pub fn sweep(shape: &Shape, voxel_m: f32) -> Vec<Solid> {
    let mut solids = Vec::new();
    for (index, strand) in shape.strands.iter().enumerate() {
        let style = &shape.spec.blend.0[strand.style].0;
        let sweeper = Sweeper { shape, strand, steps: style.flow.steps.0, voxel_m };
        let forms = match (strand.role, style.strands.facets.0) {
            (Role::Core, _) => sweeper.prisms(CORE_FACETS),
            (Role::Hanging, facets @ 1..) => sweeper.prisms(facets.max(MIN_FACETS)),
            _ => sweeper.cones(),
        };
        let merge_m = (style.strands.merge.0 * style.strands.thickness.0 * 2.0).min(MAX_MERGE) * shape.size_m;
        solids.extend(forms.into_iter().map(|(form, bounds)| Solid { form, bounds, strand: index, merge_m }));
    }
    solids
}

struct Sweeper<'a> {
    shape: &'a Shape<'a>,
    strand: &'a Strand,
    /// From 0 for a strand that bends smoothly to 1 for one that hangs straight between its steps.
    steps: f32,
    voxel_m: f32,
}

impl Sweeper<'_> {
    /// The depths between which it hangs straight, from the top to its tip.
    fn step_depths(&self, random: &mut Rng) -> Vec<f32> {
        let length_m = self.strand.length_m();
        let floors = self.shape.strata.layers().iter().map(|layer| layer.floor_m);
        let steps = floors.filter(|&floor_m| {
            (random.f32() < STEP_SHARE || self.strand.role == Role::Core) && floor_m < length_m * (1.0 - MIN_TIP_LENGTH)
        });
        [0.0].into_iter().chain(steps).chain([length_m]).collect()
    }

    /// The node at a depth, drawn toward that in the middle of its step.
    fn stepped(&self, depth_m: f32, [top_m, floor_m]: [f32; 2]) -> Node {
        let middle_m = top_m.midpoint(floor_m);
        let hardness = self.shape.strata.layers()[self.shape.strata.index_at(middle_m)].hardness;
        let node = self.strand.at_depth(depth_m.lerp(middle_m, self.steps * MAX_STRAIGHTNESS));
        self.thickened(Node {
            position: node.position.with_y(-depth_m),
            radius_m: node.radius_m * (1.0 + HARDNESS_RELIEF * hardness * self.steps),
        })
    }

    fn thickened(&self, node: Node) -> Node {
        Node { radius_m: node.radius_m.max(self.voxel_m * MIN_RADIUS_VOXELS), ..node }
    }

    fn cones(&self) -> Vec<(Form, Bounds)> {
        let depths = self.step_depths(&mut Rng::with_seed(self.strand.seed));
        let place = |node: &Node| {
            if self.strand.role == Role::Limb {
                return self.thickened(*node);
            }
            let after = depths.partition_point(|&depth_m| depth_m < -node.position.y).clamp(1, depths.len() - 1);
            self.stepped(-node.position.y, [depths[after - 1], depths[after]])
        };
        let nodes: Vec<Node> = self.strand.nodes.iter().map(place).collect();
        let cone = |ends @ [from, to]: &[Node; 2]| {
            (Form::Cone(*ends), Bounds::around([from.position, to.position]).grown(from.radius_m.max(to.radius_m)))
        };
        nodes.array_windows().filter(|[from, to]| from.position != to.position).map(cone).collect()
    }

    fn prisms(&self, facets: usize) -> Vec<(Form, Bounds)> {
        let random = &mut Rng::with_seed(self.strand.seed);
        let depths = self.step_depths(random);
        let first_turn = random.f32();
        let turns: Vec<f32> = (0..facets)
            .map(|facet| first_turn + around(facet as f32, FACET_TURN_SPREAD, random) / facets as f32)
            .collect();
        let prism = |&step: &[f32; 2]| {
            let is_tip = step[1] == self.strand.length_m();
            let [top, mut floor] = step.map(|depth_m| self.stepped(depth_m, step));
            floor.radius_m *= if is_tip { around(TIP_NARROWING, TIP_NARROWING / 2.0, random) } else { 1.0 };
            let mut planes = Vec::new();
            for &turn in &turns {
                let outward = level(turn + around(0.0, FACET_TURN_SPREAD / 2.0, random) / facets as f32);
                let reach = around(1.0, FACET_RADIUS_SPREAD, random);
                let [upper, lower] = [top, floor].map(|node| {
                    node.position + outward * self.thickened(Node { radius_m: node.radius_m * reach, ..node }).radius_m
                });
                planes.push(plane(outward + Vec3::Y * (lower - upper).dot(outward) / (step[1] - step[0]), upper));
            }

            let height_m = step[1] - step[0];
            let max_tilt = height_m / floor.radius_m / 3.0;
            let tilt = (if is_tip { TIP_TILT } else { FLOOR_TILT } * random.f32()).min(max_tilt);
            planes.push(plane(level(random.f32()) * tilt - Vec3::Y, floor.position));
            let chip_m = (floor.radius_m * CHIP_DEPTH).min(height_m / 2.0);
            for _ in 0..CHIPS + usize::from(is_tip) {
                let outward = level(random.f32());
                let edge = floor.position + outward * (floor.radius_m - chip_m * around(1.0, CHIP_SPREAD, random));
                planes.push(plane(outward - Vec3::Y * CHIP_SLOPE * around(1.0, CHIP_SPREAD, random), edge));
            }
            let overlap_m = self.voxel_m * OVERLAP_VOXELS + top.radius_m * FLOOR_TILT * 0.5;
            planes.push(plane(Vec3::Y, top.position + Vec3::Y * overlap_m));

            let reach = Vec3::new(PRISM_REACH, 0.0, PRISM_REACH) * top.radius_m.max(floor.radius_m);
            let corners = [top.position + Vec3::Y * overlap_m, floor.position - Vec3::Y * tilt * reach.x];
            let bounds = Bounds::around(corners.into_iter().flat_map(|corner| [corner - reach, corner + reach]));
            for axis in [Vec3::X, Vec3::Z].into_iter().filter(|_| facets < 5) {
                planes.extend([plane(axis, bounds.max), plane(-axis, bounds.min)]);
            }
            (Form::Prism(planes), bounds)
        };
        depths.array_windows().map(prism).collect()
    }
}

/// The level direction at a share of a turn.
fn level(turn: f32) -> Vec3 {
    Vec2::from_angle(TAU * turn).extend(0.0).xzy()
}

fn plane(outward: Vec3, point: Vec3) -> Vec4 {
    let normal = outward.normalize();
    normal.extend(-normal.dot(point))
}
