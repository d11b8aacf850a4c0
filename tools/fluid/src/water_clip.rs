//! The baked water as a whole: the sheet and the frames' meshes, played together.

use bakehouse_geometry::Bounds;
use glam::{Vec2, Vec3};

use crate::meshes::FrameMeshes;
use crate::playback::BakedSheet;
use crate::surface::Surface;

/// All that is drawn, relative to the source's origin.
pub struct WaterClip {
    pub sheet: Option<BakedSheet>,
    pub meshes: FrameMeshes,
    /// The box that holds it all through the clip.
    pub bounds: Bounds,
    /// The same without stray drops, for views to be fitted to.
    pub main_bounds: Bounds,
}

impl WaterClip {
    pub fn new(sheet: Option<BakedSheet>, meshes: FrameMeshes) -> Self {
        let bounds = sheet.iter().fold(meshes.bounds(), |bounds, sheet| bounds.union(sheet.bounds));
        let main_bounds =
            sheet.iter().map(|sheet| sheet.bounds).chain(meshes.main_bounds).fold(Bounds::EMPTY, Bounds::union);
        Self { sheet, meshes, bounds, main_bounds }
    }

    /// The water some fraction of the way from a frame to the next. The sheet's vertices and triangles come first.
    pub fn play(&self, frame: usize, phase: f32) -> Surface {
        let mut surface = self.sheet.as_ref().map(|sheet| sheet.play_frame(frame)).unwrap_or_default();
        if let Some(sheet) =
            self.sheet.as_ref().filter(|sheet| phase > 0.0 && sheet.shows_in(frame) && sheet.shows_in(frame + 1))
        {
            let next = sheet.play_frame(frame + 1);
            let ends = next.mesh.positions.iter().chain(&next.normals);
            for (value, &end) in surface.mesh.positions.iter_mut().chain(&mut surface.normals).zip(ends) {
                *value += (end - *value) * phase;
            }
        }
        if let Some(mesh) = self.meshes.frames.get(frame) {
            surface.append(&mesh.morphed(phase));
        }
        surface
    }

    /// For each vertex of [`Self::play`].
    pub fn uvs(&self, frame: usize) -> Vec<Vec2> {
        let of_sheet = self.sheet.iter().flat_map(|sheet| &sheet.uvs.uvs);
        of_sheet.chain(self.meshes.frames.get(frame).into_iter().flat_map(|mesh| &mesh.uvs)).copied().collect()
    }

    /// The metres that U and V span.
    pub fn uv_size_m(&self) -> Vec2 {
        self.sheet.as_ref().map_or(self.meshes.uv_rectangle().1, |sheet| sheet.uvs.size_m)
    }

    /// For each vertex of [`Self::play`], a vector that is as long as its jolt, in metres. On the sheet that is the
    /// change in its step from one frame to the next. On a frame's mesh it is how far it jumps as that mesh takes over.
    pub fn jolts(&self, frame: usize) -> Vec<Vec3> {
        let of_sheet = |sheet: &BakedSheet| {
            if frame == 0 || !(frame - 1..=frame + 1).all(|frame| sheet.shows_in(frame)) {
                return vec![Vec3::ZERO; sheet.grid.vertex_count()];
            }
            let [before, here, after] = [frame - 1, frame, frame + 1].map(|frame| sheet.positions_in(frame));
            (0..here.len()).map(|vertex| (after[vertex] - here[vertex]) - (here[vertex] - before[vertex])).collect()
        };
        let mut jolts = self.sheet.as_ref().map(of_sheet).unwrap_or_default();
        jolts
            .extend(self.meshes.frames.get(frame).into_iter().flat_map(|mesh| &mesh.jumps).map(|&jump| Vec3::Y * jump));
        jolts
    }
}
