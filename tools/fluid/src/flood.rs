//! A finished bake, and how it plays.

use std::collections::BTreeSet;

use bakehouse_geometry::{Bounds, Mesh};
use bakehouse_model::writer::short_numbers;
use serde_json::{Value, json};

use crate::animate::Animated;
use crate::choose::Choice;
use crate::emitters::Emitter;
use crate::foam::FoamTexture;
use crate::grid::Grid;
use crate::keys::Clip;
use crate::pose::Pose;
use crate::skin::Skin;
use crate::source::Source;
use crate::{Report, Settings};

/// A finished bake.
pub struct Flood<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) settings: &'a Settings,
    pub(crate) report: Report,
    pub(crate) grid: Grid,
    pub(crate) clip: Clip,
    pub(crate) skin: Skin,
    /// For each vertex, a box that it never leaves.
    reaches: Vec<Bounds>,
    /// Triangles that are left out.
    pub(crate) hidden: BTreeSet<[u32; 3]>,
    pub(crate) emitters: Vec<Emitter>,
    pub(crate) foam: Option<FoamTexture>,
    /// Of the whole clip, about the source's origin.
    pub(crate) bounds: Bounds,
}

impl<'a> Flood<'a> {
    /// As yet without errors, emitters or foam.
    pub(crate) fn new(
        animated: Animated,
        poses: &[Pose],
        choice: &Choice,
        settings: &'a Settings,
        source: Source<'a>,
    ) -> Self {
        let (report, reaches) = rayon::join(
            || Report::new(&animated, poses, choice, settings, source.spray_size),
            || animated.skin.reaches(&animated.clip),
        );
        let Animated { skin, clip, .. } = animated;
        let has_no_area = |corners: &[u32; 3]| {
            let mut triangles = poses.iter().map(|pose| corners.map(|it| pose.positions[it as usize]));
            triangles.all(|[a, b, c]| a == b || b == c || c == a)
        };
        let mut flood = Self {
            hidden: choice.grid.triangles().into_iter().filter(|it| skin.is_shared && has_no_area(it)).collect(),
            bounds: reaches.iter().fold(Bounds::EMPTY, |all, reach| all.union(*reach)),
            emitters: Vec::new(),
            foam: None,
            source,
            settings,
            grid: choice.grid.clone(),
            report,
            clip,
            skin,
            reaches,
        };
        flood.report.clip_bounds = flood.clip_bounds(0..flood.grid.vertex_count());
        flood
    }

    /// One frame, played from the keys that ship. Hidden triangles keep their places, with no area.
    pub(crate) fn mesh_at(&self, index: usize) -> Mesh {
        let shown = |corners: [u32; 3]| if self.hidden.contains(&corners) { [corners[0]; 3] } else { corners };
        let positions = self.skin.positions(&self.clip, self.clip.frame_keys[index]);
        Mesh { positions, triangles: self.grid.triangles().into_iter().map(shown).collect() }
    }

    /// The box in the world that these vertices never leave.
    pub(crate) fn clip_bounds(&self, vertices: impl Iterator<Item = usize>) -> Value {
        let Bounds { min, max } = vertices.fold(Bounds::EMPTY, |all, vertex| all.union(self.reaches[vertex]));
        let (min, max) = (min + self.source.origin, max + self.source.origin);
        json!([short_numbers(&min.to_array()), short_numbers(&max.to_array())])
    }
}
