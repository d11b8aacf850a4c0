//! Triangles that rays can hit, each with the material that it is drawn with.

mod shading;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use bakehouse_files::Inputs;
use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::{Hit, Ray, Tracer};
use bakehouse_model::{AlphaMode, Instance, Material, Model, Primitive};
use bakehouse_texture::{Sampler, SamplerCache, TextureKind};
use glam::{DMat3, DVec3, Mat3, Quat, Vec3};

pub use self::shading::{Matte, Surface};
use crate::NodeKey;

/// A ray starts this far off a surface, plus this share of the coordinates, whose rounding grows with them.
const MIN_RAY_OFFSET_M: f32 = 2e-4;
const RELATIVE_RAY_OFFSET: f32 = 1e-6;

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
    /// It saves every ray of such a scene from looking up materials.
    is_all_opaque: bool,
    /// By model, then by image, then by kind.
    samplers: Vec<Vec<[Option<Arc<Sampler>>; TextureKind::COUNT]>>,
}

/// One instance of one primitive, as it lies in a scene.
#[derive(Clone)]
pub struct Drawn<'a> {
    /// Its node. Models are numbered as they were added.
    pub key: NodeKey,
    /// Its triangles in [`Scene::mesh`].
    pub triangles: Range<u32>,
    /// In the model's own space.
    pub primitive: &'a Primitive,
    /// That of the primitive.
    pub material: &'a Material,
}

/// One instance of one primitive.
struct Draw {
    model: usize,
    node: usize,
    mesh: usize,
    primitive: usize,
    first_triangle: u32,
    is_mirrored: bool,
    /// Copied from the material, since every ray asks.
    is_double_sided: bool,
    ignores_alpha: bool,
    is_opaque: bool,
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
        let origin = self.origin;
        self.add_with(model, instances, keep, |instance, primitive| instance.to_world_mesh(primitive, origin));
    }

    /// The same, with one vertex for each place. A kit's pieces have several, which in a city is a sixth of the memory.
    pub fn add_welded(&mut self, model: &Arc<Model>, instances: &[Instance], keep: impl Fn(&Material) -> bool) {
        let origin = self.origin;
        let mut welded: BTreeMap<*const Primitive, Primitive> = BTreeMap::new();
        self.add_with(model, instances, keep, |instance, primitive| {
            let shape = welded
                .entry(primitive)
                .or_insert_with(|| Primitive { mesh: primitive.mesh.welded(), ..Primitive::default() });
            instance.to_world_mesh(shape, origin)
        });
    }

    fn add_with(
        &mut self,
        model: &Arc<Model>,
        instances: &[Instance],
        keep: impl Fn(&Material) -> bool,
        mut place: impl FnMut(&Instance, &Primitive) -> Mesh,
    ) {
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
                    node: instance.node,
                    mesh: instance.mesh,
                    primitive: index,
                    first_triangle: self.mesh.triangles.len() as u32,
                    is_mirrored,
                    is_double_sided: material.double_sided,
                    ignores_alpha: material.alpha_mode == AlphaMode::Opaque,
                    is_opaque: material.is_opaque(),
                    tangent_matrix,
                    normal_matrix: normal_matrix(tangent_matrix, is_mirrored),
                });
                self.mesh.append(&place(instance, primitive));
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
        let is_all_opaque = draws.iter().all(|draw| draw.is_opaque);
        Scene {
            tracer: Tracer::new(&mesh),
            is_all_opaque,
            min_glass_opacity: 1.0,
            mesh,
            models,
            draws,
            draw_of_triangle,
            samplers,
        }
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
        self.load_images(cache, read_image, shading::images)
    }

    /// The same for only the images that [`Self::matte`] reads.
    pub fn load_matte_textures(&mut self, inputs: &Inputs) -> Result<()> {
        self.load_images(
            &SamplerCache::default(),
            |model, image| model.image_bytes(image, inputs),
            shading::matte_images,
        )
    }

    fn load_images<Images: Iterator<Item = (usize, TextureKind)>>(
        &mut self,
        cache: &SamplerCache,
        read_image: impl Fn(&Model, usize) -> Result<Cow<'_, [u8]>>,
        images: impl Fn(&Material) -> Images,
    ) -> Result<()> {
        let mut users = BTreeMap::new();
        for draw in &self.draws {
            let (primitive, material) = self.primitive(draw);
            self.models[draw.model].check_material(primitive.material)?;
            users.extend(images(material).map(|(image, kind)| ((draw.model, image, kind), primitive.material)));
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

    /// Each instance of each primitive, in the order of their triangles.
    pub fn drawn(&self) -> impl ExactSizeIterator<Item = Drawn<'_>> {
        (0..self.draws.len()).map(|index| self.drawn_at(index))
    }

    /// One of [`Self::drawn`].
    #[inline]
    pub fn drawn_at(&self, index: usize) -> Drawn<'_> {
        let draw @ &Draw { model, node, first_triangle, .. } = &self.draws[index];
        let (primitive, material) = self.primitive(draw);
        let triangles = first_triangle..first_triangle + primitive.mesh.triangles.len() as u32;
        Drawn { key: NodeKey { model, node }, triangles, primitive, material }
    }

    /// Which of [`Self::drawn`] a triangle belongs to.
    #[inline]
    pub fn drawn_index(&self, triangle: u32) -> usize {
        self.draw_of_triangle[triangle as usize] as usize
    }

    /// The indices of a triangle's corners in its primitive's vertex attributes.
    #[inline]
    pub fn vertices(&self, triangle: u32) -> [u32; 3] {
        let draw = self.draw(triangle);
        let [a, b, c] = self.primitive(draw).0.mesh.triangles[(triangle - draw.first_triangle) as usize];
        if draw.is_mirrored { [a, c, b] } else { [a, b, c] }
    }

    /// Whether a triangle's material stops all light.
    #[inline]
    pub fn is_opaque(&self, triangle: u32) -> bool {
        self.is_all_opaque || self.draw(triangle).is_opaque
    }

    /// Whether a triangle may have air on both sides, so that its back does not mark the inside of a solid.
    #[inline]
    pub fn is_sheet(&self, triangle: u32) -> bool {
        let draw = self.draw(triangle);
        draw.is_double_sided || !draw.is_opaque
    }

    /// A triangle's unit normal, or zero if it has no area.
    #[inline]
    pub fn normal(&self, triangle: u32) -> Vec3 {
        self.mesh.area_normal(triangle as usize).normalize_or_zero()
    }

    /// The point of a triangle that has these barycentric coordinates.
    #[inline]
    pub fn point(&self, triangle: u32, weights: Vec3) -> Vec3 {
        let [a, b, c] = self.mesh.corners(triangle as usize);
        a + (b - a) * weights.y + (c - a) * weights.z
    }

    /// Where a ray that leaves a hit starts, just clear of the surface, and the unit normal on the side that was hit.
    #[inline]
    pub fn leave(&self, hit: &Hit, incoming: Vec3) -> (Vec3, Vec3) {
        let corners @ [a, b, c] = self.mesh.corners(hit.triangle as usize);
        let face = (b - a).cross(c - a);
        let normal = if hit.front { face } else { -face }.normalize_or(-incoming);
        let extent = corners.into_iter().map(Vec3::abs).fold(Vec3::ZERO, Vec3::max);
        let point = a + (b - a) * hit.barycentrics.y + (c - a) * hit.barycentrics.z;
        (point + normal * (MIN_RAY_OFFSET_M + extent.dot(normal.abs()) * RELATIVE_RAY_OFFSET), normal)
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
