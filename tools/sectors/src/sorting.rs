//! Finds the sector that owns each top-level node, and those that are baked with it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use bakehouse_geometry::{Bounds, extent_of};
use bakehouse_model::{Instance, LightKind, Model, ModelMesh};
use bakehouse_world::{NodeKey, Role, Sector, World};
use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use rayon::prelude::*;

use crate::Settings;

/// At the default size, they cover 650 km².
const MAX_SECTORS: usize = 10_000;
/// A mesh that is wider than this is cut to each sector's margin. A narrower one, such as a house, stays whole and closed.
const MAX_WHOLE_MESH_M: f64 = 100.0;

/// The lowest and highest X and Z of something in the world.
pub type Extent = [DVec2; 2];
/// Along X and Z.
type Place = [i32; 2];

/// A top-level node, with all below it. Where a model has only one, which draws nothing, its children stand for it.
pub struct Piece {
    pub top: NodeKey,
    pub extent: Extent,
    pub triangles: usize,
    /// The boxes of its meshes. A wide mesh has none, but is in `wide`.
    narrow: Vec<Extent>,
    wide: Vec<usize>,
    /// A sun or a view volume counts everywhere.
    is_everywhere: bool,
}

/// What one sector's files hold. The lists count in [`Sorting::pieces`], and rise.
pub struct Contents {
    pub sector: Sector,
    /// Those whose middle lies in it.
    pub own: Vec<usize>,
    /// Those that reach into its margin.
    pub near: Vec<usize>,
    /// For each wide mesh, by its node: the triangles that do, as a primitive's number and a triangle's.
    pub cut: BTreeMap<NodeKey, Vec<[u32; 2]>>,
}

pub struct Sorting {
    pub pieces: Vec<Piece>,
    /// The nodes whose meshes are cut.
    pub wide: BTreeSet<NodeKey>,
    /// By model and node: whether it was chosen, or lies above one that was.
    pub is_kept: Vec<Vec<bool>>,
    /// Every square that a mesh's box or a wide mesh's triangle reaches into, in the order of their places.
    pub sectors: Vec<Contents>,
}

struct Grid<'a>(&'a Settings);

impl Grid<'_> {
    fn place_at(&self, point: DVec2) -> Place {
        (point / self.0.sector_size).floor().as_ivec2().into()
    }

    /// The squares within some metres of an extent.
    fn places_near(&self, [min, max]: Extent, reach_m: f64) -> impl Iterator<Item = Place> + use<> {
        let [first, last] = [min - reach_m, max + reach_m].map(|corner| IVec2::from(self.place_at(corner)));
        (first.x..=last.x).flat_map(move |x| (first.y..=last.y).map(move |z| [x, z]))
    }

    fn sector(&self, place: Place) -> Sector {
        Sector { place, size_m: self.0.sector_size, margin_m: self.0.margin, neighbours: [false; 4] }
    }
}

impl Contents {
    fn empty(sector: Sector) -> Self {
        Self { sector, own: Vec::new(), near: Vec::new(), cut: BTreeMap::new() }
    }

    /// The models of which it owns something.
    pub fn own_models(&self, sorting: &Sorting) -> impl Iterator<Item = usize> + use<> {
        BTreeSet::from_iter(self.own.iter().map(|&piece| sorting.pieces[piece].top.model)).into_iter()
    }
}

impl Sorting {
    pub fn new(world: &World, settings: &Settings) -> Result<Self> {
        let is_kept = kept_nodes(world);
        let view_volume = world.role("view_volume", &[], &[])?;
        let mut pieces = Vec::new();
        for (number, model) in world.models.iter().enumerate() {
            let measurer = Measurer::new(number, model, &is_kept[number], &view_volume);
            pieces.par_extend(top_nodes(model).par_iter().filter_map(|&top| measurer.measure(top)));
        }
        ensure!(
            pieces.iter().any(|piece| piece.triangles > 0),
            "{}: the level has no triangles; export its meshes, and check --nodes and --ignore",
            world.name()
        );

        let grid = Grid(settings);
        let mut sectors = BTreeMap::new();
        let mut occupy = |extent: Extent| {
            for place in grid.places_near(extent, 0.0) {
                sectors.entry(place).or_insert_with(|| Contents::empty(grid.sector(place)));
                let cause = "check --scale, raise --sector-size, or --ignore what lies far out";
                ensure!(
                    sectors.len() <= MAX_SECTORS,
                    "{}: it covers over {MAX_SECTORS} sectors; {cause}",
                    world.name()
                );
            }
            Ok(())
        };
        for piece in pieces.iter().filter(|piece| piece.triangles > 0) {
            piece.narrow.iter().try_for_each(|&extent| occupy(extent))?;
            piece.wide_triangles(world).try_for_each(|(.., extent)| occupy(extent))?;
        }
        for (number, piece) in pieces.iter().enumerate() {
            add_to_neighbours(world, &grid, number, piece, &mut sectors);
        }
        assign_owners(&grid, &pieces, &mut sectors);
        let places = BTreeSet::from_iter(sectors.keys().copied());
        for Contents { sector, .. } in sectors.values_mut() {
            sector.neighbours = sector.places_beside().map(|place| places.contains(&place));
        }
        let wide =
            pieces.iter().flat_map(|piece| piece.wide.iter().map(|&node| NodeKey { node, ..piece.top })).collect();
        Ok(Self { pieces, wide, is_kept, sectors: sectors.into_values().collect() })
    }
}

fn add_to_neighbours(
    world: &World,
    grid: &Grid,
    number: usize,
    piece: &Piece,
    sectors: &mut BTreeMap<Place, Contents>,
) {
    let margin_m = grid.0.margin;
    let [min, max] = piece.extent;
    let [first, last] = [min - margin_m, max + margin_m].map(|corner| grid.place_at(corner));
    let reached = if piece.is_everywhere { [i32::MIN; 2]..=[i32::MAX; 2] } else { first..=last };
    for (&[_, z], contents) in sectors.range_mut(reached) {
        if piece.is_everywhere || (first[1]..=last[1]).contains(&z) {
            contents.near.push(number);
        }
    }
    for (key, triangle, extent) in piece.wide_triangles(world) {
        for place in grid.places_near(extent, margin_m) {
            sectors.entry(place).and_modify(|contents| contents.cut.entry(key).or_default().push(triangle));
        }
    }
}

/// Of some sectors, the one that holds a piece's middle, or else the nearest.
fn find_owner(grid: &Grid, piece: &Piece, places: &BTreeSet<Place>) -> Option<Place> {
    let middle = piece.extent[0].midpoint(piece.extent[1]);
    let distance = |&place: &Place| {
        let [low, high] = grid.sector(place).corners(0.0);
        middle.distance(middle.clamp(low, high))
    };
    let nearest = || places.iter().copied().min_by(|one, other| distance(one).total_cmp(&distance(other)));
    places.get(&grid.place_at(middle)).copied().or_else(nearest)
}

/// What draws nothing goes to a sector that draws some of its model, since bakers refuse a file without triangles.
fn assign_owners(grid: &Grid, pieces: &[Piece], sectors: &mut BTreeMap<Place, Contents>) {
    let all: BTreeSet<Place> = sectors.keys().copied().collect();
    let mut drawing: BTreeMap<usize, BTreeSet<Place>> = BTreeMap::new();
    for piece in pieces.iter().filter(|piece| piece.triangles > 0) {
        drawing.entry(piece.top.model).or_default().extend(find_owner(grid, piece, &all));
    }
    for (number, piece) in pieces.iter().enumerate() {
        let owner = find_owner(grid, piece, drawing.get(&piece.top.model).unwrap_or(&all));
        owner.and_then(|place| sectors.get_mut(&place)).into_iter().for_each(|contents| contents.own.push(number));
    }
}

fn kept_nodes(world: &World) -> Vec<Vec<bool>> {
    let mut is_kept: Vec<Vec<bool>> = world.models.iter().map(|model| vec![false; model.nodes.len()]).collect();
    for key in world.nodes() {
        world.models[key.model].ancestry(key.node).for_each(|node| is_kept[key.model][node] = true);
    }
    is_kept
}

/// Exporters often put a whole scene under one empty node.
fn top_nodes(model: &Model) -> &[usize] {
    let mut nodes = &model.roots[..];
    while let [only] = *nodes
        && model.instances_of(only).is_empty()
        && model.lights.iter().all(|light| light.node != only)
        && model.nodes[only].extras.is_null()
        && !model.nodes[only].children.is_empty()
    {
        nodes = &model.nodes[only].children;
    }
    nodes
}

impl Piece {
    /// Each with its node, its numbers and its extent.
    fn wide_triangles<'a>(&'a self, world: &'a World) -> impl Iterator<Item = (NodeKey, [u32; 2], Extent)> + 'a {
        let model = &world.models[self.top.model];
        self.wide.iter().flat_map(move |&node| {
            let instance = model.instances_of(node)[0];
            (0..).zip(&model.meshes[instance.mesh].primitives).flat_map(move |(number, primitive)| {
                (0..primitive.mesh.triangles.len()).map(move |triangle| {
                    let extent = placed_extent(&instance, primitive.mesh.corners(triangle));
                    (NodeKey { node, ..self.top }, [number, triangle as u32], extent)
                })
            })
        })
    }
}

fn placed_extent(instance: &Instance, points: impl IntoIterator<Item = glam::Vec3>) -> Extent {
    extent_of(points.into_iter().map(|point| instance.transform.transform_point3(point.as_dvec3()))).map(DVec3::xz)
}

/// Measures the pieces of one model.
struct Measurer<'a> {
    number: usize,
    model: &'a Model,
    is_kept: &'a [bool],
    view_volume: &'a Role<'a>,
    mesh_bounds: Vec<Bounds>,
    suns: BTreeSet<usize>,
}

impl<'a> Measurer<'a> {
    fn new(number: usize, model: &'a Model, is_kept: &'a [bool], view_volume: &'a Role) -> Self {
        let bounds = |mesh: &ModelMesh| {
            let corners = mesh.primitives.iter().flat_map(|primitive| &primitive.mesh.positions);
            Bounds::around(corners.chain(mesh.lines.iter().flat_map(|lines| &lines.positions)).copied())
        };
        let suns = model.lights.iter().filter(|light| light.kind == LightKind::Directional).map(|light| light.node);
        Self {
            number,
            model,
            is_kept,
            view_volume,
            mesh_bounds: model.meshes.par_iter().map(bounds).collect(),
            suns: suns.collect(),
        }
    }

    /// Empty nodes count where they end a branch, as the ends of a link do.
    fn measure(&self, top: usize) -> Option<Piece> {
        let top = NodeKey { model: self.number, node: top };
        let nothing = [DVec2::INFINITY, DVec2::NEG_INFINITY];
        let mut piece =
            Piece { top, extent: nothing, triangles: 0, narrow: Vec::new(), wide: Vec::new(), is_everywhere: false };
        let mut pending = Vec::from_iter(self.is_kept[top.node].then_some(top.node));
        while let Some(index) = pending.pop() {
            let node = &self.model.nodes[index];
            let instances = self.model.instances_of(index);
            let is_view_volume = self.view_volume.of(NodeKey { node: index, ..top }) == Some(true);
            piece.is_everywhere |= is_view_volume || self.suns.contains(&index);
            pending.extend(node.children.iter().filter(|&&child| self.is_kept[child]));
            if instances.is_empty() && node.children.is_empty() {
                piece.include([node.world.w_axis.truncate().xz(); 2]);
            }
            for instance in instances.iter().filter(|instance| !self.mesh_bounds[instance.mesh].is_empty()) {
                let extent @ [min, max] = placed_extent(instance, self.mesh_bounds[instance.mesh].corners());
                piece.include(extent);
                if is_view_volume {
                    continue;
                }
                let primitives = &self.model.meshes[instance.mesh].primitives;
                piece.triangles += primitives.iter().map(|primitive| primitive.mesh.triangles.len()).sum::<usize>();
                if instances.len() == 1 && (max - min).max_element() > MAX_WHOLE_MESH_M {
                    piece.wide.push(index);
                } else {
                    piece.narrow.push(extent);
                }
            }
        }
        (piece.extent != nothing).then_some(piece)
    }
}

impl Piece {
    fn include(&mut self, [min, max]: Extent) {
        self.extent = [self.extent[0].min(min), self.extent[1].max(max)];
    }
}
