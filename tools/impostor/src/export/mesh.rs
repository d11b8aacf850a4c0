//! The glTF mesh of an impostor.

use std::collections::BTreeMap;

use bakehouse_geometry::rays::Tracer;
use bakehouse_model::writer::{Indices, Mesh, Primitive, short_numbers, widen};
use glam::{DVec3, Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use super::material::PageMaterials;
use crate::charted_mesh::ChartedMesh;
use crate::charts::ChartTransform;
use crate::octahedral::{OctahedralGrid, card_corners};
use crate::prototype::Prototype;

/// The two sides of a sheet are each moved this far outward, in diagonals. Where they coincide, a ray tracer or a
/// double-sided shadow pass may take the wrong one.
const SHEET_LIFT: f32 = 1.5e-4;

/// Converts one level of a prototype to metres and to the UVs of its page.
pub struct MeshBuilder<'a> {
    pub prototype: &'a Prototype,
    pub geometry: &'a ChartedMesh,
    pub chart_transforms: &'a [ChartTransform],
    /// In texels.
    pub page_size: Vec2,
    /// The point in the original's world space that vertices are measured from.
    pub pivot: DVec3,
}

#[derive(Default)]
struct MeshBuffers {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    tangents: Vec<Vec4>,
    uvs: Vec<Vec2>,
    triangles: Vec<[u32; 3]>,
}

impl MeshBuilder<'_> {
    pub fn build(&self, name: &str, materials: PageMaterials) -> Mesh {
        let mut buffers = [MeshBuffers::default(), MeshBuffers::default()];
        let tracer = Tracer::new(&self.geometry.mesh);
        for chart in self.exported_charts() {
            self.add_chart(
                chart,
                &tracer,
                &mut buffers[usize::from(self.geometry.charts[chart].kind.is_double_sided())],
            );
        }
        let primitive = |(MeshBuffers { positions, normals, tangents, uvs, triangles }, material)| Primitive {
            positions,
            normals,
            tangents,
            uv_sets: vec![uvs],
            indices: Indices::Triangles(triangles),
            material,
            ..Primitive::default()
        };
        let primitives =
            buffers.into_iter().zip([materials.single_sided, materials.double_sided]).map(primitive).collect();
        let extras = self.geometry.octahedral.map(|grid| json!({"octahedral": self.shader_parameters(grid)}));
        Mesh { name: name.to_owned(), primitives, extras: extras.unwrap_or_default() }
    }

    /// All charts of a proxy. Of an octahedral impostor, only the card that faces +Z most nearly, which an engine
    /// shows without the shader.
    fn exported_charts(&self) -> Vec<usize> {
        let geometry = self.geometry;
        let charts = 0..geometry.charts.len();
        if geometry.octahedral.is_none() {
            return charts.collect();
        }
        let normal_z = |chart: usize| geometry.charts[chart].frame.z_axis.z;
        charts.max_by(|&a, &b| normal_z(a).total_cmp(&normal_z(b))).into_iter().collect()
    }

    /// Adds a chart with vertices of its own, which all have its normal and tangent.
    fn add_chart(&self, index: usize, tracer: &Tracer, buffers: &mut MeshBuffers) {
        let mesh = &self.geometry.mesh;
        let chart = &self.geometry.charts[index];
        let rotation = (self.prototype.to_world.matrix3 / self.prototype.diagonal_m).as_mat3();
        let frame = rotation * self.chart_transforms[index].tangent_frame(chart);
        let is_backed = |&triangle: &usize| {
            let centre = mesh.centroid(triangle);
            let faces_away = |other: u32| mesh.area_normal(other as usize).dot(chart.frame.z_axis) < 0.0;
            tracer.closest_where(centre, SHEET_LIFT, faces_away).is_some()
        };
        let is_sheet = !chart.kind.is_card() && chart.triangles.iter().any(is_backed);
        let lift = if is_sheet { chart.frame.z_axis * SHEET_LIFT } else { Vec3::ZERO };

        let mut remap = BTreeMap::new();
        for &triangle in &chart.triangles {
            let corners = mesh.triangles[triangle].map(|vertex| {
                *remap.entry(vertex).or_insert_with(|| {
                    let point = mesh.positions[vertex as usize];
                    buffers.positions.push(self.local_position(point + lift));
                    buffers.normals.push(frame.z_axis.normalize());
                    buffers.tangents.push(frame.x_axis.normalize().extend(1.0));
                    buffers.uvs.push(self.page_uv(index, point));
                    buffers.positions.len() as u32 - 1
                })
            });
            buffers.triangles.push(corners);
        }
    }

    /// A point of the normalised space, in metres from the pivot.
    fn local_position(&self, point: Vec3) -> Vec3 {
        (self.prototype.to_world.transform_point3(point.as_dvec3()) - self.pivot).as_vec3()
    }

    fn page_uv(&self, chart: usize, point: Vec3) -> Vec2 {
        self.chart_transforms[chart].uv_to_texel(self.geometry.charts[chart].uv(point)) / self.page_size
    }

    /// The extras that `shaders/octahedral.js` reads.
    fn shader_parameters(&self, grid: OctahedralGrid) -> Value {
        let geometry = self.geometry;
        let centre = geometry.source_bounds.centre();
        let diagonal_m = self.prototype.diagonal_m as f32;
        let frame_rectangles = |frame: usize| {
            let to_card = geometry.charts[frame].frame.transpose();
            let corners = card_corners(&geometry.mesh, frame);
            let on_page = corners.map(|corner| self.page_uv(frame, corner));
            let on_card = corners.map(|corner| (to_card * (corner - centre)).truncate() * diagonal_m);
            short_numbers(bytemuck::cast_slice(&[on_page, on_card]))
        };
        json!({
            "dome": grid.dome,
            "frames": grid.frames_per_side,
            "center": short_numbers(&self.local_position(centre).to_array()),
            "half_size": short_numbers(&(geometry.source_bounds.size() * 0.5 * diagonal_m).to_array()),
            "radius": widen(geometry.source_radius * diagonal_m),
            "pictures": (0..geometry.charts.len()).map(frame_rectangles).collect::<Value>(),
        })
    }
}
