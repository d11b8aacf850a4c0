//! Writes the district as a GLB, with a node for each building and a material for each page.

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_geometry::Wrap;
use bakehouse_model::writer::{
    Filter, Glb, ImageFormat, Indices, MaterialId, Mesh, MeshId, Node, Primitive, Sampler, Transform, short_numbers,
    widen,
};
use bakehouse_model::{AlphaMode, Material, Reflectance};
use glam::{DVec3, Mat3, Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use crate::atlas::Placement;
use crate::copies::Similarity;
use crate::draft::Draft;
use crate::maps::Map;
use crate::page::Page;
use crate::{District, Octahedral, TextureKind};

/// A copy shares a mesh whose pivot is this near to its own, in diagonals.
const MAX_PIVOT_SHIFT: f64 = 1e-4;
const ALPHA_CUTOFF: f32 = 0.5;

/// What goes to disk.
pub struct Files {
    /// The district.
    pub glb: Vec<u8>,
    /// The names and bytes of the pages that are not in it.
    pub beside: Vec<(String, Vec<u8>)>,
    /// Of all pages, wherever they are.
    pub(crate) page_bytes: u64,
}

impl Files {
    pub(crate) fn bytes(&self) -> u64 {
        (self.glb.len() + self.beside.iter().map(|(_, bytes)| bytes.len()).sum::<usize>()) as u64
    }
}

/// A draft on its page, measured from a point of its world.
struct Placed<'a> {
    draft: &'a Draft,
    placements: &'a [Placement],
    page_size: Vec2,
    pivot: DVec3,
}

#[derive(Default)]
struct Vertices {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    tangents: Vec<Vec4>,
    uvs: Vec<Vec2>,
    triangles: Vec<[u32; 3]>,
}

pub fn files(district: &District, pages: &[Page], stem: &str) -> Result<Files> {
    let mut glb = Glb::new("bake-impostor");
    let mut beside = Vec::new();
    let mut page_of_draft = BTreeMap::new();
    for (number, page) in pages.iter().enumerate() {
        let material = material(&mut glb, district, page, &format!("{stem}_{number}"), &mut beside);
        let painted = page.plan.drafts.iter().zip(&page.results);
        page_of_draft.extend(painted.map(|(&draft, result)| (draft, (page, material, result))));
    }

    let mut nodes = Vec::new();
    let mut meshes_of_draft = vec![Vec::<(DVec3, Option<MeshId>)>::new(); district.drafts.len()];
    for entry in &district.census.entries {
        let draft = &district.drafts[entry.draft];
        let (page, material, result) = page_of_draft[&entry.draft];
        let pivot = entry.from_original.affine().inverse().transform_point3(entry.pivot);
        let meshes = &mut meshes_of_draft[entry.draft];
        let shared = meshes.iter().find(|(other, _)| other.distance(pivot) < draft.diagonal_m() * MAX_PIVOT_SHIFT);
        let mesh = shared.map(|&(_, mesh)| mesh).unwrap_or_else(|| {
            let placed = Placed { draft, placements: &result.placements, page_size: page.plan.size.as_vec2(), pivot };
            let mesh = glb.mesh(placed.mesh(&entry.name, material));
            meshes.push((pivot, mesh));
            mesh
        });
        let Similarity { scale, rotation, .. } = entry.from_original;
        let transform = Transform { translation: entry.pivot, rotation, scale: DVec3::splat(scale) };
        nodes.push(glb.node(Node { mesh, transform, ..Node::named(&entry.name) }));
    }
    let page_bytes = pages.iter().flat_map(|page| &page.maps.files).map(|(_, file)| file.len() as u64).sum();
    Ok(Files { glb: glb.finish(nodes, Value::Null)?, beside, page_bytes })
}

/// Adds a page's material. Its maps go into the GLB if glTF can hold them, and else `beside` it.
fn material(
    glb: &mut Glb,
    district: &District,
    page: &Page,
    name: &str,
    beside: &mut Vec<(String, Vec<u8>)>,
) -> MaterialId {
    let [roughness, metallic] = page.maps.even_finish.unwrap_or([1.0; 2]);
    let mut material = Material {
        name: name.to_owned(),
        reflectance: Reflectance::untextured(metallic, roughness),
        alpha_mode: if page.maps.has_holes { AlphaMode::Mask { cutoff: ALPHA_CUTOFF } } else { AlphaMode::Opaque },
        unlit: page.plan.drafts.iter().all(|&draft| district.drafts[draft].is_unlit),
        ..Material::default()
    };
    let emissive_strength = district.census.brightest_emission;
    for (map, file) in &page.maps.files {
        let name = format!("{name}_{}", map.name());
        let format = match district.settings.texture {
            TextureKind::Png => ImageFormat::Png,
            TextureKind::Uastc => ImageFormat::Ktx2,
            kind @ (TextureKind::Bc7 | TextureKind::Bc1 | TextureKind::Astc) => {
                let name = format!("{name}.{}", if kind == TextureKind::Astc { "ktx2" } else { "dds" });
                material.extras["pages"][map.name()] = json!(name);
                if *map == Map::Emissive {
                    material.extras["emissive_strength"] = json!(widen(emissive_strength));
                }
                beside.push((name, file.clone()));
                continue;
            }
        };
        let image = glb.image(&name, format, file.clone());
        let slot = Some(image.slot(Wrap::Clamp));
        match map {
            Map::Colour => material.base_colour_texture = slot,
            Map::Normal => material.normal_texture = slot,
            Map::Orm => {
                material.occlusion_texture = slot;
                material.reflectance = Reflectance::MetallicRoughness {
                    metallic,
                    metallic_texture: slot,
                    roughness,
                    roughness_texture: slot,
                };
            }
            Map::Emissive => {
                material.emissive_texture = slot;
                material.emissive = Vec3::splat(emissive_strength.max(1.0));
            }
            Map::Depth => {
                let texture = glb.texture(image, Sampler { filter: Filter::Trilinear, wrap: [Wrap::Clamp; 2] });
                material.extras["depthTexture"] = json!({"index": texture});
            }
        }
    }
    glb.material(&material)
}

impl Placed<'_> {
    fn position(&self, point: Vec3) -> Vec3 {
        (self.draft.to_world.transform_point3(point.as_dvec3()) - self.pivot).as_vec3()
    }

    fn uv(&self, chart: usize, point: Vec3) -> Vec2 {
        self.placements[chart].texel(self.draft.shape.charts[chart].shares(point)) / self.page_size
    }

    fn mesh(&self, name: &str, material: MaterialId) -> Mesh {
        let shape = &self.draft.shape;
        let mut vertices = Vertices::default();
        match shape.octahedral {
            // Without the shader, an engine shows the card that faces +Z most nearly.
            Some(_) => {
                let facing = |chart: &usize| shape.charts[*chart].frame.z_axis.z;
                let front = (0..shape.charts.len()).max_by(|a, b| facing(a).total_cmp(&facing(b)));
                front.into_iter().for_each(|chart| self.add_chart(chart, &mut vertices));
            }
            None => (0..shape.charts.len()).for_each(|chart| self.add_chart(chart, &mut vertices)),
        }
        let Vertices { positions, normals, tangents, uvs, triangles } = vertices;
        let primitive = Primitive {
            positions,
            normals,
            tangents,
            uv_sets: vec![uvs],
            indices: Indices::Triangles(triangles),
            material: Some(material),
            ..Primitive::default()
        };
        let extras = shape.octahedral.map(|grid| json!({"octahedral": self.shader_parameters(grid)}));
        Mesh { extras: extras.unwrap_or_default(), ..Mesh::new(name, primitive) }
    }

    fn add_chart(&self, number: usize, vertices: &mut Vertices) {
        let (mesh, chart) = (&self.draft.shape.mesh, &self.draft.shape.charts[number]);
        let turn: Mat3 = (self.draft.to_world.matrix3 / self.draft.diagonal_m()).as_mat3();
        let (frame, mut numbers) = (turn * self.placements[number].frame(chart), BTreeMap::new());
        for &triangle in &chart.triangles {
            let corners = mesh.triangles[triangle].map(|vertex| {
                *numbers.entry(vertex).or_insert_with(|| {
                    let point = mesh.positions[vertex as usize];
                    vertices.positions.push(self.position(point));
                    vertices.normals.push(frame.z_axis.normalize());
                    vertices.tangents.push(frame.x_axis.normalize().extend(1.0));
                    vertices.uvs.push(self.uv(number, point));
                    vertices.positions.len() as u32 - 1
                })
            });
            vertices.triangles.push(corners);
        }
    }

    fn shader_parameters(&self, grid: Octahedral) -> Value {
        let (shape, metres) = (&self.draft.shape, self.draft.diagonal_m() as f32);
        let picture = |number: usize| {
            let corners = [0, 3].map(|corner| shape.mesh.positions[number * 4 + corner]);
            let on_card = corners
                .map(|it| (shape.charts[number].frame.transpose() * (it - shape.bounds.centre())).truncate() * metres);
            short_numbers(bytemuck::cast_slice(&[corners.map(|corner| self.uv(number, corner)), on_card]))
        };
        json!({
            "dome": grid.dome,
            "frames": grid.frames,
            "center": short_numbers(&self.position(shape.bounds.centre()).to_array()),
            "half_size": short_numbers(&(shape.bounds.size() * 0.5 * metres).to_array()),
            "radius": widen(shape.radius * metres),
            "pictures": (0..shape.charts.len()).map(picture).collect::<Value>(),
        })
    }
}
