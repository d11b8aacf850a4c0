//! OpenVDB files: the surface of a level set, and the flow in a grid of velocities.
//!
//! The layers, from the bottom: [`blosc`] and [`values`] unpack a node, [`tree`] holds a grid, and [`archive`] lists
//! a file's grids. The `vdb-rs` crate (0.6) gives grids of vectors as empty, and loses the background value.

mod archive;
mod blosc;
mod marching_cubes;
mod tree;
mod values;

use anyhow::{Context, Result, bail};
use bakehouse_files::text;
use bakehouse_geometry::Placement;
use glam::{DMat3, DMat4, IVec3, Vec3};

use self::archive::GridHeader;
use self::marching_cubes::LevelSet;
use self::tree::{LEAF_SIDE, Tree, cube_offsets};
use self::values::ValueEncoding;
use super::blender::{Domain, SOLVER_TIME_PER_SECOND};
use super::sample::{Sample, is_velocity_name};

/// Blender's liquid, among the level sets of its obstacles and inflows.
const BLENDER_LIQUID: &str = "phi";
/// What Houdini calls the liquid.
const DEFAULT_LIQUID: &str = "surface";

/// One file's grids.
pub struct Volume<'a> {
    headers: Vec<GridHeader<'a>>,
    placement: Placement,
    /// Takes the place of the grids' transforms, which in Blender's files lack an origin.
    domain: Option<Domain>,
}

struct Grid<const N: usize> {
    tree: Tree<N>,
    /// From voxels to metres with +Y up.
    to_world: DMat4,
}

impl<'a> Volume<'a> {
    /// `domain` is called if Blender wrote the file.
    pub fn open(bytes: &'a [u8], placement: Placement, domain: impl FnOnce() -> Result<Domain>) -> Result<Self> {
        let headers = archive::read_headers(bytes)?;
        let domain = headers.iter().any(|header| header.blender_resolution().is_some()).then(domain).transpose()?;
        Ok(Self { headers, placement, domain })
    }

    pub fn is_from_blender(&self) -> bool {
        self.domain.is_some()
    }

    /// Whether [`Self::extract_surface`] finds a level set without being given a name.
    pub fn has_liquid(&self) -> bool {
        self.find_level_set(None).is_ok()
    }

    pub fn extract_surface(&self, name: Option<&str>) -> Result<Sample> {
        let (liquid, to_world) = self.read_liquid(name)?;
        Sample::surface(marching_cubes::extract_surface(&liquid)?).transformed(to_world)
    }

    /// The flow at the centre of each voxel within the liquid.
    pub fn sample_liquid_velocities(&self, name: Option<&str>) -> Result<Sample> {
        let Some((header, flow)) = self.read_velocity_grid()? else { return Ok(Sample::default()) };
        let (liquid, to_world) = self.read_liquid(name)?;
        let in_liquid = voxel_finder(to_world);
        let voxels =
            flow.tree.leaf_origins().flat_map(|origin| cube_offsets(LEAF_SIDE).map(move |offset| origin + offset));
        // An even flow is stored in tiles, each of which gets one sample.
        let voxels = voxels.chain(flow.tree.small_tiles().map(|(corner, _)| corner + LEAF_SIDE / 2));
        let centres = voxels.map(|voxel| flow.to_world.transform_point3(voxel.as_dvec3()).as_vec3());
        let wet = centres.filter(|&centre| centre.is_finite() && liquid.contains(in_liquid(centre)));
        Ok(self.sample_grid(header, &flow, wet.collect()))
    }

    /// The flow at some points, in metres with +Y up.
    pub fn sample_velocities_at(&self, points: Vec<Vec3>) -> Result<Sample> {
        Ok(self.read_velocity_grid()?.map(|(header, flow)| self.sample_grid(header, &flow, points)).unwrap_or_default())
    }

    fn sample_grid(&self, header: &GridHeader, flow: &Grid<3>, points: Vec<Vec3>) -> Sample {
        let voxel_of = voxel_finder(flow.to_world);
        let is_staggered = header.is_of_class("staggered");
        // Blender counts in cells and in its solver's time; others in the file's units a second.
        let to_metres_per_second =
            if self.is_from_blender() { flow.to_world * SOLVER_TIME_PER_SECOND } else { self.placement.matrix() };
        let velocity = |&point: &Vec3| {
            let voxel = voxel_of(point);
            let mut value = Vec3::from(flow.tree.value(voxel));
            if is_staggered {
                // Each component lies on the voxel's lower face.
                value = value.midpoint([0, 1, 2].map(|axis| flow.tree.value(voxel + IVec3::AXES[axis])[axis]).into());
            }
            DMat3::from_mat4(to_metres_per_second).mul_vec3(value.as_dvec3()).as_vec3()
        };
        let velocities = points.iter().map(velocity).collect();
        Sample::particles(points, Some(velocities))
    }

    fn read_velocity_grid(&self) -> Result<Option<(&GridHeader<'a>, Grid<3>)>> {
        let is_flow =
            |header: &&GridHeader| is_velocity_name(&header.name) && matches!(&*header.value_type, "vec3s" | "vec3d");
        self.headers.iter().find(is_flow).map(|header| Ok((header, self.read_grid(header)?))).transpose()
    }

    /// The level set, and the matrix from its voxels to the world.
    fn read_liquid(&self, name: Option<&str>) -> Result<(LevelSet, DMat4)> {
        let header = self.find_level_set(name)?;
        let Grid { tree, to_world } = self.read_grid(header)?;
        if tree.background[0] < 0.0 {
            bail!("the level set is negative outside; invert it, so that it is negative in the liquid");
        }
        Ok((LevelSet { tree, domain_cells: header.blender_resolution() }, to_world))
    }

    fn read_grid<const N: usize>(&self, header: &GridHeader) -> Result<Grid<N>> {
        let read = || -> Result<_> {
            let (transform, bytes) = header.open()?;
            let to_world = match self.domain.as_ref().zip(header.blender_resolution()) {
                Some((domain, resolution)) => domain.voxel_matrix(resolution, self.placement.scale),
                None => self.placement.matrix() * transform,
            };
            Ok(Grid { tree: Tree::read(bytes, &ValueEncoding::of(header))?, to_world })
        };
        read().with_context(|| format!("grid `{}`", text::printable(&header.name)))
    }

    fn find_level_set(&self, wanted: Option<&str>) -> Result<&GridHeader<'a>> {
        let is_distance = |header: &&GridHeader| {
            matches!(&*header.value_type, "half" | "float" | "double") && !header.is_of_class("fog volume")
        };
        let all: Vec<&GridHeader> = self.headers.iter().filter(is_distance).collect();
        let named = |name: &str| all.iter().copied().find(|header| header.name == name);
        let listed = || text::printable(&all.iter().map(|header| header.name.as_str()).collect::<Vec<_>>().join(", "));
        let declared: Vec<&GridHeader> = all.iter().copied().filter(|header| header.is_of_class("level set")).collect();
        match (wanted, &declared[..], &all[..]) {
            (None, ..) if self.is_from_blender() => named(BLENDER_LIQUID)
                .context("Blender stored no level set of a liquid here; bake it with Mesh or Is Resumable turned on"),
            (.., []) => bail!("the file holds no level set; fog and points are not read, so convert them to an SDF"),
            (Some(name), ..) => {
                named(name).with_context(|| format!("no level set is called `{name}`; choose one of {}", listed()))
            }
            (None, &[only], _) | (None, [], &[only]) => Ok(only),
            (None, ..) => named(DEFAULT_LIQUID)
                .with_context(|| format!("the file holds {} grids; choose one with --object: {}", all.len(), listed())),
        }
    }
}

/// A function that gives the voxel nearest to a point.
fn voxel_finder(to_world: DMat4) -> impl Fn(Vec3) -> IVec3 {
    let to_voxels = to_world.inverse();
    // Leaves room to step to a neighbour without overflow.
    move |point| to_voxels.transform_point3(point.as_dvec3()).round().as_ivec3().min(IVec3::MAX - 1)
}
