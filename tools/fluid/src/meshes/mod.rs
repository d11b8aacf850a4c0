//! Stages "mesh" and "morph": a small mesh for each frame, which glides to the next frame's shape by a morph target.
//!
//! With a sheet, the meshes are the splash layer: they hold the water that the sheet does not. Without one they hold all
//! the water.

mod clip;
mod hidden;
mod junction;
mod motion;
mod simplify;
mod texturing;

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_geometry::{Bounds, Mesh};
use glam::{Vec2, Vec3, Vec3Swizzles};

pub use self::junction::SheetFrame;
use self::motion::{Motion, Shape};
pub use self::simplify::simplify;
use self::texturing::Texturer;
use crate::error::refuse;
use crate::looping::{CrossFade, FadeStep, FadedSheets, ONE_ENDED};
use crate::playback::BakedSheet;
use crate::projection::Projection;
use crate::source::{Source, Water};
use crate::surface::Surface;
use crate::uvs::MIN_UV_SIZE_M;

/// Positions are rounded to a power of two that is at most this fraction of the flood's size.
const POSITION_STEP_FRACTION: f32 = 1e-4;
/// Normals are rounded to this, which keeps their length as near to one as glTF asks.
const NORMAL_STEP: f32 = 1.0 / 256.0;
/// Their changes are rounded to about two degrees, since a change lasts for only a frame.
const TURN_STEP: f32 = 1.0 / 32.0;

/// One frame's mesh, which may be empty. All its lists have a value for each vertex.
#[derive(Clone, Debug, Default)]
pub struct FrameMesh {
    pub surface: Surface,
    /// How far each vertex has moved when the next frame takes over.
    pub offsets: Vec<Vec3>,
    /// How each normal has changed by then.
    pub turns: Vec<Vec3>,
    /// How far each vertex is from the water that showed just before this frame took over, in metres.
    pub jumps: Vec<f32>,
    pub uvs: Vec<Vec2>,
    /// The grid's nearest vertex, whose foam it shows. Empty without a sheet.
    pub grid_vertices: Vec<u32>,
}

/// The meshes of all frames. There are none if they were not asked for.
#[derive(Default)]
pub struct FrameMeshes {
    pub frames: Vec<FrameMesh>,
    /// The box round the simulation's main bodies in all frames, which stray drops do not stretch.
    pub main_bounds: Option<Bounds>,
}

/// What the meshes are made from.
pub struct Mesher<'a> {
    pub source: &'a Source<'a>,
    /// The most in one frame.
    pub max_triangles: usize,
    pub sheet: Option<(&'a BakedSheet, &'a Projection)>,
    /// With a sheet, the list has an entry for each step.
    pub cross_fade: Option<(CrossFade, &'a [FadedSheets])>,
}

impl FrameMeshes {
    /// The triangles of the heaviest frame.
    pub fn max_triangles(&self) -> usize {
        self.frames.iter().map(|frame| frame.surface.mesh.triangles.len()).max().unwrap_or(0)
    }

    /// The box that holds every mesh, wherever it glides.
    pub fn bounds(&self) -> Bounds {
        self.frames.iter().map(FrameMesh::bounds).fold(Bounds::EMPTY, Bounds::union)
    }

    /// Where there is no sheet: the X and Z at which U and V are zero, and the metres that they span.
    pub fn uv_rectangle(&self) -> (Vec2, Vec2) {
        self.main_bounds.map_or((Vec2::ZERO, Vec2::ONE), |bounds| {
            (bounds.min.xz(), bounds.size().xz().max(Vec2::splat(MIN_UV_SIZE_M)))
        })
    }

    /// Gives every vertex the UV of its place on the ground, so that a texture stays put from mesh to mesh.
    fn project_from_above(&mut self) {
        let (corner, size_m) = self.uv_rectangle();
        let project = |position: &Vec3| ((position.xz() - corner) / size_m).clamp(Vec2::ZERO, Vec2::ONE);
        for FrameMesh { surface, uvs, .. } in &mut self.frames {
            *uvs = surface.mesh.positions.iter().map(project).collect();
        }
    }
}

impl FrameMesh {
    /// The mesh at a weight of its morph target.
    pub fn morphed(&self, weight: f32) -> Surface {
        let Surface { mesh, normals } = &self.surface;
        let add = |values: &[Vec3], changes: &[Vec3]| {
            values.iter().zip(changes).map(|(value, change)| value + change * weight).collect()
        };
        Surface {
            mesh: Mesh { positions: add(&mesh.positions, &self.offsets), triangles: mesh.triangles.clone() },
            normals: add(normals, &self.turns),
        }
    }

    /// Clears the bits that do not show, so that the mesh compresses and still water has no morph target.
    fn round(&mut self, size: f32) {
        let position_step = libm::ldexpf(1.0, libm::ilogbf(size * POSITION_STEP_FRACTION));
        let lists = [
            (&mut self.surface.mesh.positions, position_step),
            (&mut self.offsets, position_step),
            (&mut self.surface.normals, NORMAL_STEP),
            (&mut self.turns, TURN_STEP),
        ];
        for (values, step) in lists {
            // Adding zero turns a negative zero into a positive one.
            values.iter_mut().for_each(|value| *value = (*value / step).round() * step + 0.0);
        }
    }

    pub fn bounds(&self) -> Bounds {
        self.surface.mesh.bounds().union(self.morphed(1.0).mesh.bounds())
    }
}

/// The water that neither the set hides nor the sheet holds.
pub fn find_uncovered_water(water: &Surface, sheet: Option<&SheetFrame>, frame: usize, source: &Source) -> Surface {
    let exposure = hidden::measure_exposure(water, frame, source);
    match sheet {
        Some(sheet) => {
            junction::cut_out_splash(water, exposure, sheet, source.camera(frame).map(|camera| camera.eye), source)
        }
        None => clip::keep_positive(water, &exposure, &exposure).0,
    }
}

impl Mesher<'_> {
    /// Reads every frame again, and meshes it.
    pub fn mesh_frames(&self, stages: &Stages) -> Result<FrameMeshes> {
        let frames = self.source.frames();
        let steps: Vec<FadeStep> = self.cross_fade.iter().flat_map(|(cross_fade, _)| cross_fade.steps()).collect();
        let first_faded = frames.len() - steps.len();
        let meshed = stages.each("mesh", frames.len(), |frame| {
            let water = self.source.read_water(frame)?;
            let surface = match frame.checked_sub(first_faded) {
                Some(step) => self.mesh_faded_frame(frame, step, steps[step])?,
                None => self.mesh_water(frame, &water, self.play_sheet(frame).as_ref()),
            };
            Ok((surface, water.main_bounds()))
        })?;
        let (surfaces, bounds): (Vec<Surface>, Vec<Bounds>) = meshed.into_iter().unzip();

        let texturer = self.sheet.map(|(baked, projection)| Texturer { baked, basis: projection.basis() });
        let morphs = stages.each("morph", frames.len(), |frame| {
            let own = &surfaces[frame];
            let next = surfaces.get(frame + 1);
            if own.mesh.triangles.is_empty() && next.is_none_or(|next| next.mesh.triangles.is_empty()) {
                return Ok(Default::default());
            }
            let [sheet, next_sheet] = [frame, frame + 1].map(|frame| self.play_sheet(frame));
            // Water that appears where there was none has nothing to jump from.
            let motion = next.filter(|_| sheet.is_some() || !own.normals.is_empty()).map(|next| {
                let reach = motion::max_travel(frames[frame + 1].seconds - frames[frame].seconds, self.source);
                motion::follow(
                    Shape { mesh: own, sheet: sheet.as_ref() },
                    Shape { mesh: next, sheet: next_sheet.as_ref() },
                    reach,
                )
            });
            let texture = texturer.as_ref().map(|texturer| texturer.sample_sheet(own, sheet.as_ref()));
            Ok((motion.unwrap_or_default(), texture.unwrap_or_default()))
        })?;

        let mut meshes = FrameMeshes { frames: Vec::new(), main_bounds: bounds.into_iter().reduce(Bounds::union) };
        let mut arrival = Motion::default();
        for (surface, (mut motion, texture)) in surfaces.into_iter().zip(morphs) {
            motion.offsets.resize(surface.normals.len(), Vec3::ZERO);
            motion.turns.resize(surface.normals.len(), Vec3::ZERO);
            arrival.jumps.resize(surface.normals.len(), 0.0);
            let mut mesh = FrameMesh {
                surface,
                offsets: std::mem::take(&mut motion.offsets),
                turns: std::mem::take(&mut motion.turns),
                jumps: arrival.jumps,
                ..FrameMesh::default()
            };
            mesh.round(self.source.size);
            if let Some(texturer) = &texturer {
                let earlier_uvs = meshes.frames.last().map_or(&[][..], |earlier| &earlier.uvs);
                texturer.texture(&mut mesh, texture, &arrival.origins, earlier_uvs);
            }
            meshes.frames.push(mesh);
            arrival = motion;
        }
        if self.sheet.is_none() {
            meshes.project_from_above();
        }
        Ok(meshes)
    }

    fn mesh_water(&self, frame: usize, water: &Water, sheet: Option<&SheetFrame>) -> Surface {
        let wanted = find_uncovered_water(&water.surface, sheet, frame, self.source);
        let tolerance = self.sheet.map_or(0.0, |(_, projection)| junction::simplifying_tolerance(projection));
        simplify(wanted, self.max_triangles, tolerance, self.source.size)
    }

    /// A frame of a loop's cross-fade: the nearer end's mesh, moved part of the way to the other's.
    fn mesh_faded_frame(&self, frame: usize, step_index: usize, step: FadeStep) -> Result<Surface> {
        let sheet =
            |end: usize| Some(SheetFrame::draped(self.cross_fade?.1.get(step_index)?[end].as_ref()?, self.sheet?.1));
        let sheets = [0, 1].map(sheet);
        let mesh = |end: usize, simulated: usize| {
            anyhow::Ok(self.mesh_water(frame, &*self.source.read_simulated_frame(simulated)?, sheets[end].as_ref()))
        };
        let meshes = [mesh(0, step.fading_out)?, mesh(1, step.fading_in)?];
        if self.sheet.is_none() && meshes[0].normals.is_empty() != meshes[1].normals.is_empty() {
            refuse!("{ONE_ENDED}");
        }

        let nearer = usize::from(step.progress >= 0.5);
        let [from, to] = [nearer, 1 - nearer].map(|end| Shape { mesh: &meshes[end], sheet: sheets[end].as_ref() });
        let Motion { offsets, turns, .. } = motion::follow(from, to, self.source.size * motion::MAX_TRAVEL_FRACTION);
        let ends = FrameMesh { surface: meshes[nearer].clone(), offsets, turns, ..FrameMesh::default() };
        let mut faded = ends.morphed(step.progress.min(1.0 - step.progress));
        faded.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
        Ok(faded)
    }

    /// The sheet as an engine plays it, if it shows.
    fn play_sheet(&self, frame: usize) -> Option<SheetFrame> {
        let (baked, projection) = self.sheet.filter(|(baked, _)| baked.shows_in(frame))?;
        Some(SheetFrame::new(baked.play_frame(frame), &baked.gaps[frame], projection))
    }
}
