//! Triangles with their vertex attributes.

use bakehouse_geometry::Mesh;
use glam::{DMat3, DMat4, Vec2, Vec3, Vec4};

/// The geometry that one node draws.
#[derive(Clone, Debug, Default)]
pub struct ModelMesh {
    /// May be empty.
    pub name: String,
    /// As [`super::Node::extras`].
    pub extras: serde_json::Value,
    /// The triangles, by material.
    pub primitives: Vec<Primitive>,
    /// The lines, by material. Points are left out.
    pub lines: Vec<Lines>,
}

/// Line segments of one material. Some segment uses every position, and each is finite.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lines {
    /// In the mesh's own space and units.
    pub positions: Vec<Vec3>,
    /// In the file's order, so those of a polyline follow each other.
    pub segments: Vec<[u32; 2]>,
    /// An index into [`super::Model::materials`], if the file gives one.
    pub material: Option<usize>,
}

/// Triangles of one material. Some triangle uses every vertex, and each attribute has a finite value for each.
#[derive(Clone, Debug, Default)]
pub struct Primitive {
    /// In the mesh's own space and units.
    pub mesh: Mesh,
    /// Of unit length, or zero where the file's is broken. Without them, shading is flat.
    pub normals: Option<Vec<Vec3>>,
    /// `w` is 1 or -1: the bitangent is `normal.cross(tangent) * w`.
    pub tangents: Option<Vec<Vec4>>,
    /// With V running down the image.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// RGBA as stored. The first set multiplies the base colour.
    pub colour_sets: Vec<Vec<Vec4>>,
    /// Whether the colours, where they are colours and not weights, are sRGB. In glTF they are linear.
    pub colours_are_srgb: bool,
    /// An index into [`super::Model::materials`].
    pub material: usize,
}

impl Lines {
    /// Builds lines from indices into a longer list of positions. A segment with a missing or broken end is left out.
    pub(super) fn from_segments(
        mut segments: Vec<[u32; 2]>,
        position: impl Fn(u32) -> Option<Vec3>,
        material: Option<usize>,
    ) -> Option<Self> {
        segments.retain(|ends| ends.iter().all(|&end| position(end).is_some_and(Vec3::is_finite)));
        let kept = drop_unused_vertices(&mut segments);
        let positions = kept.into_iter().filter_map(|vertex| position(vertex as u32)).collect();
        (!segments.is_empty()).then_some(Self { positions, segments, material })
    }
}

impl Primitive {
    /// A copy in another space, with the same side facing out even if the transform mirrors.
    pub fn transformed(&self, transform: DMat4) -> Self {
        let mut moved = self.clone();
        moved.move_vertices(|_| transform);
        if is_mirroring(transform) {
            for triangle in &mut moved.mesh.triangles {
                triangle.swap(1, 2);
            }
        }
        moved
    }

    /// Some of its triangles, with only the vertices that they use.
    pub fn subset(&self, triangles: impl Iterator<Item = usize>) -> Self {
        fn pick<T: Copy>(values: &[T], kept: &[usize]) -> Vec<T> {
            kept.iter().map(|&vertex| values[vertex]).collect()
        }
        let mut triangles: Vec<[u32; 3]> = triangles.map(|triangle| self.mesh.triangles[triangle]).collect();
        let kept = drop_unused_vertices(&mut triangles);
        Self {
            mesh: Mesh { positions: pick(&self.mesh.positions, &kept), triangles },
            normals: self.normals.as_ref().map(|normals| pick(normals, &kept)),
            tangents: self.tangents.as_ref().map(|tangents| pick(tangents, &kept)),
            uv_sets: self.uv_sets.iter().map(|set| pick(set, &kept)).collect(),
            colour_sets: self.colour_sets.iter().map(|set| pick(set, &kept)).collect(),
            ..*self
        }
    }

    /// Whether another has the same material and attributes.
    pub fn is_like(&self, other: &Self) -> bool {
        let form = |it: &Self| {
            let sets = [it.uv_sets.len(), it.colour_sets.len()];
            (it.material, it.normals.is_some(), it.tangents.is_some(), sets, it.colours_are_srgb)
        };
        form(self) == form(other)
    }

    /// Adds the triangles of one that is like it.
    pub fn append(&mut self, other: &Self) {
        self.mesh.append(&other.mesh);
        self.normals.iter_mut().zip(&other.normals).for_each(|(own, more)| own.extend(more));
        self.tangents.iter_mut().zip(&other.tangents).for_each(|(own, more)| own.extend(more));
        self.uv_sets.iter_mut().zip(&other.uv_sets).for_each(|(own, more)| own.extend(more));
        self.colour_sets.iter_mut().zip(&other.colour_sets).for_each(|(own, more)| own.extend(more));
    }

    /// What lies where `depth`, which must be linear, is not negative. The cut is left open.
    pub fn clipped(&self, depth: impl Fn(Vec3) -> f32) -> Self {
        let depths: Vec<f32> = self.mesh.positions.iter().map(|&position| depth(position)).collect();
        let mut cut = self.clone();
        cut.mesh.triangles.clear();
        for corners in &self.mesh.triangles {
            let mut kept = Vec::new();
            for side in 0..3 {
                let [from, to] = [side, (side + 1) % 3].map(|corner| corners[corner] as usize);
                if depths[from] >= 0.0 {
                    kept.push(from as u32);
                }
                if depths[from] * depths[to] < 0.0 {
                    kept.push(cut.add_vertex_between(from, to, depths[from] / (depths[from] - depths[to])));
                }
            }
            cut.mesh.triangles.extend((2..kept.len()).map(|last| [kept[0], kept[last - 1], kept[last]]));
        }
        cut.subset(0..cut.mesh.triangles.len())
    }

    fn add_vertex_between(&mut self, from: usize, to: usize, share: f32) -> u32 {
        let positions = &mut self.mesh.positions;
        positions.push(positions[from].lerp(positions[to], share));
        self.normals.iter_mut().for_each(|all| all.push(all[from].lerp(all[to], share).normalize_or_zero()));
        self.tangents.iter_mut().for_each(|all| all.push(all[from].lerp(all[to], share).with_w(all[from].w)));
        self.uv_sets.iter_mut().for_each(|all| all.push(all[from].lerp(all[to], share)));
        self.colour_sets.iter_mut().for_each(|all| all.push(all[from].lerp(all[to], share)));
        positions.len() as u32 - 1
    }

    /// Gives each vertex its own transform, and leaves the winding alone.
    pub(super) fn move_vertices(&mut self, transform_of: impl Fn(usize) -> DMat4) {
        for (vertex, position) in self.mesh.positions.iter_mut().enumerate() {
            let transform = transform_of(vertex);
            *position = transform.transform_point3(position.as_dvec3()).as_vec3();
            let linear = DMat3::from_mat4(transform);
            let handedness = if is_mirroring(transform) { -1.0 } else { 1.0 };
            if let Some(normals) = &mut self.normals {
                // Unlike the inverse transpose, the cofactors exist when a scale is zero.
                let DMat3 { x_axis: x, y_axis: y, z_axis: z } = linear;
                let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
                normals[vertex] = (cofactors * normals[vertex].as_dvec3()).normalize_or_zero().as_vec3() * handedness;
            }
            if let Some(tangents) = &mut self.tangents {
                let along = (linear * tangents[vertex].truncate().as_dvec3()).normalize_or_zero();
                tangents[vertex] = along.as_vec3().extend(tangents[vertex].w * handedness);
            }
        }
    }

    /// Normalizes directions, and replaces other attributes that are not finite, since the shape is still usable.
    pub(super) fn sanitize_attributes(&mut self) {
        for normal in self.normals.iter_mut().flatten() {
            *normal = normal.normalize_or_zero();
        }
        self.normals.take_if(|normals| normals.iter().all(|normal| *normal == Vec3::ZERO));
        for tangent in self.tangents.iter_mut().flatten() {
            *tangent = tangent.truncate().normalize_or_zero().extend(if tangent.w < 0.0 { -1.0 } else { 1.0 });
        }
        for uv in self.uv_sets.iter_mut().flatten().filter(|uv| !uv.is_finite()) {
            *uv = Vec2::ZERO;
        }
        for colour in self.colour_sets.iter_mut().flatten().filter(|colour| !colour.is_finite()) {
            *colour = Vec4::ONE;
        }
    }
}

/// Whether a transform turns triangles inside out.
pub(super) fn is_mirroring(transform: DMat4) -> bool {
    DMat3::from_mat4(transform).determinant() < 0.0
}

/// Renumbers triangles or segments to skip the vertices that none uses, and gives the old number of each that is left.
pub(super) fn drop_unused_vertices<const CORNERS: usize>(elements: &mut [[u32; CORNERS]]) -> Vec<usize> {
    let corners = elements.as_flattened_mut();
    let Some(&min) = corners.iter().min() else { return Vec::new() };
    let max = corners.iter().copied().fold(min, u32::max);

    let mut new_indices = vec![u32::MAX; (max - min) as usize + 1];
    for corner in corners.iter() {
        new_indices[(corner - min) as usize] = 0;
    }
    let mut kept = Vec::new();
    for (offset, new_index) in new_indices.iter_mut().enumerate().filter(|(_, new_index)| **new_index == 0) {
        *new_index = kept.len() as u32;
        kept.push(min as usize + offset);
    }
    for corner in corners {
        *corner = new_indices[(*corner - min) as usize];
    }
    kept
}
