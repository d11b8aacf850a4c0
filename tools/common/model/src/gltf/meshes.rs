//! Meshes, as triangles in the pose that they are drawn in.

use anyhow::{Context, Result, bail};
use bakehouse_geometry::Mesh;
use bakehouse_geometry::polygons::{check_finite, check_indices};
use glam::{DMat4, Vec3, Vec4};

use super::Reader;
use super::accessor::AccessorData;
use super::document::{self, Attributes, convert_each, lookup};
use super::draco::DracoMesh;
use crate::primitive::drop_unused_vertices;
use crate::{Lines, ModelMesh, Primitive};

/// Primitive modes, by OpenGL's numbers.
const LINES: u32 = 1;
const LINE_LOOP: u32 = 2;
const LINE_STRIP: u32 = 3;
const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// What deforms a mesh at rest.
pub struct RestPose<'a> {
    /// One for each morph target.
    pub weights: &'a [f32],
    /// Each joint's transform of the mesh; none without a skin.
    pub joints: Vec<DMat4>,
}

impl<'a> RestPose<'a> {
    pub fn of_mesh(mesh: &'a document::Mesh) -> Self {
        Self { weights: &mesh.weights, joints: Vec::new() }
    }
}

/// Reads attributes for the vertices that triangles use, since many primitives may share one large accessor.
struct VertexReader<'a> {
    reader: &'a Reader<'a>,
    kept: Vec<usize>,
}

/// Where a primitive's or a morph target's attributes are.
#[derive(Clone, Copy)]
struct AttributeSource<'a> {
    accessors: &'a Attributes,
    draco: Option<&'a DracoMesh>,
}

impl Reader<'_> {
    pub fn read_mesh(&self, mesh: &document::Mesh, pose: &RestPose) -> Result<ModelMesh> {
        self.budget.reserve(mesh.primitives.len(), size_of::<Primitive>())?;
        let primitives = convert_each(&mesh.primitives, "primitive", |primitive| self.read_triangles(primitive, pose))?;
        let lines = convert_each(&mesh.primitives, "primitive", |primitive| self.read_lines(primitive, pose))?;
        Ok(ModelMesh {
            name: mesh.name.clone().unwrap_or_default(),
            extras: mesh.extras.clone(),
            primitives: primitives.into_iter().flatten().collect(),
            lines: lines.into_iter().flatten().collect(),
        })
    }

    fn read_triangles(&self, stored: &document::Primitive, pose: &RestPose) -> Result<Option<Primitive>> {
        let mode = stored.mode.unwrap_or(TRIANGLES);
        if mode < TRIANGLES {
            return Ok(None);
        }
        let draco =
            stored.extensions.draco.as_ref().map(|draco| self.decode_draco(draco, &stored.attributes)).transpose()?;
        let attributes = AttributeSource { accessors: &stored.attributes, draco: draco.as_ref() };
        let Some(vertex_count) = self.read_attribute(attributes, "POSITION", &[3])?.map(|positions| positions.count)
        else {
            return Ok(None);
        };
        let mut triangles = match (&draco, stored.indices) {
            (Some(draco), _) => draco.triangles.clone(),
            (None, Some(indices)) => {
                let indices = self.read_accessor(indices, &[1])?;
                self.assemble_triangles(mode, indices.count, |corner| indices.integer(corner))?
            }
            (None, None) => self.assemble_triangles(mode, vertex_count, |corner| corner as u32)?,
        };
        if triangles.is_empty() {
            return Ok(None);
        }
        check_indices(&triangles, vertex_count)?;
        let vertices = VertexReader { reader: self, kept: drop_unused_vertices(&mut triangles) };
        let mut primitive = Primitive {
            mesh: Mesh { positions: vertices.read(attributes, "POSITION", &[3])?.unwrap_or_default(), triangles },
            normals: vertices.read(attributes, "NORMAL", &[3])?,
            tangents: vertices.read(attributes, "TANGENT", &[4, 3])?,
            uv_sets: vertices.read_sets(attributes, "TEXCOORD", &[2])?,
            colour_sets: vertices.read_sets(attributes, "COLOR", &[4, 3])?,
            colours_are_srgb: false,
            material: self.material_index(stored)?.unwrap_or(self.document.materials.len()),
        };
        vertices.deform(&mut primitive, stored, attributes, pose)?;
        check_finite(&primitive.mesh.positions)?;
        primitive.sanitize_attributes();
        Ok(Some(primitive))
    }

    fn read_lines(&self, stored: &document::Primitive, pose: &RestPose) -> Result<Option<Lines>> {
        let Some(mode @ (LINES | LINE_LOOP | LINE_STRIP)) = stored.mode else { return Ok(None) };
        let attributes = AttributeSource { accessors: &stored.attributes, draco: None };
        let Some(vertex_count) = self.read_attribute(attributes, "POSITION", &[3])?.map(|positions| positions.count)
        else {
            return Ok(None);
        };
        let indices = stored.indices.map(|indices| self.read_accessor(indices, &[1])).transpose()?;
        let count = indices.as_ref().map_or(vertex_count, |indices| indices.count);
        self.budget.reserve(count, size_of::<[u32; 2]>())?;

        let index = |corner: usize| indices.as_ref().map_or(corner as u32, |indices| indices.integer(corner));
        let starts = (0..count.saturating_sub(1)).step_by(if mode == LINES { 2 } else { 1 });
        let mut segments: Vec<[u32; 2]> = starts.map(|corner| [corner, corner + 1].map(index)).collect();
        if segments.is_empty() {
            return Ok(None);
        } else if mode == LINE_LOOP {
            segments.push([count - 1, 0].map(index));
        }
        if let Some(vertex) = segments.as_flattened().iter().find(|&&vertex| vertex as usize >= vertex_count) {
            bail!("a line uses vertex {vertex}, but there are only {vertex_count}; export the file again");
        }

        let vertices = VertexReader { reader: self, kept: drop_unused_vertices(&mut segments) };
        let mut points = Primitive::default();
        points.mesh.positions = vertices.read(attributes, "POSITION", &[3])?.unwrap_or_default();
        vertices.deform(&mut points, stored, attributes, pose)?;
        check_finite(&points.mesh.positions)?;
        Ok(Some(Lines { positions: points.mesh.positions, segments, material: self.material_index(stored)? }))
    }

    fn material_index(&self, stored: &document::Primitive) -> Result<Option<usize>> {
        if let Some(index) = stored.material {
            lookup(&self.document.materials, index, "material")?;
        }
        Ok(stored.material)
    }

    fn read_attribute(
        &self,
        attributes: AttributeSource,
        name: &str,
        widths: &[usize],
    ) -> Result<Option<AccessorData<'_>>> {
        let elements = match attributes.draco.and_then(|draco| draco.attributes.get(name)) {
            Some(decoded) => Some(decoded.clone().check_width(widths)),
            None => attributes.accessors.get(name).map(|&accessor| self.read_accessor(accessor, widths)),
        };
        elements.transpose().with_context(|| name.to_owned())
    }

    fn assemble_triangles(&self, mode: u32, count: usize, index: impl Fn(usize) -> u32) -> Result<Vec<[u32; 3]>> {
        self.budget.reserve(if mode == TRIANGLES { count / 3 } else { count }, size_of::<[u32; 3]>())?;
        let steps = 0..count.saturating_sub(2);
        Ok(match mode {
            TRIANGLES => steps.step_by(3).map(|corner| [corner, corner + 1, corner + 2].map(&index)).collect(),
            TRIANGLE_STRIP => {
                steps.map(|corner| [corner, corner + 1 + corner % 2, corner + 2 - corner % 2].map(&index)).collect()
            }
            TRIANGLE_FAN => steps.map(|corner| [corner + 1, corner + 2, 0].map(&index)).collect(),
            _ => bail!("{mode} is not a primitive mode; export the file again"),
        })
    }
}

impl VertexReader<'_> {
    fn read<const N: usize, T: From<[f32; N]>>(
        &self,
        attributes: AttributeSource,
        name: &str,
        widths: &[usize],
    ) -> Result<Option<Vec<T>>> {
        let Some(elements) = self.reader.read_attribute(attributes, name, widths)? else { return Ok(None) };
        if self.kept.last().is_some_and(|&last| last >= elements.count) {
            bail!("{name} has only {} values, fewer than there are vertices; export the file again", elements.count);
        }
        self.reader.budget.reserve(self.kept.len(), size_of::<T>())?;
        Ok(Some(self.kept.iter().map(|&vertex| elements.get(vertex).into()).collect()))
    }

    /// `NAME_0`, `NAME_1` and so on.
    fn read_sets<const N: usize, T: From<[f32; N]>>(
        &self,
        attributes: AttributeSource,
        name: &str,
        widths: &[usize],
    ) -> Result<Vec<Vec<T>>> {
        (0..).map_while(|set| self.read(attributes, &format!("{name}_{set}"), widths).transpose()).collect()
    }

    fn deform(
        &self,
        primitive: &mut Primitive,
        stored: &document::Primitive,
        attributes: AttributeSource,
        pose: &RestPose,
    ) -> Result<()> {
        for (target, &weight) in stored.targets.iter().zip(pose.weights).filter(|(_, weight)| **weight != 0.0) {
            self.apply_morph_target(primitive, AttributeSource { accessors: target, draco: None }, weight)?;
        }
        if !pose.joints.is_empty() {
            self.apply_skin(primitive, attributes, &pose.joints)?;
        }
        Ok(())
    }

    fn apply_morph_target(&self, primitive: &mut Primitive, target: AttributeSource, weight: f32) -> Result<()> {
        let offsets = |name| -> Result<_> {
            let offsets: Option<Vec<Vec3>> = self.read(target, name, &[3]).context("a morph target")?;
            Ok(offsets.into_iter().flatten().map(|offset| offset * weight))
        };
        for (position, offset) in primitive.mesh.positions.iter_mut().zip(offsets("POSITION")?) {
            *position += offset;
        }
        for (normal, offset) in primitive.normals.iter_mut().flatten().zip(offsets("NORMAL")?) {
            *normal += offset;
        }
        for (tangent, offset) in primitive.tangents.iter_mut().flatten().zip(offsets("TANGENT")?) {
            *tangent += offset.extend(0.0);
        }
        Ok(())
    }

    fn apply_skin(&self, primitive: &mut Primitive, attributes: AttributeSource, joints: &[DMat4]) -> Result<()> {
        let joint_sets: Vec<Vec<Vec4>> = self.read_sets(attributes, "JOINTS", &[4])?;
        let weight_sets: Vec<Vec<Vec4>> = self.read_sets(attributes, "WEIGHTS", &[4])?;
        let influences = |vertex: usize| {
            let sets = joint_sets.iter().zip(&weight_sets);
            let all = sets.flat_map(move |(joints, weights)| {
                joints[vertex].to_array().into_iter().zip(weights[vertex].to_array())
            });
            all.filter(|&(_, weight)| weight > 0.0).map(|(joint, weight)| (joint as usize, f64::from(weight)))
        };
        if let Some((joint, _)) = (0..self.kept.len()).flat_map(influences).find(|&(joint, _)| joint >= joints.len()) {
            bail!("a vertex uses joint {joint}, but its skin has only {}; export the file again", joints.len());
        }
        primitive.move_vertices(|vertex| {
            let total: f64 = influences(vertex).map(|(_, weight)| weight).sum();
            let weighted = influences(vertex).map(|(joint, weight)| joints[joint] * (weight / total));
            weighted.reduce(|sum, matrix| sum + matrix).unwrap_or(joints[0])
        });
        Ok(())
    }
}
