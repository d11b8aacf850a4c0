//! A building as rays see it, in a space of its own: walls along the axes, ground at zero, and a diagonal of one.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bakehouse_geometry::rays::Hit;
use bakehouse_geometry::{Bounds, Mesh, wall_angle};
use bakehouse_model::{AlphaMode, Instance, Model};
use bakehouse_texture::SamplerCache;
pub use bakehouse_world::Surface;
use bakehouse_world::{Scene, SceneBuilder};
use glam::{DAffine3, DQuat, DVec3};

use crate::buildings::{Buildings, drawn};

/// A building of any other size is a mistake.
const DIAGONALS_M: RangeInclusive<f64> = 1e-6..=1e8;
/// How far a given proxy may reach from its building's foot, in diagonals. Its texels grow with the square of this.
const PROXY_REACH: f32 = 3.0;

/// Prepares buildings, and shares their textures between them.
pub struct Loader<'a> {
    buildings: &'a dyn Buildings,
    textures: SamplerCache,
    brightest_emission: f32,
    aligns_walls: bool,
}

pub struct Source {
    pub scene: Scene,
    pub bounds: Bounds,
    pub to_world: DAffine3,
    /// The artist's own.
    pub proxy: Option<Mesh>,
    /// Whether no material takes light.
    pub is_unlit: bool,
    emission_scale: f32,
}

impl<'a> Loader<'a> {
    pub fn new(buildings: &'a dyn Buildings, brightest_emission: f32, aligns_walls: bool) -> Self {
        Self { buildings, textures: SamplerCache::default(), brightest_emission, aligns_walls }
    }

    pub fn load(&self, index: usize) -> Result<Source> {
        let building = self.buildings.load(index)?;
        let model = &building.model;
        let name = &self.buildings.names()[index];
        let (first, primitive) = drawn(model, &building.pieces).next().context("a building has no pieces")?;
        let near = first.transform.transform_point3(primitive.mesh.positions[0].as_dvec3());
        let mut builder = SceneBuilder::new(near);
        builder.add(model, &building.pieces, |_| true);
        let mesh = &builder.mesh;
        let file = model.path.display();
        let width_m = mesh.bounds().size().as_dvec3().length();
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
        builder.rotate(back);
        let aligned = builder.mesh.bounds();
        let foot = aligned.centre().with_y(aligned.min.y);
        let diagonal = aligned.size().as_dvec3().length();
        let normalised = |aligned: glam::Vec3| (aligned - foot) / diagonal as f32;
        builder.mesh.positions.iter_mut().for_each(|position| *position = normalised(*position));
        let place_proxy = |(model, pieces): &(Arc<Model>, Vec<Instance>)| {
            let mut proxy = merged(model, pieces, near);
            proxy.positions.iter_mut().for_each(|position| *position = normalised(back * *position));
            check_proxy(&proxy).with_context(|| format!("{}: the proxy of `{name}`", model.path.display()))?;
            anyhow::Ok(proxy)
        };
        let proxy = building.proxy.as_ref().map(place_proxy).transpose()?;

        let mut scene = builder.build();
        scene.load_textures(&self.textures, |model, image| self.buildings.image_bytes(model, image).map(Cow::Owned))?;
        let is_unlit = scene.materials().all(|material| material.unlit);
        Ok(Source {
            bounds: scene.mesh.bounds(),
            to_world: DAffine3::from_scale_rotation_translation(
                DVec3::splat(diagonal),
                turn,
                near + turn * foot.as_dvec3(),
            ),
            proxy,
            is_unlit,
            scene,
            emission_scale: 1.0 / self.brightest_emission,
        })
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

impl Source {
    /// Metres in one unit of its space.
    pub fn diagonal_m(&self) -> f64 {
        self.to_world.matrix3.y_axis.length()
    }

    /// Its own triangles, with a back for those that have two sides; unless some have holes.
    pub fn solid_faces(&self) -> Option<Mesh> {
        let Mesh { positions, triangles } = &self.scene.mesh;
        let two_sided = triangles.iter().zip(0..).filter(|&(_, triangle)| self.scene.material(triangle).double_sided);
        let triangles = triangles.iter().copied().chain(two_sided.map(|(&[a, b, c], _)| [a, c, b]));
        let is_solid = self.scene.materials().all(|material| material.alpha_mode == AlphaMode::Opaque);
        is_solid.then(|| Mesh { positions: positions.clone(), triangles: triangles.collect() })
    }

    /// As [`Scene::surface`], with emission as a share of the district's brightest.
    #[inline]
    pub fn surface(&self, hit: &Hit, side: f32) -> Surface {
        let surface = self.scene.surface(hit, side);
        Surface { emission: surface.emission * self.emission_scale, ..surface }
    }
}
