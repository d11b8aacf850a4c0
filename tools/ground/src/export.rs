//! The ground as a GLB, and its puddles as JSON.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::Result;
use bakehouse_city::in_world;
use bakehouse_geometry::Wrap;
use bakehouse_model::writer::{
    Glb, GlbFile, ImageFormat, ImageId, Import, Indices, MaterialId, Mesh, Node, Primitive, Transform,
};
use bakehouse_model::{Material, Reflectance};
use glam::Vec3;
use serde_json::{Value, json};

use crate::BakedGround;
use crate::batch::{Kind, Look};
use crate::puddles::Puddle;
use crate::style::{Pattern, Styles, Texture};
use crate::tiling::Tile;

/// Adds each material and image once, when it is first needed.
struct Materials<'a> {
    styles: &'a Styles,
    imports: Vec<Import<'a>>,
    added: BTreeMap<Look, MaterialId>,
    images: BTreeMap<usize, ImageId>,
    patterns: BTreeMap<Pattern, (ImageId, f32)>,
}

impl Materials<'_> {
    fn get(&mut self, glb: &mut Glb, look: Look) -> Result<MaterialId> {
        if let Some(&known) = self.added.get(&look) {
            return Ok(known);
        }
        let own = &self.styles.materials[look.material];
        let plain = |colour: Vec3, image: Option<ImageId>| Material {
            base_colour: colour.min(Vec3::ONE).extend(1.0),
            base_colour_texture: image.map(|image| image.slot(Wrap::Repeat)),
            reflectance: Reflectance::untextured(0.0, own.roughness),
            ..Material::default()
        };
        let material = match &own.texture {
            Texture::None => plain(own.colour, None),
            Texture::Pattern(pattern) => {
                let (image, mean) = match self.patterns.entry(*pattern) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(entry) => {
                        let (file, mean) = pattern.png()?;
                        *entry.insert((glb.image(&format!("{pattern:?}").to_lowercase(), ImageFormat::Png, file), mean))
                    }
                };
                plain(own.colour / mean, Some(image))
            }
            Texture::Image(file, _) => {
                let format = if file.starts_with(b"\x89PNG") { ImageFormat::Png } else { ImageFormat::Jpeg };
                plain(
                    own.colour,
                    Some(
                        *self.images.entry(look.material).or_insert_with(|| glb.image(&own.name, format, file.clone())),
                    ),
                )
            }
            Texture::Model { model, material } => self.imports[*model].material(glb, *material)?,
        };
        let usual_surface = match look.kind {
            Kind::Road | Kind::Junction => "asphalt",
            Kind::Sidewalk | Kind::Curb | Kind::Block => "concrete",
            Kind::Marking => "paint",
        };
        let mut extras = material.extras.as_object().cloned().unwrap_or_default();
        extras.extend([
            ("kind".into(), json!(look.kind)),
            ("surface".into(), own.surface.as_deref().unwrap_or(usual_surface).into()),
        ]);
        let name = format!("{}_{}", extras["kind"].as_str().unwrap_or_default(), own.name);
        let id = glb.material(&Material { name, extras: extras.into(), ..material });
        self.added.insert(look, id);
        Ok(id)
    }
}

impl BakedGround<'_> {
    /// The puddles, for ripples and sound.
    pub fn puddles_json(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(&json!({"credit": self.layout.credit, "puddles": self.puddles}))? + "\n")
    }

    /// A node for each tile. The meshes are freed as they are stored.
    pub fn into_glb(self) -> Result<GlbFile> {
        let mut glb = Glb::new("bake-ground");
        let imports = self
            .styles
            .models
            .iter()
            .map(|source| Import::new(&source.model, |image| Ok(Cow::Borrowed(&source.images[&image][..]))));
        let mut materials = Materials {
            styles: self.styles,
            imports: imports.collect(),
            added: BTreeMap::new(),
            images: BTreeMap::new(),
            patterns: BTreeMap::new(),
        };
        let mut puddles = BTreeMap::<Tile, Vec<&Puddle>>::new();
        self.puddles
            .iter()
            .for_each(|puddle| puddles.entry(self.tiling.tile_at(puddle.centre)).or_default().push(puddle));

        let mut roots = Vec::new();
        for (tile, batches) in self.tiles {
            let transform = Transform::at(in_world(batches.origin, 0.0));
            let mut primitives = Vec::new();
            for (look, batch) in batches.into_batches() {
                primitives.push(Primitive {
                    positions: batch.positions,
                    normals: batch.normals,
                    uv_sets: vec![batch.uvs],
                    colour_sets: Vec::from_iter(Some(batch.colours).filter(|colours| !colours.is_empty())),
                    indices: Indices::Triangles(batch.triangles),
                    material: Some(materials.get(&mut glb, look)?),
                    ..Primitive::default()
                });
            }
            // Named by X and Z, as the world counts them.
            let name = format!("ground_{}_{}", tile[0], -tile[1] - 1);
            let mut extras = json!({"id": name});
            if let Some(puddles) = puddles.get(&tile) {
                extras["puddles"] = json!(puddles);
            }
            let mesh = glb.mesh(Mesh { name: name.clone(), primitives, extras: Value::Null });
            roots.extend(mesh.is_some().then(|| glb.node(Node { mesh, transform, extras, ..Node::named(name) })));
        }
        glb.finish_with_credit(roots, self.layout.credit.as_deref())
    }
}
