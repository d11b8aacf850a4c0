//! The level's sources of light, and the paths that carry it.

mod distant_ground;
mod paths;
mod probe;
mod sky;
mod tree;

use anyhow::Result;
use bakehouse_geometry::Bounds;
use bakehouse_geometry::rays::Hit;
use bakehouse_world::{Level, Light, Scene};
use glam::{Vec3, Vec3A};

pub use self::probe::{Estimate, ProbeTracer};
pub use self::sky::Sky;
use self::tree::{LightTree, Source};

/// Rec. 709.
const LUMINANCE_WEIGHTS: Vec3A = Vec3A::new(0.2126, 0.7152, 0.0722);
/// Where a triangle's emissive texture is read, to guess its power.
const EMISSION_TAPS: [[f32; 3]; 4] = [[0.34, 0.33, 0.33], [0.7, 0.15, 0.15], [0.15, 0.7, 0.15], [0.15, 0.15, 0.7]];

/// A scene, and all that shines on it.
pub struct Lighting<'a> {
    scene: &'a Scene,
    sky: &'a Sky,
    /// What lies below the horizon in place of the sky.
    distant_ground: Option<Vec3A>,
    suns: Vec<Light>,
    lamps: Vec<Light>,
    /// The triangles that emit, in ascending order.
    emitters: Vec<u32>,
    /// Over the emitters, and then the lamps.
    tree: LightTree,
}

#[inline]
pub fn luminance(colour: Vec3A) -> f32 {
    colour.dot(LUMINANCE_WEIGHTS)
}

impl<'a> Lighting<'a> {
    pub fn new(level: &'a Level, sky: &'a Sky) -> Result<Self> {
        let scene = &level.scene;
        let lit = level.world.lights()?.into_iter().filter(|light| light.power() != Vec3::ZERO);
        let (lamps, suns): (Vec<Light>, Vec<Light>) = lit.partition(|light| light.position().is_some());
        let glowing =
            scene.drawn().filter(|drawn| drawn.material.emissive != Vec3::ZERO).flat_map(|drawn| drawn.triangles);
        let (emitters, mut sources): (Vec<u32>, Vec<Source>) = glowing
            .map(|triangle| (triangle, emitter_source(scene, triangle)))
            .filter(|(_, source)| source.power > 0.0)
            .unzip();
        sources.extend(lamps.iter().map(|lamp| Source {
            bounds: Bounds::around(lamp.position()),
            power: luminance(lamp.power().into()),
            range_m: lamp.range_m(),
        }));
        let distant_ground = distant_ground::distant_ground(level, sky, &suns);
        Ok(Self { scene, sky, distant_ground, suns, lamps, emitters, tree: LightTree::new(&sources) })
    }

    /// Where the lamps are.
    pub fn lamp_positions(&self) -> impl Iterator<Item = Vec3> {
        self.lamps.iter().filter_map(Light::position)
    }

    /// How many suns, lamps and emissive triangles there are.
    pub fn counts(&self) -> [usize; 3] {
        [self.suns.len(), self.lamps.len(), self.emitters.len()]
    }
}

/// A triangle whose taps are all dark is left to the bounces that happen to hit it.
fn emitter_source(scene: &Scene, triangle: u32) -> Source {
    let tap = |weights: [f32; 3]| luminance(scene.matte(&Hit::on(triangle, weights.into(), true)).emission.into());
    let radiance = EMISSION_TAPS.into_iter().map(tap).sum::<f32>() / EMISSION_TAPS.len() as f32;
    // Over all directions, a sheet shows a quarter of its area.
    let mean_area_m2 = scene.mesh.area_normal(triangle as usize).length() / 8.0;
    let bounds = Bounds::around(scene.mesh.corners(triangle as usize));
    Source { bounds, power: radiance * mean_area_m2, range_m: f32::INFINITY }
}
