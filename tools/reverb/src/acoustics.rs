//! A level as sound meets it: what is in its way, and what each surface does to it.

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_files::{Inputs, TomlFile};
use bakehouse_geometry::random_in_triangle;
use bakehouse_geometry::rays::{Hit, Ray};
use bakehouse_model::{AlphaMode, Material};
use bakehouse_paint::{Images, Paint, PaintSampler, PaintedTriangle, Part, Spec, SurfaceIndex, SurfaceInfo};
use bakehouse_world::{Level, LevelOptions, Purpose, World};
use fastrand::Rng;
use foldhash::{HashMap, HashSet};
use glam::{DVec3, Vec3};
use serde_json::Value;

use crate::Settings;

/// A masked material stops sound if this share of it is there. Fences and leaves have less.
const MIN_SOLID_SHARE: f32 = 0.8;
const COVERAGE_SAMPLES_PER_TRIANGLE: usize = 16;

/// What a surface does to sound.
#[derive(Clone, Debug)]
pub struct Finish {
    /// In the low, middle and high band.
    pub absorption: Vec3,
    pub scattering: f32,
    /// The name of the sound that it gives off by itself.
    pub ambient: Option<String>,
}

/// A level with its surfaces.
pub struct Acoustics {
    /// Without what sound passes through.
    pub level: Level,
    paint: Option<(Paint, Vec<Part>)>,
    /// One for each surface, or a single one without a surfaces file.
    pub(crate) finishes: Vec<Finish>,
}

/// One thread's rays.
pub struct Caster<'a> {
    pub acoustics: &'a Acoustics,
    sampler: Option<PaintSampler<'a>>,
    hole: Option<SurfaceIndex>,
}

impl Acoustics {
    /// Reads the models, and the surfaces file if there is one.
    pub fn read(options: &LevelOptions, settings: &Settings, inputs: &Inputs, stages: &Stages) -> Result<Self> {
        let spec = settings.surfaces.as_ref().map(|path| Spec::parse(TomlFile::read(path, inputs)?)).transpose()?;
        let world = options.read(inputs, stages)?;
        let open = stages.run("textures", || find_open_materials(&world, inputs))?;
        let keep = |material: &Material| !open.contains(&std::ptr::from_ref(material));
        let mut level = stages.run("scene", || Level::new(world, options, Purpose::Rendering, keep))?;

        let default =
            Finish { absorption: Vec3::splat(settings.absorption), scattering: settings.scattering, ambient: None };
        let Some(mut spec) = spec else { return Ok(Self { level, paint: None, finishes: vec![default] }) };
        let new_part = if spec.reads_vertices() { Part::new } else { Part::named };
        let parts: Vec<Part> = level
            .scene
            .drawn()
            .map(|drawn| new_part(&level.world.models[drawn.key.model], drawn.key.node, drawn.primitive))
            .collect();
        spec.add_material_layers(&parts, std::iter::empty())?;
        let paint = stages.run("paint", || Paint::new(&spec, Images::read(&spec, inputs)?, &parts))?;
        let read_finish = |surface: &SurfaceInfo| {
            Finish::read(surface, &default).map_err(|cause| spec.surface_error(&surface.name, cause))
        };
        let finishes = paint.surfaces.list.iter().map(read_finish).collect::<Result<_>>()?;
        level.warnings.extend(paint.warnings.iter().cloned());
        if !paint.surfaces.list.iter().any(|surface| surface.fields.contains_key("absorption")) {
            level.warnings.push(format!(
                "{}: no surface states an `absorption`, so all have that of --absorption",
                spec.path.display()
            ));
        }
        Ok(Self { level, paint: Some((paint, parts)), finishes })
    }

    pub(crate) fn caster(&self) -> Caster<'_> {
        let sampler = self.paint.as_ref().map(|(paint, parts)| PaintSampler::new(paint, parts));
        Caster { acoustics: self, sampler, hole: self.paint.as_ref().and_then(|(paint, _)| paint.surfaces.hole) }
    }
}

/// The addresses of the masked materials that are largely cut away.
fn find_open_materials(world: &World, inputs: &Inputs) -> Result<HashSet<*const Material>> {
    let mut scene = world.scene(|material| matches!(material.alpha_mode, AlphaMode::Mask { .. }));
    scene.load_matte_textures(inputs)?;
    let mut areas: HashMap<*const Material, [f32; 2]> = HashMap::default();
    let mut seen = HashSet::default();
    for drawn in scene.drawn().filter(|drawn| seen.insert(std::ptr::from_ref(drawn.primitive))) {
        let [solid, whole] = areas.entry(drawn.material).or_default();
        let mut random = Rng::with_seed(0);
        for triangle in drawn.triangles.flat_map(|triangle| [triangle; COVERAGE_SAMPLES_PER_TRIANGLE]) {
            let area = scene.mesh.area_normal(triangle as usize).length();
            *solid += area * scene.opacity(&Hit::on(triangle, random_in_triangle(&mut random), true));
            *whole += area;
        }
    }
    Ok(areas
        .into_iter()
        .filter(|(_, [solid, whole])| *solid < MIN_SOLID_SHARE * whole)
        .map(|(material, _)| material)
        .collect())
}

impl Finish {
    fn read(surface: &SurfaceInfo, default: &Self) -> Result<Self, &'static str> {
        let share =
            |value: &Value| value.as_f64().filter(|share| (0.0..=1.0).contains(share)).map(|share| share as f32);
        let absorption = match surface.fields.get("absorption") {
            None => Some(default.absorption),
            Some(Value::Array(bands)) => bands
                .iter()
                .map(share)
                .collect::<Option<Vec<_>>>()
                .and_then(|bands| Some(Vec3::from_array(bands.try_into().ok()?))),
            Some(all) => share(all).map(Vec3::splat),
        };
        let scattering = surface.fields.get("scattering").map_or(Some(default.scattering), share);
        let ambient = surface
            .fields
            .get("ambient")
            .map(|name| name.as_str().map(str::to_owned).ok_or("write `ambient` as a name in quotes"));
        Ok(Self {
            absorption: absorption
                .ok_or("write `absorption` as a number from 0 to 1, or as three: [low, mid, high]")?,
            scattering: scattering.ok_or("write `scattering` as a number from 0 to 1")?,
            ambient: ambient.transpose()?,
        })
    }
}

impl<'a> Caster<'a> {
    #[inline]
    pub fn nearest(&mut self, ray: &Ray) -> Option<Hit> {
        self.acoustics.level.scene.tracer.nearest_where(ray, |hit| self.is_there(hit))
    }

    #[inline]
    pub fn is_blocked(&mut self, ray: &Ray) -> bool {
        self.acoustics.level.scene.tracer.is_blocked_where(ray, |hit| self.is_there(hit))
    }

    /// Whether a hit is not on ground that is painted as a hole.
    #[inline]
    pub fn is_there(&mut self, hit: &Hit) -> bool {
        self.hole.is_none() || Some(self.surface(hit)) != self.hole
    }

    #[inline]
    pub fn finish(&mut self, hit: &Hit) -> &'a Finish {
        &self.acoustics.finishes[usize::from(self.surface(hit))]
    }

    fn surface(&mut self, hit: &Hit) -> SurfaceIndex {
        let Some(sampler) = &mut self.sampler else { return 0 };
        let Level { scene, world, .. } = &self.acoustics.level;
        let part = scene.drawn_index(hit.triangle);
        let corners = scene.mesh.corners(hit.triangle as usize).map(Vec3::as_dvec3);
        let triangle = PaintedTriangle {
            part: part as u32,
            vertices: scene.vertices(hit.triangle),
            corners,
            origin: world.origin,
            slopes_degrees: DVec3::splat(
                libm::acosf(scene.normal(hit.triangle).y.clamp(-1.0, 1.0)).to_degrees().into(),
            ),
        };
        sampler.set_triangle(&triangle, corners);
        sampler.surface_at(hit.barycentrics.as_dvec3())
    }
}
