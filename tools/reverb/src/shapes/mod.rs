//! Covers a zone with upright convex prisms. It takes the hull of the zone's nodes, and splits them in two for as long as
//! that hull holds air of another zone.

mod outline;
mod split;

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, convex_hull};
use glam::{DVec2, IVec2, Vec2, Vec3, Vec3Swizzles};

pub use self::outline::depth_inside;
use crate::Kind;
use crate::acoustics::Caster;
use crate::air::{Air, Node, Span};
use crate::zones::{Neighbours, Owner, Partition};

/// A room's prism reaches this far into its walls, and this far into its floor and ceiling.
const WALL_MARGIN_M: f32 = 0.05;
const FLOOR_MARGIN_M: f32 = 0.1;
/// How far an outline may be cut to lose a corner, indoors and outdoors.
const ROOM_TOLERANCE_M: f64 = 0.03;
const OUTDOOR_TOLERANCE_M: f64 = 0.4;
/// A room's prism may hold other air up to this deep from the side, and this high.
const ROOM_SLACK_CELLS: f64 = 0.4;
const ROOM_SLACK_M: f32 = 0.4;
/// An outdoor prism is tested after the rooms, so their air does not count. Other air may be this deep in it, and beyond
/// that make up this share of its own volume.
const OUTDOOR_SLACK_M: f64 = 1.5;
const MAX_FOREIGN_SHARE: f32 = 0.25;
/// Air where people walk counts this many times.
const GROUND_WEIGHT: f32 = 12.0;
/// Where the rays leave a node to find its walls, as shares of its height.
const WALL_RAY_HEIGHTS: [f32; 3] = [0.2, 0.5, 0.9];

/// Measured from the level's origin.
pub struct Prism {
    /// Convex. From X toward Z.
    pub outline: Vec<DVec2>,
    pub span: Span,
}

/// One node, as far as it reaches.
struct Piece {
    centre: Vec2,
    span: Span,
    volume_m3: f32,
    points: Vec<Vec2>,
}

pub struct Fitter<'a> {
    pub air: &'a Air,
    pub neighbours: &'a Neighbours<'a>,
    pub partition: &'a Partition,
}

impl Fitter<'_> {
    pub fn fit(&self, zone: u32, caster: &mut Caster) -> Vec<Prism> {
        let is_room = self.partition.zones[zone as usize].kind == Kind::Room;
        let pieces: Vec<Piece> = self.partition.members[zone as usize]
            .iter()
            .map(|&node| self.piece(node as usize, is_room, caster))
            .collect();
        let mut prisms = Vec::new();
        let mut pending = vec![Vec::from_iter(&pieces)];
        while let Some(pieces) = pending.pop() {
            let hull =
                convex_hull(pieces.iter().flat_map(|piece| &piece.points).copied().map(Vec2::as_dvec2).collect());
            let span = pieces.iter().fold(pieces[0].span, |all, piece| all.union(piece.span));
            let prism = Prism {
                outline: outline::simplified(hull, if is_room { ROOM_TOLERANCE_M } else { OUTDOOR_TOLERANCE_M }),
                span,
            };
            let fits = match is_room {
                true => self.foreign_nodes(zone, &prism).all(|node| !self.is_deep_in_room(node, &prism)),
                false => {
                    self.foreign_volume_m3(zone, &prism)
                        <= MAX_FOREIGN_SHARE * pieces.iter().map(|piece| piece.volume_m3).sum::<f32>()
                }
            };
            match (!fits)
                .then(|| split::split(&pieces, outline::main_axis(&prism.outline), self.air.grid.cell_m))
                .flatten()
            {
                Some(halves) => pending.extend(halves),
                None => prisms.push(Prism {
                    span: Span { low: span.low - FLOOR_MARGIN_M, high: span.high + FLOOR_MARGIN_M },
                    ..prism
                }),
            }
        }
        prisms
    }

    fn piece(&self, index: usize, is_room: bool, caster: &mut Caster) -> Piece {
        let grid = self.air.grid;
        let node = &self.air.nodes[index];
        let centre = node.centre(grid);
        let span = node.span();
        let diagonals = [IVec2::ONE, IVec2::new(-1, 1), IVec2::NEG_ONE, IVec2::new(1, -1)];
        let is_inner = self.neighbours.of(index).filter(|(_, link)| link.is_clear && link.axis != 1).count() >= 4;
        let points = if is_room && !is_inner {
            let mut reach = |step: IVec2| {
                let direction = step.as_vec2() * grid.cell_m;
                let cast = |share: f32| {
                    let origin = Vec3::new(centre.x, span.low + span.height() * share, centre.y);
                    let hit = caster.nearest(&Ray::new(origin, direction.extend(0.0).xzy()).within(1.0));
                    hit.map_or(0.5, |hit| hit.distance + WALL_MARGIN_M / direction.length())
                };
                centre + direction * WALL_RAY_HEIGHTS.map(cast).into_iter().fold(0.0, f32::max)
            };
            [diagonals, [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y]]
                .as_flattened()
                .iter()
                .map(|&step| reach(step))
                .collect()
        } else {
            // Outdoors, a whole cell more takes the prism into the walls.
            let reach_m = grid.cell_m * if is_room { 0.5 } else { 1.0 };
            let farthest = |step: IVec2| node.columns().max_by_key(|column| column.dot(step)).unwrap_or_default();
            diagonals.map(|step| grid.point(farthest(step), 0.0).xz() + step.as_vec2() * reach_m).to_vec()
        };
        Piece { centre, span, volume_m3: node.volume_m3(grid), points }
    }

    fn foreign_nodes(&self, zone: u32, prism: &Prism) -> impl Iterator<Item = usize> {
        let bounds = Bounds::around(prism.outline.iter().map(|corner| corner.as_vec2().extend(0.0).xzy()));
        self.air
            .nodes_near(bounds)
            .filter(move |&node| ![Owner::Zone(zone), Owner::Nobody].contains(&self.partition.of_node[node]))
    }

    fn is_deep_in_room(&self, node: usize, prism: &Prism) -> bool {
        let node = &self.air.nodes[node];
        let slack_m = ROOM_SLACK_CELLS * f64::from(self.air.grid.cell_m);
        node.span().overlap(prism.span).height() > ROOM_SLACK_M
            && node
                .columns()
                .any(|column| depth_inside(&prism.outline, self.air.grid.point(column, 0.0).xz().as_dvec2()) > slack_m)
    }

    fn foreign_volume_m3(&self, zone: u32, prism: &Prism) -> f32 {
        let grid = self.air.grid;
        let outdoors = self
            .foreign_nodes(zone, prism)
            .filter(|&node| self.partition.kind(self.partition.of_node[node]) != Some(Kind::Room));
        let volume_m3 = |node: &Node| {
            let span = node.span();
            let walked = Span { high: if node.layer.storey == 0 { span.ear() } else { span.low }, ..span };
            let [whole_m, walked_m] = [span, walked].map(|span| span.overlap(prism.span).height().max(0.0));
            let is_inside =
                whole_m > 0.0 && depth_inside(&prism.outline, node.centre(grid).as_dvec2()) > OUTDOOR_SLACK_M;
            if is_inside { node.area_m2(grid) * (whole_m + (GROUND_WEIGHT - 1.0) * walked_m) } else { 0.0 }
        };
        outdoors.map(|node| volume_m3(&self.air.nodes[node])).sum()
    }
}
