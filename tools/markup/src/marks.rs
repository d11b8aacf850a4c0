//! What was found, as the entries of the file.

use std::hash::Hasher;

use bakehouse_geometry::to_millimetres;
use bakehouse_world::{Level, NodeKey};
use fnv::FnvHasher;
use glam::Vec3;
use serde_json::{Value, json};

use crate::lines::{Line, Segment};
use crate::perches::Perch;
use crate::swings::Swing;
use crate::walls::Wall;
use crate::wishes::Kind;

/// An id is a hash of its points, on a grid of this side. The grid is shifted, so that round numbers lie well within
/// its cells.
const ID_GRID_M: f64 = 0.1;
const ID_GRID_SHIFT: f64 = 0.237;
const ID_BITS: u32 = 48;
/// A perch is shown as a post, and a wall a little smaller than it is, so that it hides no ledge.
const PERCH_POST_M: f32 = 0.6;
const WALL_INSET_M: f32 = 0.12;

/// One entry of a list.
pub struct Mark {
    pub kind: Kind,
    pub id: String,
    /// A line, one point, a wall's four corners, or a box's eight. They are measured from the level's origin.
    pub points: Vec<Vec3>,
    pub node: NodeKey,
    pub is_forced: bool,
    /// Those of its kind.
    pub fields: Value,
}

/// Null if it is infinite.
fn metres(length_m: f32) -> Value {
    json!(to_millimetres([length_m.into(); 3])[0])
}

fn direction(vector: Vec3) -> [f64; 3] {
    to_millimetres(vector.as_dvec3().into())
}

impl Mark {
    fn new(kind: Kind, points: Vec<Vec3>, node: NodeKey, is_forced: bool, fields: Value) -> Self {
        Self { kind, id: String::new(), points, node, is_forced, fields }
    }

    pub fn of_line(kind: Kind, line: &Line, level: &Level) -> Self {
        let points: Vec<[f64; 3]> = line.points.iter().map(|&point| level.to_world(point)).collect();
        let most = |measure: fn(&Segment) -> f32| metres(line.segments.iter().map(measure).fold(0.0, f32::max));
        let fields = match kind {
            Kind::Vault => {
                json!({"points": points, "height_m": most(|it| it.drop_m), "depth_m": most(|it| it.depth_m)})
            }
            _ => json!({"points": points, "drop_m": metres(line.min_drop_m())}),
        };
        Self::new(kind, line.points.clone(), level.scene.drawn_at(line.drawn()).key, line.is_forced(), fields)
    }

    pub fn of_perch(perch: &Perch, level: &Level) -> Self {
        let fields =
            json!({"at": level.to_world(perch.at), "facing": direction(perch.facing), "drop_m": metres(perch.drop_m)});
        Self::new(Kind::Perch, vec![perch.at], perch.node, perch.is_forced, fields)
    }

    pub fn of_wall(kind: Kind, wall: &Wall, level: &Level) -> Self {
        let corners @ [first, second, _, last] = wall.corners();
        let normal = (second - first).cross(last - first).normalize_or_zero();
        let fields = json!({"corners": corners.map(|corner| level.to_world(corner)), "normal": direction(normal)});
        Self::new(kind, corners.into(), level.scene.drawn_at(wall.drawn).key, wall.is_forced, fields)
    }

    pub fn of_swing(swing: &Swing, level: &Level) -> Self {
        let out = swing.frame.out();
        let fields = json!({
            "centre": level.to_world(swing.frame.to_scene(swing.extent.centre())),
            "size_m": direction(swing.extent.size()),
            "turn_degrees": metres(libm::atan2f(out.x, out.z).to_degrees()),
            "anchors": swing.anchors.into_iter().flatten().map(|anchor| level.to_world(anchor)).collect::<Vec<_>>(),
        });
        Self::new(Kind::Swing, swing.corners().into(), level.scene.drawn_at(swing.drawn).key, swing.is_forced, fields)
    }

    pub fn to_json(&self, level: &Level) -> Value {
        let head = [("id", json!(self.id)), ("node", json!(level.world.node(self.node).name))];
        let own = self.fields.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value.clone()));
        head.into_iter().chain(own).chain(self.is_forced.then_some(("forced", json!(true)))).collect()
    }

    /// The straight pieces that show it.
    pub fn edges(&self) -> Vec<[Vec3; 2]> {
        let points = &self.points;
        match self.kind {
            Kind::Ledge | Kind::Vault => points.array_windows().copied().collect(),
            Kind::Perch => vec![[points[0], points[0] + Vec3::Y * PERCH_POST_M]],
            Kind::Climb | Kind::Run => {
                let inset_m = if self.kind == Kind::Climb { WALL_INSET_M } else { 2.0 * WALL_INSET_M };
                let inward = |corner: usize, step: usize| {
                    ((points[(corner + step) % 4] - points[corner]) / 3.0).clamp_length_max(inset_m)
                };
                let inset = |corner: usize| points[corner] + inward(corner, 1) + inward(corner, 3);
                (0..4).map(|corner| [corner, (corner + 1) % 4].map(inset)).collect()
            }
            Kind::Swing => {
                let pairs = (0..8).flat_map(|corner| [1, 2, 4].map(|bit| [corner, corner | bit]));
                pairs.filter(|[from, to]| from != to).map(|ends| ends.map(|corner| points[corner])).collect()
            }
        }
    }
}

/// Gives each its id, and sorts them by it, so that an edit changes only its own lines of the file.
pub fn name_marks(marks: &mut [Mark], level: &Level) {
    for mark in marks.iter_mut() {
        let mut hasher = FnvHasher::default();
        for along in mark.points.iter().flat_map(|&point| level.to_world(point)) {
            hasher.write(&((along / ID_GRID_M + ID_GRID_SHIFT).floor() as i64).to_le_bytes());
        }
        let hash = hasher.finish();
        mark.id = format!("{}-{:012x}", mark.kind.key(), (hash ^ hash >> ID_BITS) & ((1 << ID_BITS) - 1));
    }
    bakehouse_files::make_unique(marks.iter_mut().map(|mark| &mut mark.id));
    marks.sort_by(|a, b| a.id.cmp(&b.id));
}
