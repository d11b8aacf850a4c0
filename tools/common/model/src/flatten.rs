//! Flattens what the default scene draws into world space.

use anyhow::{Result, bail};
use bakehouse_geometry::{Bounds, Mesh, extent_of};
use glam::{DMat4, DVec3, Vec3};
use rayon::prelude::*;

use super::primitive::is_mirroring;
use super::{Instance, Lines, MIN_SHARED_ENTRIES, Model, ModelMesh, Primitive};

impl Model {
    /// Every primitive that is drawn, once for each instance.
    pub fn drawn(&self) -> impl Iterator<Item = (&Instance, &Primitive)> {
        self.instances.iter().flat_map(|instance| {
            self.meshes[instance.mesh].primitives.iter().map(move |primitive| (instance, primitive))
        })
    }

    /// Every set of lines in the default scene, once for each instance.
    pub fn drawn_lines(&self) -> impl Iterator<Item = (&Instance, &Lines)> {
        let instances = self.instances.iter().chain(&self.curve_instances);
        instances.flat_map(|instance| self.meshes[instance.mesh].lines.iter().map(move |lines| (instance, lines)))
    }

    /// The triangles of [`Self::world_mesh`], counted without making it.
    pub fn triangle_count(&self) -> u64 {
        self.drawn().map(|(_, primitive)| primitive.mesh.triangles.len() as u64).sum()
    }

    /// The lowest and highest corner of what is drawn, in full precision.
    pub fn bounds(&self) -> Option<[DVec3; 2]> {
        let points = self.drawn().flat_map(|(instance, primitive)| instance.points(primitive));
        Some(extent_of(points)).filter(|&[min, max]| min.cmple(max).all())
    }

    /// Everything that is drawn, as one mesh.
    pub fn world_mesh(&self) -> Mesh {
        self.merged(DVec3::ZERO, |_, _| true)
    }

    /// Everything that is drawn, as one mesh, except for blended, masked and transmissive materials.
    pub fn opaque_mesh(&self) -> Mesh {
        self.merged(DVec3::ZERO, |_, primitive| self.materials[primitive.material].is_opaque())
    }

    /// The chosen primitives as one mesh, measured from `origin`. An origin near them keeps the precision of a scene
    /// that lies far out in the world.
    pub fn merged(&self, origin: DVec3, keep: impl Fn(&Instance, &Primitive) -> bool) -> Mesh {
        let mut mesh = Mesh::default();
        for (instance, primitive) in self.drawn().filter(|(instance, primitive)| keep(instance, primitive)) {
            mesh.append(&instance.to_world_mesh(primitive, origin));
        }
        mesh
    }

    /// Checks that merged meshes will have finite positions and 32-bit indices, and that cameras and lights have
    /// finite transforms.
    pub(super) fn check_drawable(&self) -> Result<()> {
        if let Some(node) = self.find_node_not_finite() {
            let name = &self.nodes[node].name;
            bail!("node {node} `{name}` is placed at coordinates that are not finite; repair its transform");
        }
        self.check_count("vertices", |mesh| mesh.positions.len())?;
        self.check_count("triangles", |mesh| mesh.triangles.len())
    }

    fn find_node_not_finite(&self) -> Option<usize> {
        let mesh_bounds = |mesh: &ModelMesh| {
            mesh.primitives.iter().map(|primitive| primitive.mesh.bounds()).fold(Bounds::EMPTY, Bounds::union)
        };
        let bounds: Vec<Bounds> = self.meshes.par_iter().with_min_len(MIN_SHARED_ENTRIES).map(mesh_bounds).collect();
        let instances = self.instances.par_iter().with_min_len(MIN_SHARED_ENTRIES);
        let instance = instances.find_first(|instance| !stays_finite(bounds[instance.mesh], instance.transform));

        let cameras = self.cameras.iter().map(|camera| camera.node);
        let mut others = cameras.chain(self.lights.iter().map(|light| light.node));
        instance
            .map(|instance| instance.node)
            .or_else(|| others.find(|&node| !self.nodes[node].world.as_mat4().is_finite()))
    }

    /// Counts by mesh first, so that many instances of many primitives take little time.
    fn check_count(&self, what: &str, count_in: fn(&Mesh) -> usize) -> Result<()> {
        let mesh_count =
            |mesh: &ModelMesh| mesh.primitives.iter().map(|primitive| count_in(&primitive.mesh) as u64).sum();
        let counts: Vec<u64> = self.meshes.iter().map(mesh_count).collect();
        let count: u64 = self.instances.iter().map(|instance| counts[instance.mesh]).sum();
        if count > u64::from(u32::MAX) {
            bail!("the scene draws {count} {what}, and the most is {}; split it into several files", u32::MAX);
        }
        Ok(())
    }
}

impl Instance {
    /// A primitive as this draws it, measured from `origin`, with the same side facing out even if it is mirrored.
    pub fn to_world_mesh(&self, primitive: &Primitive, origin: DVec3) -> Mesh {
        Mesh {
            positions: self.points(primitive).map(|point| (point - origin).as_vec3()).collect(),
            triangles: self.triangles(primitive).collect(),
        }
    }

    /// A primitive's triangles, with the same side facing out even if this mirrors it.
    pub fn triangles<'a>(&self, primitive: &'a Primitive) -> impl Iterator<Item = [u32; 3]> + 'a {
        let order = if is_mirroring(self.transform) { [0, 2, 1] } else { [0, 1, 2] };
        primitive.mesh.triangles.iter().map(move |corners| order.map(|corner| corners[corner]))
    }

    /// A primitive's vertices in the world.
    pub fn points<'a>(&'a self, primitive: &'a Primitive) -> impl Iterator<Item = DVec3> + 'a {
        primitive.mesh.positions.iter().map(|position| self.transform.transform_point3(position.as_dvec3()))
    }
}

fn stays_finite(bounds: Bounds, transform: DMat4) -> bool {
    let is_finite = |corner: &Vec3| transform.transform_point3(corner.as_dvec3()).as_vec3().is_finite();
    bounds.is_empty() || bounds.corners().iter().all(is_finite)
}
