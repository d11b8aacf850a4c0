//! Triangles that rays can hit, each with the material that it is drawn with.

mod shading;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::{Hit, Ray, Tracer};
use bakehouse_model::{AlphaMode, Instance, Material, Model, Primitive};
use bakehouse_texture::{Sampler, SamplerCache, TextureKind};
use glam::{DMat3, DVec3, Mat3, Quat};

pub use self::shading::Surface;

/// Gathers the triangles of a [`Scene`].
pub struct SceneBuilder {
    /// What was added so far. Its positions may be moved and scaled evenly; turn them with [`Self::rotate`].
    pub mesh: Mesh,
    origin: DVec3,
    models: Vec<Arc<Model>>,
    draws: Vec<Draw>,
    draw_of_triangle: Vec<u32>,
}

/// Some models' triangles, ready for rays.
pub struct Scene {
    /// What [`Hit::triangle`] counts in.
    pub mesh: Mesh,
    /// Takes every triangle for solid, from both sides.
    pub tracer: Tracer,
    /// A blended material with at least this factor of opacity is cut out only by its textures and colours. One at first.
    pub min_glass_opacity: f32,
    models: Vec<Arc<Model>>,
    draws: Vec<Draw>,
    draw_of_triangle: Vec<u32>,
    /// By model, then by image, then by kind.
    samplers: Vec<Vec<[Option<Arc<Sampler>>; TextureKind::COUNT]>>,
}

/// One instance of one primitive.
struct Draw {
    model: usize,
    mesh: usize,
    primitive: usize,
    first_triangle: u32,
    is_mirrored: bool,
    /// Copied from the material, since every ray asks.
    is_double_sided: bool,
    ignores_alpha: bool,
    tangent_matrix: Mat3,
    normal_matrix: Mat3,
}

impl SceneBuilder {
    /// An empty scene, whose positions are measured from `origin`.
    pub fn new(origin: DVec3) -> Self {
        Self { mesh: Mesh::default(), origin, models: Vec::new(), draws: Vec::new(), draw_of_triangle: Vec::new() }
    }

    /// Adds what some of a model's instances draw with the materials that `keep` agrees to.
    pub fn add(&mut self, model: &Arc<Model>, instances: &[Instance], keep: impl Fn(&Material) -> bool) {
        for instance in instances {
            let linear = DMat3::from_mat4(instance.transform);
            let is_mirrored = linear.determinant() < 0.0;
            // Only directions pass through it, and the source's scale might overflow single precision.
            let largest = linear.to_cols_array().into_iter().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
            let tangent_matrix = (linear / largest).as_mat3();
            for (index, primitive) in model.meshes[instance.mesh].primitives.iter().enumerate() {
                let material = &model.materials[primitive.material];
                if !keep(material) {
                    continue;
                }
                self.draws.push(Draw {
                    model: self.models.len(),
                    mesh: instance.mesh,
                    primitive: index,
                    first_triangle: self.mesh.triangles.len() as u32,
                    is_mirrored,
                    is_double_sided: material.double_sided,
                    ignores_alpha: material.alpha_mode == AlphaMode::Opaque,
                    tangent_matrix,
                    normal_matrix: normal_matrix(tangent_matrix, is_mirrored),
                });
                self.mesh.append(&instance.to_world_mesh(primitive, self.origin));
                self.draw_of_triangle.resize(self.mesh.triangles.len(), self.draws.len() as u32 - 1);
            }
        }
        self.models.push(model.clone());
    }

    /// Turns everything about the origin.
    pub fn rotate(&mut self, rotation: Quat) {
        self.mesh.positions.iter_mut().for_each(|position| *position = rotation * *position);
        for draw in &mut self.draws {
            draw.tangent_matrix = Mat3::from_quat(rotation) * draw.tangent_matrix;
            draw.normal_matrix = normal_matrix(draw.tangent_matrix, draw.is_mirrored);
        }
    }

    /// Builds the ray tree. Every texture counts as white until [`Scene::load_textures`].
    pub fn build(self) -> Scene {
        let Self { mesh, models, draws, draw_of_triangle, .. } = self;
        let samplers = models.iter().map(|model| vec![Default::default(); model.images.len()]).collect();
        Scene { tracer: Tracer::new(&mesh), min_glass_opacity: 1.0, mesh, models, draws, draw_of_triangle, samplers }
    }
}

/// The cofactors, which unlike the inverse transpose exist when a scale is zero.
fn normal_matrix(Mat3 { x_axis: x, y_axis: y, z_axis: z }: Mat3, is_mirrored: bool) -> Mat3 {
    Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * if is_mirrored { -1.0 } else { 1.0 }
}

impl Scene {
    /// Decodes the images of its materials, and refuses those that were not read in full.
    ///
    /// `read_image` gives an image's file, as [`Model::image_bytes`] does.
    pub fn load_textures(
        &mut self,
        cache: &SamplerCache,
        read_image: impl Fn(&Model, usize) -> Result<Cow<'_, [u8]>>,
    ) -> Result<()> {
        let mut users = BTreeMap::new();
        for draw in &self.draws {
            let (primitive, material) = self.primitive(draw);
            self.models[draw.model].check_material(primitive.material)?;
            users
                .extend(shading::images(material).map(|(image, kind)| ((draw.model, image, kind), primitive.material)));
        }
        for ((index, image, kind), material) in users {
            let model = &self.models[index];
            let place = || format!("{}: {}", model.describe_material(material), model.describe_image(image));
            let sampler = cache.get(&read_image(model, image)?, kind).with_context(place)?;
            self.samplers[index][image][kind as usize] = Some(sampler);
        }
        Ok(())
    }

    /// The material of a triangle, such as that of a hit.
    pub fn material(&self, triangle: u32) -> &Material {
        self.primitive(self.draw(triangle)).1
    }

    /// The material of each primitive that is drawn, with repeats.
    pub fn materials(&self) -> impl Iterator<Item = &Material> {
        self.draws.iter().map(|draw| self.primitive(draw).1)
    }

    /// The first hit that an engine would draw: rays pass through cut-outs, and the backs of single-sided faces.
    #[inline]
    pub fn nearest_visible(&self, ray: &Ray) -> Option<Hit> {
        self.tracer.nearest_where(ray, |hit| self.is_drawn(hit))
    }

    /// Whether an engine would draw a hit: it is not cut out, and not the back of a single-sided face.
    #[inline]
    pub fn is_drawn(&self, hit: &Hit) -> bool {
        (hit.front || self.draw(hit.triangle).is_double_sided) && self.is_solid(hit)
    }

    /// Whether a hit is not cut out, whichever way it faces.
    #[inline]
    pub fn is_solid(&self, hit: &Hit) -> bool {
        self.draw(hit.triangle).ignores_alpha || self.passes_alpha_test(hit)
    }

    #[inline]
    fn draw(&self, triangle: u32) -> &Draw {
        &self.draws[self.draw_of_triangle[triangle as usize] as usize]
    }

    #[inline]
    fn primitive(&self, draw: &Draw) -> (&Primitive, &Material) {
        let model = &self.models[draw.model];
        let primitive = &model.meshes[draw.mesh].primitives[draw.primitive];
        (primitive, &model.materials[primitive.material])
    }
}
