//! A building as rays see it, in a space of its own: walls along the axes, ground at zero, and a diagonal of one.

mod shading;
mod textures;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bakehouse_geometry::rays::{Hit, Ray, Tracer};
use bakehouse_geometry::{Bounds, Mesh, wall_angle};
use bakehouse_model::{AlphaMode, Instance, Material, Model, Primitive};
use glam::{DAffine3, DMat3, DQuat, DVec3, Mat3, Quat};

pub use self::shading::Surface;
use self::textures::{Chain, TextureCache};
use crate::buildings::{Building, Buildings, drawn};

/// A building of any other size is a mistake.
const DIAGONALS_M: RangeInclusive<f64> = 1e-6..=1e8;
/// How far a given proxy may reach from its building's foot, in diagonals. Its texels grow with the square of this.
const PROXY_REACH: f32 = 3.0;

/// Prepares buildings, and shares their textures between them.
pub struct Loader<'a> {
    buildings: &'a dyn Buildings,
    textures: TextureCache,
    brightest_emission: f32,
    aligns_walls: bool,
}

pub struct Source {
    pub mesh: Mesh,
    pub bounds: Bounds,
    pub to_world: DAffine3,
    /// The artist's own.
    pub proxy: Option<Mesh>,
    /// Whether no material takes light.
    pub is_unlit: bool,
    model: Arc<Model>,
    tracer: Tracer,
    parts: Vec<Part>,
    /// For each triangle.
    part_of: Vec<u32>,
    /// By image, for sRGB and for plain numbers.
    textures: Vec<[Option<Arc<Chain>>; 2]>,
    emission_scale: f32,
}

/// One drawing of a primitive.
struct Part {
    mesh: usize,
    primitive: usize,
    first_triangle: u32,
    is_mirrored: bool,
    /// Copied from the material, since every ray asks.
    is_double_sided: bool,
    is_solid: bool,
    turn_tangents: Mat3,
    turn_normals: Mat3,
}

impl<'a> Loader<'a> {
    pub fn new(buildings: &'a dyn Buildings, brightest_emission: f32, aligns_walls: bool) -> Self {
        Self { buildings, textures: TextureCache::default(), brightest_emission, aligns_walls }
    }

    pub fn load(&self, index: usize) -> Result<Source> {
        let building = self.buildings.load(index)?;
        let (model, name) = (&building.model, &self.buildings.names()[index]);
        let (first, primitive) = drawn(model, &building.pieces).next().context("a building has no pieces")?;
        let near = first.transform.transform_point3(primitive.mesh.positions[0].as_dvec3());
        let mut mesh = merged(model, &building.pieces, near);
        let (file, width_m) = (model.path.display(), mesh.bounds().size().as_dvec3().length());
        ensure!(
            DIAGONALS_M.contains(&width_m),
            "{file}: `{name}` is {width_m:.3e} m across, outside {:e} to {:e}; check its scale, and leave out stray pieces",
            DIAGONALS_M.start(),
            DIAGONALS_M.end()
        );
        let normals = || (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle));
        let has_area = normals().any(|normal| normal != glam::Vec3::ZERO);
        ensure!(has_area, "{file}: no triangle of `{name}` has any area; export it again, or leave it out");

        let turn = DQuat::from_rotation_y(if self.aligns_walls { wall_angle(normals()).to_radians() } else { 0.0 });
        let back = turn.inverse().as_quat();
        let aligned = Bounds::around(mesh.positions.iter().map(|&position| back * position));
        let (foot, diagonal) = (aligned.centre().with_y(aligned.min.y), aligned.size().as_dvec3().length());
        let localise =
            |mesh: &mut Mesh| mesh.positions.iter_mut().for_each(|it| *it = (back * *it - foot) / diagonal as f32);
        localise(&mut mesh);
        let place_proxy = |(model, pieces): &(Arc<Model>, Vec<Instance>)| {
            let mut proxy = merged(model, pieces, near);
            localise(&mut proxy);
            check_proxy(&proxy).with_context(|| format!("{}: the proxy of `{name}`", model.path.display()))?;
            anyhow::Ok(proxy)
        };
        let proxy = building.proxy.as_ref().map(place_proxy).transpose()?;

        let (parts, part_of) = parts(&building, back);
        Ok(Source {
            bounds: mesh.bounds(),
            to_world: DAffine3::from_scale_rotation_translation(
                DVec3::splat(diagonal),
                turn,
                near + turn * foot.as_dvec3(),
            ),
            proxy,
            is_unlit: building.materials().into_iter().all(|material| model.materials[material].unlit),
            tracer: Tracer::new(&mesh),
            mesh,
            parts,
            part_of,
            textures: self.textures_of(&building)?,
            emission_scale: 1.0 / self.brightest_emission,
            model: building.model,
        })
    }

    fn textures_of(&self, building: &Building) -> Result<Vec<[Option<Arc<Chain>>; 2]>> {
        let (model, mut users) = (&building.model, BTreeMap::new());
        for material in building.materials() {
            users.extend(shading::images(&model.materials[material]).map(|wanted| (wanted, material)));
        }
        let mut textures = vec![[None, None]; model.images.len()];
        for ((image, is_srgb), material) in users {
            let chain = self.textures.get(&self.buildings.image_bytes(model, image)?, is_srgb).with_context(|| {
                let (file, name) = (model.path.display(), &model.materials[material].name);
                format!("{file}: material {material} `{name}`: image {image} `{}`", model.images[image].name)
            })?;
            textures[image][usize::from(is_srgb)] = Some(chain);
        }
        Ok(textures)
    }
}

/// For a proxy in its source's space.
fn check_proxy(proxy: &Mesh) -> Result<()> {
    ensure!(
        proxy.positions.iter().all(|position| position.length() <= PROXY_REACH),
        "it reaches far outside the building; export both in the same place and units"
    );
    ensure!(
        (0..proxy.triangles.len()).any(|triangle| proxy.area_normal(triangle).length() > 1e-8),
        "no triangle of it is large enough to see; export it in the building's units"
    );
    Ok(())
}

fn merged(model: &Model, pieces: &[Instance], origin: DVec3) -> Mesh {
    let mut mesh = Mesh::default();
    drawn(model, pieces).for_each(|(piece, primitive)| mesh.append(&piece.placed(primitive, origin)));
    mesh
}

fn parts(Building { model, pieces, .. }: &Building, turn: Quat) -> (Vec<Part>, Vec<u32>) {
    let (mut parts, mut part_of) = (Vec::new(), Vec::new());
    for piece in pieces {
        let linear = DMat3::from_mat4(piece.transform);
        let largest = linear.to_cols_array().into_iter().fold(f64::MIN_POSITIVE, |most, it| most.max(it.abs()));
        let is_mirrored = linear.determinant() < 0.0;
        let turn_tangents = Mat3::from_quat(turn) * (linear / largest).as_mat3();
        let Mat3 { x_axis: x, y_axis: y, z_axis: z } = turn_tangents;
        let turn_normals = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * if is_mirrored { -1.0 } else { 1.0 };
        for (index, primitive) in model.meshes[piece.mesh].primitives.iter().enumerate() {
            let material = &model.materials[primitive.material];
            let first_triangle = part_of.len() as u32;
            part_of.resize(part_of.len() + primitive.mesh.triangles.len(), parts.len() as u32);
            parts.push(Part {
                mesh: piece.mesh,
                primitive: index,
                first_triangle,
                is_mirrored,
                is_double_sided: material.double_sided,
                is_solid: material.alpha_mode == AlphaMode::Opaque,
                turn_tangents,
                turn_normals,
            });
        }
    }
    (parts, part_of)
}

impl Source {
    /// Metres in one unit of its space.
    pub fn diagonal_m(&self) -> f64 {
        self.to_world.matrix3.y_axis.length()
    }

    /// Its own triangles, with a back for those that have two sides; unless some have holes.
    pub fn solid_faces(&self) -> Option<Mesh> {
        let two_sided = self
            .mesh
            .triangles
            .iter()
            .zip(&self.part_of)
            .filter(|(_, part)| self.parts[**part as usize].is_double_sided);
        let triangles = self.mesh.triangles.iter().copied().chain(two_sided.map(|(&[a, b, c], _)| [a, c, b]));
        let is_solid = self.parts.iter().all(|part| part.is_solid);
        is_solid.then(|| Mesh { positions: self.mesh.positions.clone(), triangles: triangles.collect() })
    }

    /// What an engine would draw: rays pass through cut-outs and the backs of single-sided faces.
    #[inline]
    pub fn seen(&self, ray: &Ray) -> Option<Hit> {
        self.tracer.nearest_where(ray, |hit| {
            let part = self.part(hit);
            (hit.front || part.is_double_sided) && (part.is_solid || self.is_present(hit))
        })
    }

    /// What is there, whichever way it faces.
    #[inline]
    pub fn touched(&self, ray: &Ray) -> Option<Hit> {
        self.tracer.nearest_where(ray, |hit| self.part(hit).is_solid || self.is_present(hit))
    }

    #[inline]
    fn part(&self, hit: &Hit) -> &Part {
        &self.parts[self.part_of[hit.triangle as usize] as usize]
    }

    #[inline]
    fn primitive(&self, part: &Part) -> (&Primitive, &Material) {
        let primitive = &self.model.meshes[part.mesh].primitives[part.primitive];
        (primitive, &self.model.materials[primitive.material])
    }
}
