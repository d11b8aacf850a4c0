//! Writes the district as a GLB, with a node for each building and a material for each page.

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_model::writer::{Glb, short_numbers};
use glam::{DQuat, DVec3, Mat3, Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use crate::atlas::Placement;
use crate::copies::Similarity;
use crate::draft::Draft;
use crate::maps::Map;
use crate::page::Page;
use crate::{District, Octahedral, TextureKind};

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
    let (mut glb, mut beside, mut homes) = (Glb::new("bake-impostor", false), Vec::new(), BTreeMap::new());
    for (number, page) in pages.iter().enumerate() {
        let material = material(&mut glb, district, page, &format!("{stem}_{number}"), &mut beside);
        glb.push("materials", material);
        homes.extend(page.plan.drafts.iter().zip(&page.results).map(|(&draft, result)| (draft, (number, result))));
    }
    let (mut nodes, mut meshes) = (Vec::new(), vec![Vec::<(DVec3, usize)>::new(); district.drafts.len()]);
    for entry in &district.census.entries {
        let (draft, (page, result)) = (&district.drafts[entry.draft], homes[&entry.draft]);
        // A copy shares its original's mesh if that leaves its pivot where it was.
        let pivot = entry.from_original.affine().inverse().transform_point3(entry.pivot);
        let shared =
            meshes[entry.draft].iter().find(|(other, _)| other.distance(pivot) < draft.diagonal_m() * 1e-4).copied();
        let mesh = shared.map_or_else(
            || {
                let placed =
                    Placed { draft, placements: &result.placements, page_size: pages[page].plan.size.as_vec2(), pivot };
                let mesh = placed.mesh(&mut glb, &entry.name, page);
                meshes[entry.draft].push((pivot, mesh));
                mesh
            },
            |(_, mesh)| mesh,
        );
        let mut node = json!({"name": entry.name, "mesh": mesh});
        let Similarity { scale, rotation, .. } = entry.from_original;
        for (key, value, is_needed) in [
            ("translation", json!(entry.pivot.to_array()), entry.pivot != DVec3::ZERO),
            ("rotation", json!(rotation.to_array()), rotation != DQuat::IDENTITY),
            ("scale", json!([scale, scale, scale]), scale != 1.0),
        ] {
            if is_needed {
                node[key] = value;
            }
        }
        nodes.push(glb.push("nodes", node));
    }
    glb.scene(&nodes, json!({}));
    let page_bytes = pages.iter().flat_map(|page| &page.maps.files).map(|(_, file)| file.len() as u64).sum();
    Ok(Files { glb: glb.finish()?, beside, page_bytes })
}

fn material(glb: &mut Glb, district: &District, page: &Page, name: &str, beside: &mut Vec<(String, Vec<u8>)>) -> Value {
    let [roughness, metalness] = page.maps.even_finish.unwrap_or([1.0; 2]);
    let mut material =
        json!({"name": name, "pbrMetallicRoughness": {"roughnessFactor": roughness, "metallicFactor": metalness}});
    if page.maps.has_holes {
        material["alphaMode"] = json!("MASK");
    }
    let mut extend = |glb: &mut Glb, extension: &str, value: Value| {
        glb.uses(extension, false);
        material["extensions"][extension] = value;
    };
    if page.plan.drafts.iter().all(|&draft| district.drafts[draft].is_unlit) {
        extend(glb, "KHR_materials_unlit", json!({}));
    }
    let (kind, strength) = (district.settings.texture, district.census.brightest_emission);
    let (is_inside, emits) =
        (matches!(kind, TextureKind::Png | TextureKind::Uastc), page.maps.files.iter().any(|it| it.0 == Map::Emissive));
    if is_inside && emits && strength > 1.0 {
        extend(glb, "KHR_materials_emissive_strength", json!({"emissiveStrength": strength}));
    } else if !is_inside && emits {
        material["extras"]["emissive_strength"] = json!(strength);
    }
    for (map, file) in &page.maps.files {
        let name = format!("{name}_{}", map.name());
        if !is_inside {
            let name = format!("{name}.{}", if kind == TextureKind::Astc { "ktx2" } else { "dds" });
            material["extras"]["pages"][map.name()] = json!(name);
            beside.push((name, file.clone()));
            continue;
        }
        let slot = json!({"index": texture(glb, &name, file.clone(), kind)});
        match map {
            Map::Colour => material["pbrMetallicRoughness"]["baseColorTexture"] = slot,
            Map::Normal => material["normalTexture"] = slot,
            Map::Orm => {
                material["occlusionTexture"] = slot.clone();
                material["pbrMetallicRoughness"]["metallicRoughnessTexture"] = slot;
            }
            Map::Emissive => (material["emissiveTexture"], material["emissiveFactor"]) = (slot, json!([1, 1, 1])),
            Map::Depth => material["extras"]["depthTexture"] = slot,
        }
    }
    material
}

fn texture(glb: &mut Glb, name: &str, file: Vec<u8>, kind: TextureKind) -> usize {
    const LINEAR: u32 = 9729;
    const TRILINEAR: u32 = 9987;
    const CLAMP: u32 = 33071;
    let sampler =
        glb.push("samplers", json!({"magFilter": LINEAR, "minFilter": TRILINEAR, "wrapS": CLAMP, "wrapT": CLAMP}));
    if kind == TextureKind::Png {
        let image = glb.image(name, "image/png", file);
        return glb.push("textures", json!({"sampler": sampler, "source": image}));
    }
    glb.uses("KHR_texture_basisu", true);
    let image = glb.image(name, "image/ktx2", file);
    glb.push("textures", json!({"sampler": sampler, "extensions": {"KHR_texture_basisu": {"source": image}}}))
}

impl Placed<'_> {
    fn position(&self, point: Vec3) -> Vec3 {
        (self.draft.to_world.transform_point3(point.as_dvec3()) - self.pivot).as_vec3()
    }

    fn uv(&self, chart: usize, point: Vec3) -> Vec2 {
        self.placements[chart].texel(self.draft.shape.charts[chart].shares(point)) / self.page_size
    }

    fn mesh(&self, glb: &mut Glb, name: &str, material: usize) -> usize {
        let (shape, mut vertices) = (&self.draft.shape, Vertices::default());
        match shape.octahedral {
            // Without the shader, an engine shows the card that faces +Z most nearly.
            Some(_) => {
                let facing = |chart: &usize| shape.charts[*chart].frame.z_axis.z;
                let front = (0..shape.charts.len()).max_by(|a, b| facing(a).total_cmp(&facing(b)));
                front.into_iter().for_each(|chart| self.add_chart(chart, &mut vertices));
            }
            None => (0..shape.charts.len()).for_each(|chart| self.add_chart(chart, &mut vertices)),
        }
        let attributes = json!({
            "POSITION": glb.positions(&vertices.positions),
            "NORMAL": glb.attribute("NORMAL", &vertices.normals),
            "TANGENT": glb.attribute("TANGENT", &vertices.tangents),
            "TEXCOORD_0": glb.attribute("TEXCOORD_0", &vertices.uvs),
        });
        let primitive =
            json!({"attributes": attributes, "indices": glb.indices(&vertices.triangles), "material": material});
        let mut mesh = json!({"name": name, "primitives": [primitive]});
        if let Some(grid) = shape.octahedral {
            mesh["extras"] = json!({"octahedral": self.shader_parameters(grid)});
        }
        glb.push("meshes", mesh)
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
            "radius": short_numbers(&[shape.radius * metres])[0],
            "pictures": (0..shape.charts.len()).map(picture).collect::<Value>(),
        })
    }
}
