//! Converts an OBJ scene's objects to indexed triangles and lines.

use anyhow::{Result, bail};
use bakehouse_files::text;
use glam::{DVec3, Vec2, Vec4};

use super::lexer::line_number;
use super::parser::{NO_INDEX, NOT_FINITE};
use super::scene::{Object, Part, Scene};
use crate::corners::{mesh_offset, weld_corners};
use crate::{Lines, ModelMesh, Primitive};

/// The UV of a corner that has none: OBJ's (0, 0), with V running down.
const DEFAULT_UV: Vec2 = Vec2::Y;

/// The attributes that some corner of an object has. All of its primitives get them.
#[derive(Clone, Copy)]
struct VertexFormat {
    has_uvs: bool,
    has_normals: bool,
    has_colours: bool,
}

impl Scene<'_> {
    /// Each object's local origin. It is taken from the object's first vertex, or from the file's if objects share or
    /// interleave their vertices, so that a shared vertex is rounded to f32 in the same way in each.
    pub fn mesh_offsets(&self) -> Vec<DVec3> {
        let index_range = |object: &Object| {
            let indices = &self.corner_positions[object.corners.clone()];
            Some([*indices.iter().min()?, *indices.iter().max()?])
        };
        let ranges: Vec<Option<[u32; 2]>> = self.objects.iter().map(index_range).collect();
        let are_disjoint = ranges.iter().flatten().is_sorted_by(|[_, max], [next_min, _]| max < next_min);
        let origin = |[min, _]: [u32; 2]| mesh_offset(self.positions[if are_disjoint { min as usize } else { 0 }]);
        ranges.into_iter().map(|range| range.map_or(DVec3::ZERO, origin)).collect()
    }

    /// An object's mesh, measured from `origin`. `source` is the text that was parsed.
    pub fn build_mesh(&self, object: &Object, origin: DVec3, source: &[u8]) -> Result<ModelMesh> {
        let format = self.vertex_format(object);
        let mut mesh = ModelMesh { name: text::decode(&object.name).into_owned(), ..ModelMesh::default() };
        for part in &object.parts {
            if !part.faces.is_empty() {
                self.check_positions(part, source)?;
                mesh.primitives.push(self.build_primitive(part, format, origin)?);
            }
            let position = |index: u32| Some((self.positions[index as usize] - origin).as_vec3());
            mesh.lines.extend(Lines::from_segments(part.segments.clone(), position, part.material));
        }
        Ok(mesh)
    }

    fn vertex_format(&self, object: &Object) -> VertexFormat {
        let attributes = &self.corner_attributes[object.corners.clone()];
        VertexFormat {
            has_uvs: !self.uvs.is_empty() && attributes.iter().any(|indices| indices.uv != NO_INDEX),
            has_normals: attributes.iter().any(|indices| indices.normal != NO_INDEX),
            has_colours: object.corners.clone().any(|corner| self.colour_at(corner).is_some()),
        }
    }

    /// A broken position is an error only if a face uses it.
    fn check_positions(&self, part: &Part, source: &[u8]) -> Result<()> {
        let mut corners = part.faces.iter().cloned().flatten();
        if let Some(&offset) = corners.find_map(|corner| self.not_finite.get(&self.corner_positions[corner])) {
            bail!("line {}: {NOT_FINITE}", line_number(source, offset));
        }
        Ok(())
    }

    fn build_primitive(&self, part: &Part, format: VertexFormat, origin: DVec3) -> Result<Primitive> {
        let welded = weld_corners(
            part.faces.iter().cloned(),
            |corner| self.corner_positions[corner],
            |a, b| self.normal_at(a) == self.normal_at(b) && self.uv_at(a) == self.uv_at(b),
        );
        let positions = welded.gather(|corner| (self.position_at(corner) - origin).as_vec3());
        let normals = format.has_normals.then(|| welded.gather(|corner| self.normal_at(corner).as_vec3()));
        let uvs = format.has_uvs.then(|| welded.gather(|corner| self.uv_at(corner)));
        let colours = format.has_colours.then(|| welded.gather(|corner| self.colour_at(corner).unwrap_or(Vec4::ONE)));

        let mut primitive = Primitive {
            mesh: welded.polygons.into_mesh(positions)?,
            normals,
            tangents: None,
            uv_sets: Vec::from_iter(uvs),
            colour_sets: Vec::from_iter(colours),
            colours_are_srgb: true,
            material: part.material.unwrap_or(self.material_names.len()),
        };
        primitive.sanitize_attributes();
        Ok(primitive)
    }

    fn position_at(&self, corner: usize) -> DVec3 {
        self.positions[self.corner_positions[corner] as usize]
    }

    fn normal_at(&self, corner: usize) -> DVec3 {
        self.normals.get(self.corner_attributes[corner].normal as usize).copied().unwrap_or_default()
    }

    fn uv_at(&self, corner: usize) -> Vec2 {
        self.uvs.get(self.corner_attributes[corner].uv as usize).copied().unwrap_or(DEFAULT_UV)
    }

    fn colour_at(&self, corner: usize) -> Option<Vec4> {
        *self.colours.get(self.corner_positions[corner] as usize)?
    }
}
