//! Meshes, as triangles in the pose that they are drawn in.

use anyhow::{Context, Result, bail};
use bakehouse_geometry::Mesh;
use glam::{DMat4, Vec3, Vec4};

use super::Source;
use super::accessor::Elements;
use super::document::{self, Attributes, convert_each, entry};
use super::draco::Decoded;
use crate::primitive::drop_unused_vertices;
use crate::{Lines, ModelMesh, Primitive};
use bakehouse_geometry::polygons::{check_finite, check_indices};

const LINES: u32 = 1;
const LINE_LOOP: u32 = 2;
const LINE_STRIP: u32 = 3;
const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

/// What deforms a mesh at rest.
pub struct Pose<'a> {
    /// One for each morph target.
    pub weights: &'a [f32],
    /// Each joint's transform of the mesh; none without a skin.
    pub joints: Vec<DMat4>,
}

impl<'a> Pose<'a> {
    pub fn of(mesh: &'a document::Mesh) -> Self {
        Self { weights: &mesh.weights, joints: Vec::new() }
    }
}

/// Reads attributes for the vertices that triangles use, since many primitives may share one large accessor.
struct Vertices<'a> {
    source: &'a Source<'a>,
    kept: Vec<usize>,
}

/// Where a primitive's or a morph target's attributes are.
#[derive(Clone, Copy)]
struct Streams<'a> {
    accessors: &'a Attributes,
    draco: Option<&'a Decoded>,
}

impl Source<'_> {
    pub fn mesh(&self, mesh: &document::Mesh, pose: &Pose) -> Result<ModelMesh> {
        self.allowance.spend(mesh.primitives.len(), size_of::<Primitive>())?;
        let primitives = convert_each(&mesh.primitives, "primitive", |primitive| self.primitive(primitive, pose))?;
        let lines = convert_each(&mesh.primitives, "primitive", |primitive| self.lines(primitive, pose))?;
        Ok(ModelMesh {
            name: mesh.name.clone().unwrap_or_default(),
            primitives: primitives.into_iter().flatten().collect(),
            lines: lines.into_iter().flatten().collect(),
        })
    }

    fn primitive(&self, stored: &document::Primitive, pose: &Pose) -> Result<Option<Primitive>> {
        let mode = stored.mode.unwrap_or(TRIANGLES);
        if mode < TRIANGLES {
            return Ok(None);
        }
        let draco = stored.extensions.draco.as_ref().map(|it| self.decode_draco(it, &stored.attributes)).transpose()?;
        let streams = Streams { accessors: &stored.attributes, draco: draco.as_ref() };
        let Some(vertex_count) = self.stream(streams, "POSITION", &[3])?.map(|it| it.count) else { return Ok(None) };
        let mut triangles = match (&draco, stored.indices) {
            (Some(draco), _) => draco.triangles.clone(),
            (None, Some(indices)) => {
                let indices = self.accessor(indices, &[1])?;
                self.assemble(mode, indices.count, |at| indices.integer(at))?
            }
            (None, None) => self.assemble(mode, vertex_count, |at| at as u32)?,
        };
        if triangles.is_empty() {
            return Ok(None);
        }
        check_indices(&triangles, vertex_count)?;
        let vertices = Vertices { source: self, kept: drop_unused_vertices(&mut triangles) };
        let mut primitive = Primitive {
            mesh: Mesh { positions: vertices.read(streams, "POSITION", &[3])?.unwrap_or_default(), triangles },
            normals: vertices.read(streams, "NORMAL", &[3])?,
            tangents: vertices.read(streams, "TANGENT", &[4, 3])?,
            uv_sets: vertices.read_sets(streams, "TEXCOORD", &[2])?,
            colour_sets: vertices.read_sets(streams, "COLOR", &[4, 3])?,
            colours_are_srgb: false,
            material: self.material_of(stored)?.unwrap_or(self.document.materials.len()),
        };
        vertices.deform(&mut primitive, stored, streams, pose)?;
        check_finite(&primitive.mesh.positions)?;
        primitive.sanitize_attributes();
        Ok(Some(primitive))
    }

    fn lines(&self, stored: &document::Primitive, pose: &Pose) -> Result<Option<Lines>> {
        let Some(mode @ (LINES | LINE_LOOP | LINE_STRIP)) = stored.mode else { return Ok(None) };
        let streams = Streams { accessors: &stored.attributes, draco: None };
        let Some(vertex_count) = self.stream(streams, "POSITION", &[3])?.map(|it| it.count) else { return Ok(None) };
        let indices = stored.indices.map(|indices| self.accessor(indices, &[1])).transpose()?;
        let count = indices.as_ref().map_or(vertex_count, |indices| indices.count);
        self.allowance.spend(count, size_of::<[u32; 2]>())?;

        let index = |at: usize| indices.as_ref().map_or(at as u32, |indices| indices.integer(at));
        let starts = (0..count.saturating_sub(1)).step_by(if mode == LINES { 2 } else { 1 });
        let mut segments: Vec<[u32; 2]> = starts.map(|at| [at, at + 1].map(index)).collect();
        if segments.is_empty() {
            return Ok(None);
        } else if mode == LINE_LOOP {
            segments.push([count - 1, 0].map(index));
        }
        if let Some(vertex) = segments.as_flattened().iter().find(|&&vertex| vertex as usize >= vertex_count) {
            bail!("a line uses vertex {vertex}, but there are only {vertex_count}; export the file again");
        }

        let vertices = Vertices { source: self, kept: drop_unused_vertices(&mut segments) };
        let mut points = Primitive::default();
        points.mesh.positions = vertices.read(streams, "POSITION", &[3])?.unwrap_or_default();
        vertices.deform(&mut points, stored, streams, pose)?;
        check_finite(&points.mesh.positions)?;
        Ok(Some(Lines { positions: points.mesh.positions, segments, material: self.material_of(stored)? }))
    }

    fn material_of(&self, stored: &document::Primitive) -> Result<Option<usize>> {
        if let Some(index) = stored.material {
            entry(&self.document.materials, index, "material")?;
        }
        Ok(stored.material)
    }

    fn stream(&self, streams: Streams, name: &str, widths: &[usize]) -> Result<Option<Elements<'_>>> {
        let elements = match streams.draco.and_then(|draco| draco.attributes.get(name)) {
            Some(decoded) => Some(decoded.clone().of_width(widths)),
            None => streams.accessors.get(name).map(|&accessor| self.accessor(accessor, widths)),
        };
        elements.transpose().with_context(|| name.to_owned())
    }

    fn assemble(&self, mode: u32, count: usize, index: impl Fn(usize) -> u32) -> Result<Vec<[u32; 3]>> {
        self.allowance.spend(if mode == TRIANGLES { count / 3 } else { count }, size_of::<[u32; 3]>())?;
        let steps = 0..count.saturating_sub(2);
        Ok(match mode {
            TRIANGLES => steps.step_by(3).map(|at| [at, at + 1, at + 2].map(&index)).collect(),
            STRIP => steps.map(|at| [at, at + 1 + at % 2, at + 2 - at % 2].map(&index)).collect(),
            FAN => steps.map(|at| [at + 1, at + 2, 0].map(&index)).collect(),
            _ => bail!("{mode} is not a primitive mode; export the file again"),
        })
    }
}

impl Vertices<'_> {
    fn read<const N: usize, T: From<[f32; N]>>(
        &self,
        streams: Streams,
        name: &str,
        widths: &[usize],
    ) -> Result<Option<Vec<T>>> {
        let Some(elements) = self.source.stream(streams, name, widths)? else { return Ok(None) };
        if self.kept.last().is_some_and(|&last| last >= elements.count) {
            bail!("{name} has only {} values, fewer than there are vertices; export the file again", elements.count);
        }
        self.source.allowance.spend(self.kept.len(), size_of::<T>())?;
        Ok(Some(self.kept.iter().map(|&vertex| elements.get(vertex).into()).collect()))
    }

    /// `NAME_0`, `NAME_1` and so on.
    fn read_sets<const N: usize, T: From<[f32; N]>>(
        &self,
        streams: Streams,
        name: &str,
        widths: &[usize],
    ) -> Result<Vec<Vec<T>>> {
        (0..).map_while(|set| self.read(streams, &format!("{name}_{set}"), widths).transpose()).collect()
    }

    fn deform(
        &self,
        primitive: &mut Primitive,
        stored: &document::Primitive,
        streams: Streams,
        pose: &Pose,
    ) -> Result<()> {
        for (target, &weight) in stored.targets.iter().zip(pose.weights).filter(|(_, weight)| **weight != 0.0) {
            self.morph(primitive, Streams { accessors: target, draco: None }, weight)?;
        }
        if !pose.joints.is_empty() {
            self.skin(primitive, streams, &pose.joints)?;
        }
        Ok(())
    }

    fn morph(&self, primitive: &mut Primitive, target: Streams, weight: f32) -> Result<()> {
        let offsets = |name| -> Result<_> {
            let offsets: Option<Vec<Vec3>> = self.read(target, name, &[3]).context("a morph target")?;
            Ok(offsets.into_iter().flatten().map(|offset| offset * weight))
        };
        primitive.mesh.positions.iter_mut().zip(offsets("POSITION")?).for_each(|(it, offset)| *it += offset);
        primitive.normals.iter_mut().flatten().zip(offsets("NORMAL")?).for_each(|(it, offset)| *it += offset);
        let tangents = primitive.tangents.iter_mut().flatten();
        tangents.zip(offsets("TANGENT")?).for_each(|(it, offset)| *it += offset.extend(0.0));
        Ok(())
    }

    fn skin(&self, primitive: &mut Primitive, streams: Streams, joints: &[DMat4]) -> Result<()> {
        let joint_sets: Vec<Vec<Vec4>> = self.read_sets(streams, "JOINTS", &[4])?;
        let weight_sets: Vec<Vec<Vec4>> = self.read_sets(streams, "WEIGHTS", &[4])?;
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
            let shares = influences(vertex).map(|(joint, weight)| joints[joint] * (weight / total));
            shares.reduce(|sum, share| sum + share).unwrap_or(joints[0])
        });
        Ok(())
    }
}
