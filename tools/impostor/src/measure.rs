//! Compares a building's finished levels of detail with its source.

use bakehouse_preview::Canvas;

use crate::charts::ChartTransform;
use crate::lod::Lod;
use crate::outline::Silhouettes;
use crate::preview::draw_lod_row;
use crate::render::{Fidelity, Render, compare_renders, render_reference_views};
use crate::screen::Screen;
use crate::source::Source;
use crate::texels::TexelGrid;
use crate::textured_mesh::TexturedMesh;

/// A level of detail on its page.
pub struct BakedLod {
    /// Where each of its charts lies on the page.
    pub chart_transforms: Vec<ChartTransform>,
    /// Texels along the diagonal.
    pub density: f32,
    pub fidelity: Fidelity,
    /// In diagonals, as is the distance.
    pub outline_error: f32,
    pub switch_distance: f64,
    /// Its row of the preview, if it is in one.
    pub preview_row: Vec<(String, Canvas)>,
}

/// Measures the levels of one building on one page, from the finest.
pub struct Measurer<'a> {
    source: &'a Source,
    page: &'a TexelGrid,
    screen: Screen,
    references: Vec<Render>,
    /// A level never takes over before a finer one does.
    min_switch_distance: f64,
}

impl<'a> Measurer<'a> {
    pub fn new(source: &'a Source, page: &'a TexelGrid, screen: Screen) -> Self {
        Self { source, page, screen, references: render_reference_views(source), min_switch_distance: 0.0 }
    }

    /// With a `label`, the level gets a row in the preview.
    pub fn measure(
        &mut self,
        lod: &Lod,
        chart_transforms: Vec<ChartTransform>,
        density: f32,
        label: Option<&str>,
    ) -> BakedLod {
        let textures = chart_transforms.iter().map(|&transform| (self.page, transform)).collect();
        let impostor = TexturedMesh::new(&lod.geometry, textures);
        let renders: Vec<Render> = self.references.iter().map(|reference| impostor.render_like(reference)).collect();
        let fidelity = compare_renders(&self.references, &renders);
        let outline_error = Silhouettes::draw(self.source, density, 1).outline_error(|view| impostor.draw_mask(view));
        let switch_distance = self.screen.switch_distance(outline_error, density, self.source.radius);
        self.min_switch_distance = self.min_switch_distance.max(switch_distance);

        let switch_distance = self.min_switch_distance;
        let mut baked =
            BakedLod { chart_transforms, density, fidelity, outline_error, switch_distance, preview_row: Vec::new() };
        if let Some(label) = label {
            baked.preview_row = draw_lod_row(label, self.source, &impostor, &baked, self.screen);
        }
        baked
    }
}
