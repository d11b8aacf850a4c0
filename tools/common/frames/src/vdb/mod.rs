//! OpenVDB files: the surface of a level set, and the flow in a grid of velocities.
//!
//! The layers, from the bottom: [`blosc`] and [`values`] unpack a node, [`tree`] holds a grid, and [`archive`] lists
//! a file's grids.

mod archive;
mod blosc;
mod contour;
mod tree;
mod values;

use anyhow::{Context, Result, bail};
use bakehouse_files::text;
use glam::{DMat3, DMat4, IVec3, Vec3};

use self::archive::Entry;
use self::contour::LevelSet;
use self::tree::{LEAF_SIDE, Tree, cube};
use self::values::Encoding;
use super::blender::{Domain, SOLVER_TIME_A_SECOND};
use super::sample::{Sample, names_velocity};
use bakehouse_geometry::Placement;

/// Blender's liquid, among the level sets of its obstacles and inflows.
const BLENDER_LIQUID: &str = "phi";
/// What Houdini calls the liquid.
const USUAL_LIQUID: &str = "surface";

/// One file's grids.
pub struct Volume<'a> {
    entries: Vec<Entry<'a>>,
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
        let entries = archive::entries(bytes)?;
        let domain = entries.iter().any(|entry| entry.blender_resolution().is_some()).then(domain).transpose()?;
        Ok(Self { entries, placement, domain })
    }

    pub fn is_blenders(&self) -> bool {
        self.domain.is_some()
    }

    /// Whether [`Self::surface`] finds a level set without being given a name.
    pub fn has_liquid(&self) -> bool {
        self.level_set(None).is_ok()
    }

    pub fn surface(&self, name: Option<&str>) -> Result<Sample> {
        let (liquid, to_world) = self.liquid(name)?;
        Sample::surface(contour::surface(&liquid)?).transformed(to_world)
    }

    /// The flow at the centre of each voxel within the liquid.
    pub fn flow_within(&self, name: Option<&str>) -> Result<Sample> {
        let Some((entry, flow)) = self.velocity_grid()? else { return Ok(Sample::default()) };
        let (liquid, to_world) = self.liquid(name)?;
        let in_liquid = voxel_finder(to_world);
        let voxels = flow.tree.leaf_origins().flat_map(|origin| cube(LEAF_SIDE).map(move |offset| origin + offset));
        // An even flow is stored in tiles, each of which gets one sample.
        let voxels = voxels.chain(flow.tree.small_tiles().map(|(corner, _)| corner + LEAF_SIDE / 2));
        let centres = voxels.map(|voxel| flow.to_world.transform_point3(voxel.as_dvec3()).as_vec3());
        let wet = centres.filter(|&centre| centre.is_finite() && liquid.contains(in_liquid(centre)));
        Ok(self.sampled(entry, &flow, wet.collect()))
    }

    /// The flow at some points, in metres with +Y up.
    pub fn flow_at(&self, points: Vec<Vec3>) -> Result<Sample> {
        Ok(self.velocity_grid()?.map(|(entry, flow)| self.sampled(entry, &flow, points)).unwrap_or_default())
    }

    fn sampled(&self, entry: &Entry, flow: &Grid<3>, points: Vec<Vec3>) -> Sample {
        let (voxel_of, is_staggered) = (voxel_finder(flow.to_world), entry.is_of_class("staggered"));
        // Blender counts in cells and in its solver's time; others in the file's units a second.
        let to_metres_a_second =
            if self.is_blenders() { flow.to_world * SOLVER_TIME_A_SECOND } else { self.placement.matrix() };
        let velocity = |&point: &Vec3| {
            let voxel = voxel_of(point);
            let mut value = Vec3::from(flow.tree.value(voxel));
            if is_staggered {
                // Each component lies on the voxel's lower face.
                value = value.midpoint([0, 1, 2].map(|axis| flow.tree.value(voxel + IVec3::AXES[axis])[axis]).into());
            }
            DMat3::from_mat4(to_metres_a_second).mul_vec3(value.as_dvec3()).as_vec3()
        };
        let velocities = points.iter().map(velocity).collect();
        Sample::particles(points, Some(velocities))
    }

    fn velocity_grid(&self) -> Result<Option<(&Entry<'a>, Grid<3>)>> {
        let is_flow = |entry: &&Entry| names_velocity(&entry.name) && matches!(&*entry.value_type, "vec3s" | "vec3d");
        self.entries.iter().find(is_flow).map(|entry| Ok((entry, self.grid(entry)?))).transpose()
    }

    /// The level set, and the matrix from its voxels to the world.
    fn liquid(&self, name: Option<&str>) -> Result<(LevelSet, DMat4)> {
        let entry = self.level_set(name)?;
        let Grid { tree, to_world } = self.grid(entry)?;
        if tree.background[0] < 0.0 {
            bail!("the level set is negative outside; invert it, so that it is negative in the liquid");
        }
        Ok((LevelSet { tree, domain_cells: entry.blender_resolution() }, to_world))
    }

    fn grid<const N: usize>(&self, entry: &Entry) -> Result<Grid<N>> {
        let read = || -> Result<_> {
            let (transform, bytes) = entry.open()?;
            let to_world = match self.domain.as_ref().zip(entry.blender_resolution()) {
                Some((domain, resolution)) => domain.voxel_matrix(resolution, self.placement.scale),
                None => self.placement.matrix() * transform,
            };
            Ok(Grid { tree: Tree::read(bytes, &Encoding::of(entry))?, to_world })
        };
        read().with_context(|| format!("grid `{}`", text::printable(&entry.name)))
    }

    fn level_set(&self, wanted: Option<&str>) -> Result<&Entry<'a>> {
        let is_distance =
            |entry: &&Entry| matches!(&*entry.value_type, "float" | "double") && !entry.is_of_class("fog volume");
        let all: Vec<&Entry> = self.entries.iter().filter(is_distance).collect();
        let named = |name: &str| all.iter().copied().find(|entry| entry.name == name);
        let listed = || text::printable(&all.iter().map(|entry| entry.name.as_str()).collect::<Vec<_>>().join(", "));
        let declared: Vec<&Entry> = all.iter().copied().filter(|entry| entry.is_of_class("level set")).collect();
        match (wanted, &declared[..], &all[..]) {
            (None, ..) if self.is_blenders() => named(BLENDER_LIQUID)
                .context("Blender stored no level set of a liquid here; bake it with Mesh or Is Resumable turned on"),
            (.., []) => bail!("the file holds no level set; fog and points are not read, so convert them to an SDF"),
            (Some(name), ..) => {
                named(name).with_context(|| format!("no level set is called `{name}`; choose one of {}", listed()))
            }
            (None, &[only], _) | (None, [], &[only]) => Ok(only),
            (None, ..) => named(USUAL_LIQUID)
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
