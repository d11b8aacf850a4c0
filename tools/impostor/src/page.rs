//! Paints one page, stores it, and judges its buildings by what was stored.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_preview::Canvas;
use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use crate::atlas::{PagePlan, Placement, Slot};
use crate::draft::{Content, Draft};
use crate::maps::Maps;
use crate::patch::{Patch, Texel};
use crate::picture::Picture;
use crate::project::Projector;
use crate::{District, preview};

pub struct Page {
    pub plan: PagePlan,
    pub maps: Maps,
    /// For each of the plan's drafts.
    pub results: Vec<Painted>,
    /// For the preview.
    pub thumbnail: Option<Canvas>,
}

pub struct Painted {
    /// For each chart, on the page.
    pub placements: Vec<Placement>,
    pub silhouette_iou: f64,
    pub color_psnr_db: f64,
    pub portraits: Vec<Picture>,
}

/// One building's texels.
pub struct Sheet<'a> {
    pub draft: &'a Draft,
    placements: &'a [Placement],
    texels: &'a Patch,
}

impl Page {
    pub fn paint(plan: PagePlan, district: &District, stages: &Stages) -> Result<Self> {
        let (width, height) = (plan.size.x as usize, plan.size.y as usize);
        let texels = Mutex::new(vec![None; width * height]);
        stages.each("project", plan.drafts.len(), |at| {
            let (number, draft) = (plan.drafts[at], &district.drafts[plan.drafts[at]]);
            let source = district.loader.load(district.census.originals[number])?;
            let projector = Projector::new(&source, &draft.shape);
            plan.slots.par_iter().filter(|slot| slot.charts[0].0 == number).for_each(|slot| {
                let patch = patch_of(slot, draft, &projector);
                let mut texels = texels.lock().unwrap_or_else(PoisonError::into_inner);
                for (y, row) in slot.footprint.texel_rows().enumerate() {
                    let start = (slot.corner.y as usize + y) * width + slot.corner.x as usize;
                    row.for_each(|x| texels[start + x] = Some(patch.texels[y * patch.width + x]));
                }
            });
            Ok(())
        })?;
        let mut texels = with_background(width, height, texels.into_inner().unwrap_or_else(PoisonError::into_inner));
        let maps = stages.run("encode", || Maps::store(&mut texels, district.settings))?;

        let mut placements: BTreeMap<(usize, usize), Placement> = BTreeMap::new();
        for Slot { charts, corner, placement, .. } in &plan.slots {
            placements.extend(
                charts.iter().map(|&id| (id, Placement { corner: placement.corner + corner.as_vec2(), ..*placement })),
            );
        }
        let results = stages.each("measure", plan.drafts.len(), |at| {
            let (number, draft) = (plan.drafts[at], &district.drafts[plan.drafts[at]]);
            let placements: Vec<Placement> =
                placements.range((number, 0)..(number + 1, 0)).map(|(_, it)| *it).collect();
            let sheet = Sheet { draft, placements: &placements, texels: &texels };
            let (silhouette_iou, color_psnr_db) =
                Picture::compare(&draft.references, &Picture::retake(&draft.references, &sheet));
            Ok(Painted {
                portraits: Picture::retake(&draft.portraits, &sheet),
                placements,
                silhouette_iou,
                color_psnr_db,
            })
        })?;
        Ok(Self { thumbnail: district.has_preview.then(|| preview::thumbnail(&texels)), plan, maps, results })
    }
}

fn patch_of(slot: &Slot, draft: &Draft, projector: &Projector) -> Patch {
    let (chart, [width, height]) = (slot.charts[0].1, slot.footprint.size().to_array().map(|it| it as usize));
    match draft.needs[chart].content {
        Content::Flat(texel) => Patch { width, height, texels: vec![texel; width * height] },
        _ => projector.paint(&draft.shape.charts[chart], slot.placement, width, height).0,
    }
}

/// Empty cells repeat the texel to their left, which compresses well and keeps a map that is the same everywhere so.
fn with_background(width: usize, height: usize, texels: Vec<Option<Texel>>) -> Patch {
    let mut last = texels.iter().flatten().next().copied().unwrap_or_default();
    let filled = |texel: Option<Texel>| {
        last = texel.unwrap_or(last);
        last
    };
    Patch { width, height, texels: texels.into_iter().map(filled).collect() }
}

impl Sheet<'_> {
    /// A value at a point of a chart, given as shares of its size.
    #[inline]
    pub fn sample(&self, chart: usize, shares: Vec2, value: impl Fn(&Texel) -> Vec4) -> Vec4 {
        self.texels.bilinear(self.placements[chart].texel(shares), value)
    }

    #[inline]
    pub fn colour_and_normal(&self, chart: usize, shares: Vec2) -> (Vec4, Vec3) {
        let normal = self.sample(chart, shares, |texel| texel.unit_normal().extend(0.0)).truncate();
        (
            self.sample(chart, shares, Texel::linear_colour),
            self.placements[chart].frame(&self.draft.shape.charts[chart]) * normal,
        )
    }
}
