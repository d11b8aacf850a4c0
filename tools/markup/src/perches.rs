//! Perches: the tops of posts and chimneys, the outer corners of high ledges, and the places that artists ask for.

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, compass};
use bakehouse_world::NodeKey;
use foldhash::HashMap;
use glam::Vec3;

use crate::finder::Finder;
use crate::frame::{Frame, zone};
use crate::index::uncovered;
use crate::lines::Line;
use crate::patches::Patch;
use crate::wishes::{Kind, Wish};

/// A crouching body has this share of its height, and starts this far over the top.
const CROUCH_SHARE: f32 = 0.65;
const TOP_RELIEF_M: f32 = 0.15;
const MIN_TOP_M2: f32 = 0.003;
/// The drop is measured this far beyond a top. It must be a ledge's on so many of eight sides, and this much on all.
const SIDE_GAP_M: f32 = 0.35;
const MIN_HIGH_SIDES: usize = 3;
const MIN_SIDE_DROP_M: f32 = 0.6;
/// A corner turns by at least 60 degrees, between sides this long, over this many times a ledge's drop.
const MAX_CORNER_COSINE: f32 = 0.5;
const MIN_CORNER_SIDE_M: f32 = 0.5;
const CORNER_DROP_FACTOR: f32 = 2.0;
const CORNER_INSET_M: f32 = 0.15;
/// What is within this of a node's highest point is its top.
const TOP_BAND_M: f32 = 0.02;
/// Of perches that are nearer to each other, the highest is kept.
const MIN_SPACING_M: f32 = 1.5;

#[derive(Clone, Copy)]
pub struct Perch {
    pub at: Vec3,
    pub facing: Vec3,
    pub drop_m: f32,
    pub node: NodeKey,
    pub is_forced: bool,
}

impl Finder<'_> {
    pub fn perch_on(&self, top: &Patch) -> Option<Perch> {
        if self.wishes.of(top.drawn, Kind::Perch) != Wish::Found || top.area_m2 < MIN_TOP_M2 {
            return None;
        }
        let at = top.centre.with_y(top.bounds.max.y);
        let reach_m = top.bounds.size().with_y(0.0).max_element() / 2.0 + SIDE_GAP_M;
        let mut drops = Vec::new();
        for direction in compass::<8>() {
            drops.push((
                Some(self.drop_m(at + direction * reach_m)).filter(|&drop_m| drop_m >= MIN_SIDE_DROP_M)?,
                direction,
            ));
        }
        drops.retain(|&(drop_m, _)| drop_m >= self.settings.min_drop);
        let deepest_m = drops.iter().map(|&(drop_m, _)| drop_m).fold(0.0, f32::max);
        let facing = drops.iter().map(|&(_, direction)| direction).sum::<Vec3>();
        let facing = if facing.length() > 0.5 { facing.normalize() } else { Vec3::NEG_Z };
        (drops.len() >= MIN_HIGH_SIDES && self.can_crouch(at, facing)).then(|| Perch {
            at,
            facing,
            drop_m: deepest_m,
            node: self.node_of(top.drawn),
            is_forced: false,
        })
    }

    pub fn corner_perches(&self, ledge: &Line) -> Vec<Perch> {
        let is_loop = ledge.points.first() == ledge.points.last();
        let points: Vec<Vec3> = ledge.points.iter().chain(ledge.points.get(1).filter(|_| is_loop)).copied().collect();
        let perch = |&[before, corner, after]: &[Vec3; 3]| {
            let [(incoming, before_m), (outgoing, after_m)] =
                [corner - before, after - corner].map(|side| side.with_y(0.0).normalize_and_length());
            let facing = (incoming - outgoing).try_normalize()?;
            let drop_m = self.drop_m(corner + facing * SIDE_GAP_M);
            let below = Ray::new(corner - facing * CORNER_INSET_M + Vec3::Y * 2.0 * TOP_RELIEF_M, Vec3::NEG_Y)
                .within(4.0 * TOP_RELIEF_M);
            let hit = self.tracer().nearest(&below)?;
            let at = below.at(hit.distance);
            let drawn = self.level.scene.drawn_index(hit.triangle);
            let is_fit = incoming.cross(outgoing).y > 0.0
                && incoming.dot(outgoing) <= MAX_CORNER_COSINE
                && before_m.min(after_m) >= MIN_CORNER_SIDE_M
                && drop_m.is_finite()
                && drop_m >= CORNER_DROP_FACTOR * self.settings.min_drop
                && self.wishes.of(drawn, Kind::Perch) == Wish::Found
                && self.can_crouch(at + Vec3::Y * TOP_RELIEF_M, facing);
            is_fit.then(|| Perch { at, facing, drop_m, node: self.node_of(drawn), is_forced: false })
        };
        points.array_windows().filter_map(perch).collect()
    }

    /// On the highest part of each node that forces one, or where the node is if it is empty. It faces the node's -Z.
    pub fn forced_perches(&self) -> Vec<Perch> {
        let scene = &self.level.scene;
        let mut corners: HashMap<(usize, usize), Vec<Vec3>> = HashMap::default();
        let mut nodes: Vec<NodeKey> = self
            .wishes
            .forcing
            .iter()
            .filter(|&&(kind, key)| kind == Kind::Perch && self.level.world.node(key).children.is_empty())
            .map(|&(_, key)| key)
            .collect();
        for (_, drawn) in
            scene.drawn().enumerate().filter(|&(index, _)| self.wishes.of(index, Kind::Perch) == Wish::Forced)
        {
            nodes.push(drawn.key);
            corners
                .entry((drawn.key.model, drawn.key.node))
                .or_default()
                .extend(drawn.triangles.flat_map(|triangle| scene.mesh.corners(triangle as usize)));
        }
        nodes.sort_unstable();
        nodes.dedup();
        let perch = |node: NodeKey| {
            let transform = self.level.world.node(node).world;
            let at = corners.get(&(node.model, node.node)).map_or(
                (transform.w_axis.truncate() - self.level.world.origin).as_vec3(),
                |corners| {
                    let top = Bounds::around(corners.iter().copied()).max.y;
                    Bounds::around(corners.iter().copied().filter(|corner| corner.y >= top - TOP_BAND_M))
                        .centre()
                        .with_y(top)
                },
            );
            let facing = (-transform.z_axis.truncate().as_vec3()).with_y(0.0).normalize_or(Vec3::NEG_Z);
            Perch {
                at,
                facing,
                drop_m: self.drop_m(at + facing * (SIDE_GAP_M + self.settings.radius)),
                node,
                is_forced: true,
            }
        };
        nodes.into_iter().map(perch).collect()
    }

    fn drop_m(&self, point: Vec3) -> f32 {
        let hit = self.tracer().nearest(&Ray::new(point + Vec3::Y * TOP_RELIEF_M, Vec3::NEG_Y));
        hit.map_or(f32::INFINITY, |hit| hit.distance - TOP_RELIEF_M)
    }

    fn can_crouch(&self, at: Vec3, facing: Vec3) -> bool {
        let across = [-self.settings.radius, self.settings.radius];
        let body = zone(across, [TOP_RELIEF_M, CROUCH_SHARE * self.settings.height], across);
        let frame = Frame::on_wall(at, facing);
        frame.is_clear(self.tracer(), body) && !self.level.is_inside_solid(frame.to_scene(body.centre()))
    }
}

/// Forced perches all stay.
pub fn thin_out(perches: Vec<Perch>) -> Vec<Perch> {
    uncovered(
        perches,
        |perch| if perch.is_forced { f32::MAX } else { perch.at.y },
        |perch| Bounds::around([perch.at]).grown(MIN_SPACING_M / 2.0),
        |higher, lower| !lower.is_forced && higher.at.distance(lower.at) < MIN_SPACING_M,
    )
}
