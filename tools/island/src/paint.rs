//! What each vertex is made of, and its colour.

use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{fibonacci_sphere, smoothstep};
use glam::{FloatExt, Vec3, Vec3Swizzles, Vec4};
use rayon::prelude::*;

use crate::mesh::Field;
use crate::shading::Shaded;
use crate::shape::{Noise, Role, Shape, Stage};
use crate::spec::Style;

/// Directions over the sphere, half of which each vertex tries.
const OCCLUSION_DIRECTIONS: usize = 48;
/// How far they look, over the top's size.
const OCCLUSION_REACH: f32 = 0.12;
/// The colour of a vertex that sees no sky, over that of one in the open.
const OCCLUDED_BRIGHTNESS: f32 = 0.42;
/// The Y of the normals between which soil begins to lie on a ledge.
const LEDGE_NORMALS: [f32; 2] = [0.55, 0.85];
/// Where turf begins and where it is whole: inside the outline and below the top, in its thickness; and by the Y of the rim's normal.
const RIM_INSETS: [f32; 2] = [2.5, 1.5];
const TURF_DEPTHS: [f32; 2] = [1.15, 0.8];
const RIM_NORMALS: [f32; 2] = [-0.8, -0.4];
/// Most of the noise lies within this of zero. Sand fades into grass over the second share of that range.
const SAND_NOISE_RANGE: f32 = 0.75;
const SAND_EDGE: f32 = 0.16;
/// How far toward its triangles a vertex's colour is looked up, and how far toward that point its occlusion.
const COLOUR_INSET: f32 = 0.6;
const OCCLUSION_INSET: f32 = 0.3;
/// Wavelengths, over the top's size.
const SAND_WAVELENGTH: f32 = 0.45;
const MOTTLE_WAVELENGTH: f32 = 0.16;
/// How much mottling changes the grass and sand: toward yellow where it brightens.
const MOTTLE: Vec3 = Vec3::new(0.42, 0.24, 0.1);
/// How much strands of rock differ in brightness.
const TONE_SPREAD: f32 = 0.3;
const ROOTED_ROCK_WEIGHT: f32 = 0.3;
/// The colour at the tip over that at the top. It is darker and cooler, as painters show depth.
const DEPTH_TINT: Vec3 = Vec3::new(0.74, 0.77, 0.92);

pub struct Paint {
    /// Grass, sand and rock, which sum to one, and then how open the vertex is to the sky.
    pub weights: Vec<Vec4>,
    /// Linear, with the occlusion in it.
    pub colours: Vec<Vec4>,
}

struct Painter<'a> {
    shape: &'a Shape<'a>,
    field: &'a Field<'a>,
    tracer: &'a Tracer,
    noise: Noise,
    directions: Vec<Vec3>,
}

pub fn paint(shaded: &Shaded, shape: &Shape, field: &Field, tracer: &Tracer) -> Paint {
    let directions = fibonacci_sphere(OCCLUSION_DIRECTIONS).collect();
    let painter = Painter { shape, field, tracer, noise: shape.seed.noise(Stage::Paint), directions };
    let vertex = |index: usize| {
        let position = shaded.mesh.positions[index];
        let inside = position.lerp(shaded.insides[index], COLOUR_INSET);
        let normal = shaded.normals[index];
        let weights = painter.weights(position, normal);
        let openness = painter.openness(position.lerp(inside, OCCLUSION_INSET), normal);
        let colour = painter.colour(position, inside, weights) * OCCLUDED_BRIGHTNESS.lerp(1.0, openness);
        (weights.extend(openness), colour.clamp(Vec3::ZERO, Vec3::ONE).extend(1.0))
    };
    let (weights, colours) = (0..shaded.normals.len()).into_par_iter().map(vertex).unzip();
    Paint { weights, colours }
}

impl Painter<'_> {
    fn openness(&self, position: Vec3, normal: Vec3) -> f32 {
        let origin = position + normal * self.field.voxel_m / 2.0;
        let mut open = 0.0;
        let mut total = 0.0;
        for &direction in self.directions.iter().filter(|direction| direction.dot(normal) > 0.0) {
            let ray = Ray::new(origin, direction).within(self.shape.size_m * OCCLUSION_REACH);
            total += direction.dot(normal);
            open += if self.tracer.is_blocked(&ray) { 0.0 } else { direction.dot(normal) };
        }
        open / total
    }

    /// Grass and sand lie on the top and hang over its rim. Sand also gathers on ledges.
    fn weights(&self, position: Vec3, normal: Vec3) -> Vec3 {
        let turf_m = self.field.turf_at(position);
        let is_rim = smoothstep(turf_m * RIM_INSETS[0], turf_m * RIM_INSETS[1], self.shape.plan.inset(position.xz()));
        let level = smoothstep(LEDGE_NORMALS[0], LEDGE_NORMALS[1], normal.y);
        let turf = smoothstep(-turf_m * TURF_DEPTHS[0], -turf_m * TURF_DEPTHS[1], position.y)
            * level.max(is_rim * smoothstep(RIM_NORMALS[0], RIM_NORMALS[1], normal.y));

        let sand_share = self.shape.spec.blend.mean(|style| style.top.sand.0);
        let patches = smoothstep(
            -SAND_NOISE_RANGE,
            SAND_NOISE_RANGE,
            self.noise.fractal(position.xz() / (self.shape.size_m * SAND_WAVELENGTH)),
        );
        let sand = smoothstep(0.0, SAND_EDGE, sand_share * (1.0 + SAND_EDGE) - patches);
        let ledge = (1.0 - turf) * level * sand_share;
        Vec3::new(turf * (1.0 - sand), turf * sand + ledge, (1.0 - turf - ledge).max(0.0))
    }

    fn colour(&self, position: Vec3, inside: Vec3, weights: Vec3) -> Vec3 {
        let blend = &self.shape.spec.blend;
        let mottle = MOTTLE * self.noise.fractal(position.xz() / (self.shape.size_m * MOTTLE_WAVELENGTH));
        let grass = blend.mean(|style| style.colors.grass.0) * (1.0 + mottle);
        let sand = blend.mean(|style| style.colors.sand.0) * (1.0 + mottle.y / 2.0);
        let depth = (-position.y / self.shape.spec.depth_m).min(1.0);
        grass * weights.x + sand * weights.y + self.rock_colour(inside) * Vec3::ONE.lerp(DEPTH_TINT, depth) * weights.z
    }

    fn rock_colour(&self, point: Vec3) -> Vec3 {
        let blend = &self.shape.spec.blend;
        let layer = self.shape.strata.index_at(-point.y);
        // Rock keeps most of its colour under a few roots.
        let weight = |style: &Style| if style.strands.is_round() { ROOTED_ROCK_WEIGHT } else { 1.0 };
        let of_layer = |style: &Style| style.colors.rock.0[layer % style.colors.rock.0.len()].0 * weight(style);
        let rock = blend.mean(of_layer) / blend.mean(weight);
        let Some(solid) = self.field.solid_at(point) else { return rock };
        let strand = &self.shape.strands[solid.strand];
        let own = &blend.0[strand.style].0.colors.strands;
        let tone = 1.0 + TONE_SPREAD * (f32::from(strand.seed as u8) / 255.0 - 0.5);
        if own.is_empty() || strand.role == Role::Core {
            rock * tone
        } else {
            own[(strand.seed >> 40) as usize % own.len()].0 * tone
        }
    }
}
