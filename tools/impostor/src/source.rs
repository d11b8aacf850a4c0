//! A building ready for rays, in its normalised space: walls along the axes, the ground at zero, and a diagonal of one.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use bakehouse_geometry::rays::{Hit, Ray};
use bakehouse_geometry::{Bounds, Mesh, wall_angle};
use bakehouse_texture::SamplerCache;
use bakehouse_world::{Scene, SceneBuilder, Surface};
use glam::{DAffine3, DQuat, DVec3, Mat3, Vec3};

use crate::buildings::{Buildings, ModelSubset};

/// A building of any other size has the wrong units, or stray geometry.
const VALID_DIAGONALS_M: RangeInclusive<f64> = 1e-6..=1e8;
/// How far a given proxy may reach from its building's base, in diagonals. Its texels grow with the square of this.
const MAX_PROXY_RADIUS: f32 = 3.0;
/// A given proxy needs a triangle with a larger doubled area than this, in square diagonals.
const MIN_PROXY_DOUBLE_AREA: f32 = 1e-8;
/// Glass is solid from this opacity on, at which a front and a back pane together hide half of what is behind them.
pub const MIN_GLASS_OPACITY: f32 = 0.3;
/// An error on a part that the artist has marked counts this many times.
const MAX_IMPORTANCE: f32 = 4.0;

/// Prepares buildings, and shares their decoded textures between them.
pub struct SourceLoader<'a> {
    buildings: &'a dyn Buildings,
    textures: SamplerCache,
    emissive_strength: f32,
    aligns_walls: bool,
}

pub struct Source {
    pub scene: Scene,
    pub bounds: Bounds,
    /// Of its bounding sphere about the centre of `bounds`.
    pub radius: f32,
    pub to_world: DAffine3,
    /// The proxy that the artist gave, if any.
    pub proxy: Option<Mesh>,
    /// Whether all its materials are unlit.
    pub is_unlit: bool,
    emission_scale: f32,
    /// For each vertex, how many times an error counts there. Empty if nothing is marked.
    importance: Vec<f32>,
}

impl<'a> SourceLoader<'a> {
    /// Emission is divided by `emissive_strength`. With `aligns_walls`, each building is turned to lie along the axes.
    pub fn new(buildings: &'a dyn Buildings, emissive_strength: f32, aligns_walls: bool) -> Self {
        Self { buildings, textures: SamplerCache::default(), emissive_strength, aligns_walls }
    }

    pub fn load(&self, index: usize) -> Result<Source> {
        let building = self.buildings.load(index)?;
        let name = &self.buildings.names()[index];
        let ModelSubset { model, instances } = &building.visible;

        // Measuring from one of its own vertices keeps the precision of a building that lies far out in the world.
        let first_vertex = building.visible.world_positions().next();
        let origin = first_vertex.context("a building has no vertices")?;
        let mut builder = SceneBuilder::new(origin);
        builder.add(model, instances, |_| true);
        check_building(&builder.mesh, name).with_context(|| model.path.display().to_string())?;

        let angle = if self.aligns_walls { wall_angle(area_normals(&builder.mesh)).to_radians() } else { 0.0 };
        let rotation = DQuat::from_rotation_y(angle);
        let inverse_rotation = rotation.inverse().as_quat();
        builder.rotate(inverse_rotation);

        let aligned_bounds = builder.mesh.bounds();
        let base = aligned_bounds.centre().with_y(aligned_bounds.min.y);
        let diagonal_m = aligned_bounds.size().as_dvec3().length();
        let normalise = |aligned: Vec3| (aligned - base) / diagonal_m as f32;
        for position in &mut builder.mesh.positions {
            *position = normalise(*position);
        }
        let translation = origin + rotation * base.as_dvec3();
        let to_world = DAffine3::from_scale_rotation_translation(DVec3::splat(diagonal_m), rotation, translation);

        let normalise_proxy = |given: &ModelSubset| {
            let mut mesh = given.merged_mesh(origin);
            for position in &mut mesh.positions {
                *position = normalise(inverse_rotation * *position);
            }
            check_proxy(&mesh).with_context(|| format!("{}: the proxy of `{name}`", given.model.path.display()))?;
            anyhow::Ok(mesh)
        };
        let proxy = building.proxy.as_ref().map(normalise_proxy).transpose()?;

        let mut scene = builder.build();
        scene.min_glass_opacity = MIN_GLASS_OPACITY;
        scene.load_textures(&self.textures, |model, image| self.buildings.image_bytes(model, image).map(Cow::Owned))?;
        let bounds = scene.mesh.bounds();
        let is_unlit = scene.materials().all(|material| material.unlit);
        let radius = scene.mesh.positions.iter().map(|position| position.distance(bounds.centre())).fold(0.0, f32::max);
        let importance = building.marks.iter().map(|mark| 1.0 + (MAX_IMPORTANCE - 1.0) * mark).collect();
        let emission_scale = 1.0 / self.emissive_strength;
        Ok(Source { scene, bounds, radius, to_world, proxy, is_unlit, emission_scale, importance })
    }
}

fn area_normals(mesh: &Mesh) -> impl Iterator<Item = Vec3> {
    (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle))
}

/// Checks a building's mesh, in metres.
fn check_building(mesh: &Mesh, name: &str) -> Result<()> {
    let diagonal_m = mesh.bounds().size().as_dvec3().length();
    ensure!(
        VALID_DIAGONALS_M.contains(&diagonal_m),
        "`{name}` is {diagonal_m:.3e} m across, outside {:e} to {:e}; check its scale, and leave out stray pieces",
        VALID_DIAGONALS_M.start(),
        VALID_DIAGONALS_M.end()
    );
    ensure!(
        area_normals(mesh).any(|normal| normal != Vec3::ZERO),
        "no triangle of `{name}` has any area; export it again, or leave it out"
    );
    Ok(())
}

/// Checks a given proxy, in its building's normalised space.
fn check_proxy(proxy: &Mesh) -> Result<()> {
    ensure!(
        proxy.positions.iter().all(|position| position.length() <= MAX_PROXY_RADIUS),
        "it reaches far outside the building; export both in the same place and units"
    );
    ensure!(
        area_normals(proxy).any(|normal| normal.length() > MIN_PROXY_DOUBLE_AREA),
        "no triangle of it is large enough to see; export it in the building's units"
    );
    Ok(())
}

impl Source {
    /// The metres in one unit of its normalised space.
    pub fn diagonal_m(&self) -> f64 {
        self.to_world.matrix3.y_axis.length()
    }

    /// Whether a point of a triangle is not cut out.
    #[inline]
    pub fn is_solid_at(&self, triangle: u32, barycentrics: Vec3) -> bool {
        self.scene.is_solid(&Hit { distance: 0.0, triangle, barycentrics, front: true })
    }

    /// The names of the materials that are left out because they are too clear.
    pub fn clear_materials(&self) -> BTreeSet<String> {
        let clear = self.scene.materials().filter(|material| material.blended_opacity() < MIN_GLASS_OPACITY);
        clear.map(|material| material.name.clone()).collect()
    }

    /// How many times an error counts at the point of the source that is closest to this one.
    pub fn importance_near(&self, point: Vec3) -> f32 {
        let closest = (!self.importance.is_empty()).then(|| self.scene.tracer.closest(point, 1.0)).flatten();
        closest.map_or(1.0, |closest| self.corner_importance(closest.triangle).dot(closest.barycentrics))
    }

    /// The same at the middle of a triangle.
    pub fn triangle_importance(&self, triangle: u32) -> f32 {
        if self.importance.is_empty() { 1.0 } else { self.corner_importance(triangle).element_sum() / 3.0 }
    }

    fn corner_importance(&self, triangle: u32) -> Vec3 {
        self.scene.mesh.triangles[triangle as usize].map(|vertex| self.importance[vertex as usize]).into()
    }

    /// As [`Scene::surface`], in the terms of a page: glass is mixed with what lies straight behind it, an unlit part of a
    /// lit building glows, and emission is divided by the district's emissive strength.
    #[inline]
    pub fn surface(&self, hit: &Hit, filter_width: f32) -> Surface {
        let mut surface = self.opaque_surface(hit, filter_width);
        let opacity = self.scene.material(hit.triangle).blended_opacity();
        if let Some(behind) = (opacity < 1.0).then(|| self.hit_behind(hit)).flatten() {
            let behind = self.opaque_surface(&behind, filter_width);
            surface.colour = behind.colour.lerp(surface.colour, opacity);
            surface.emission = behind.emission.lerp(surface.emission, opacity);
        }
        surface
    }

    #[inline]
    fn opaque_surface(&self, hit: &Hit, filter_width: f32) -> Surface {
        let surface = self.scene.surface(hit, filter_width);
        if self.scene.material(hit.triangle).unlit && !self.is_unlit {
            return Surface { colour: Vec3::ZERO, emission: surface.colour * self.emission_scale, ..surface };
        }
        Surface { emission: surface.emission * self.emission_scale, ..surface }
    }

    /// The first thing behind a pane that is not glass.
    fn hit_behind(&self, pane: &Hit) -> Option<Hit> {
        let Self { scene, .. } = self;
        let [a, b, c] = scene.mesh.corners(pane.triangle as usize);
        let outward = scene.mesh.area_normal(pane.triangle as usize).try_normalize()?;
        let ray = Ray::new(Mat3::from_cols(a, b, c) * pane.barycentrics, if pane.front { -outward } else { outward });
        scene
            .tracer
            .nearest_where(&ray, |hit| scene.material(hit.triangle).blended_opacity() >= 1.0 && scene.is_drawn(hit))
    }
}
