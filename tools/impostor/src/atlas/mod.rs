//! Gives every chart a place on a page, as large as the pages allow. A building lies on one page, so that it is one
//! draw call.

mod footprint;
mod pack;
mod share;

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use glam::{Mat3, UVec2, Vec2};
use rayon::prelude::*;

pub use self::footprint::{Footprint, span_between};
use crate::Settings;
use crate::charts::Chart;
use crate::draft::{Content, Draft};

const MOST_PAGES: usize = 256;
/// A page that cannot be filled to this share is cut down to what it uses.
const LEAST_FILL: f64 = 0.75;

/// A draft's number, and that of one of its charts.
pub type ChartId = (usize, usize);

pub struct Atlas<'a> {
    drafts: &'a [Draft],
    pub settings: &'a Settings,
    /// For each chart of each draft, the first chart that looks the same.
    likes: Vec<Vec<ChartId>>,
}

pub struct Layout {
    pub pages: Vec<PagePlan>,
}

pub struct PagePlan {
    pub size: UVec2,
    pub drafts: Vec<usize>,
    /// Its density over the least that the settings ask for.
    pub scale: f32,
    pub slots: Vec<Slot>,
}

/// The texels that some charts share.
pub struct Slot {
    /// The first is painted.
    pub charts: Vec<ChartId>,
    /// Where its first cell is, in texels.
    pub corner: UVec2,
    /// From `corner`.
    pub placement: Placement,
    pub footprint: Footprint,
}

/// Where a chart lies among texels.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// Of its box, once turned.
    pub corner: Vec2,
    /// Before it is turned.
    pub size: Vec2,
    /// Quarter turns clockwise.
    pub turns: u8,
}

/// Charts that look the same.
struct Group {
    charts: Vec<ChartId>,
    /// At the least density; `None` if they are flat.
    texels: Option<Vec2>,
    /// Of them all, as shares of their sizes.
    triangles: Vec<[Vec2; 3]>,
}

impl Placement {
    /// Where a point of the chart falls, given as shares of its size.
    #[inline]
    pub fn texel(&self, Vec2 { x, y }: Vec2) -> Vec2 {
        let Vec2 { x: width, y: height } = self.size;
        self.corner
            + match self.turns {
                0 => Vec2::new(x * width, y * height),
                1 => Vec2::new((1.0 - y) * height, x * width),
                2 => Vec2::new((1.0 - x) * width, (1.0 - y) * height),
                _ => Vec2::new(y * height, (1.0 - x) * width),
            }
    }

    /// The directions of the page's right and up on the chart, and its normal.
    pub fn frame(&self, chart: &Chart) -> Mat3 {
        (0..self.turns).fold(chart.frame, |frame, _| Mat3::from_cols(frame.y_axis, -frame.x_axis, frame.z_axis))
    }
}

impl Layout {
    /// That of its coarsest page.
    pub fn scale(&self) -> f32 {
        self.pages.iter().map(|page| page.scale).fold(f32::INFINITY, f32::min)
    }
}

impl PagePlan {
    /// The share of its texels that belong to a chart, with its gutter.
    pub fn fill(&self) -> f64 {
        self.slots.iter().map(|slot| slot.footprint.texels() as f64).sum::<f64>()
            / f64::from(self.size.element_product())
    }
}

impl<'a> Atlas<'a> {
    pub fn new(drafts: &'a [Draft], settings: &'a Settings) -> Self {
        Self { drafts, settings, likes: share::likes(drafts) }
    }

    /// Beyond this, more pages would stay empty.
    pub fn most_pages(&self) -> usize {
        self.drafts.len().min(MOST_PAGES)
    }

    /// The texels that all charts take at a scale, before packing.
    pub fn texels(&self, scale: f32) -> usize {
        self.area(&self.groups(&(0..self.drafts.len()).collect::<Vec<_>>()), scale)
    }

    /// The fewest pages that reach a scale. A building that cannot on a page of its own gets what fits there.
    pub fn at_least(&self, scale: f32, side: usize) -> Result<Layout> {
        let held = (side * side) as f64 * 0.9;
        let own = |draft: usize| (self.area(&self.groups(&[draft]), scale) as f64).min(held);
        let needed = (self.texels(scale) as f64).min((0..self.drafts.len()).map(own).sum());
        let mut pages = ((needed / held).ceil() as usize).clamp(1, self.drafts.len());
        while pages <= MOST_PAGES {
            let is_enough =
                |layout: &Layout| layout.pages.iter().all(|page| page.scale >= scale || page.drafts.len() == 1);
            match self.layout(pages, side) {
                Some(layout) if is_enough(&layout) => return Ok(layout),
                None if pages == self.drafts.len() => {
                    bail!(
                        "a building's charts do not fit one page of {side} with their gutters; raise --atlas, or lower --levels, --triangles or --frames"
                    )
                }
                _ if pages == MOST_PAGES => pages += 1,
                _ => pages = (pages + 1 + pages / 8).min(self.most_pages()),
            }
        }
        bail!(
            "this needs at least {pages} pages, and the most is {MOST_PAGES}; raise --atlas, or ask for fewer texels with --pixels or --texel-size"
        )
    }

    /// `None` if even the gutters do not fit.
    pub fn layout(&self, pages: usize, side: usize) -> Option<Layout> {
        let mut areas: Vec<(usize, usize)> =
            (0..self.drafts.len()).into_par_iter().map(|it| (self.area(&self.groups(&[it]), 1.0), it)).collect();
        areas.sort_by_key(|&(area, draft)| (std::cmp::Reverse(area), draft));
        let mut loads = vec![(0, Vec::new()); pages];
        for (area, draft) in areas {
            let (load, drafts) = loads.iter_mut().min_by_key(|(load, _)| *load)?;
            *load += area;
            drafts.insert(drafts.partition_point(|&other| other < draft), draft);
        }
        Some(Layout { pages: loads.into_par_iter().map(|(_, drafts)| self.page(drafts, side)).collect::<Option<_>>()? })
    }

    fn page(&self, drafts: Vec<usize>, side: usize) -> Option<PagePlan> {
        let (groups, cell) = (self.groups(&drafts), self.settings.cell());
        let longest = groups.iter().filter_map(|group| group.texels).map(Vec2::max_element).fold(1e-3, f32::max);
        let (mut low, mut high) = (0.0, (side as f32 - 2.0 * self.settings.gutter() - 0.01) / longest);
        let bare = self.area(&groups, 0.0);
        while self.area(&groups, high / 1.3) > (side * side).max(bare) {
            high /= 1.3;
        }
        let (mut best, mut scale) = (None, high);
        for _ in 0..10 {
            let fits = self.area(&groups, scale) <= side * side;
            match fits
                .then(|| {
                    pack::pack(&groups, |group, turns| self.shaped(group, scale, turns), side / cell, self.turns())
                })
                .flatten()
            {
                Some(slots) => (best, low) = (Some((scale, slots)), scale),
                None => high = scale,
            }
            scale = if low == 0.0 { high * 0.75 } else { low.midpoint(high) };
            if high <= low * 1.008 {
                break;
            }
        }
        let (scale, slots) = best?;
        let mut plan = PagePlan { size: UVec2::splat(side as u32), drafts, scale, slots };
        if plan.fill() < LEAST_FILL {
            plan.size = plan.slots.iter().map(|slot| slot.corner + slot.footprint.size()).fold(UVec2::ONE, UVec2::max);
        }
        Some(plan)
    }

    /// The octahedral shader expects its pictures upright.
    fn turns(&self) -> u8 {
        if self.settings.octahedral().is_some() { 1 } else { 4 }
    }

    fn groups(&self, drafts: &[usize]) -> Vec<Group> {
        let mut groups = BTreeMap::new();
        for (number, draft) in drafts.iter().map(|&number| (number, &self.drafts[number])) {
            for (index, (chart, need)) in draft.shape.charts.iter().zip(&draft.needs).enumerate() {
                let empty = || Group { charts: Vec::new(), texels: None, triangles: Vec::new() };
                let group = groups.entry(self.likes[number][index]).or_insert_with(empty);
                group.charts.push((number, index));
                if !matches!(need.content, Content::Flat(_)) {
                    group.texels.get_or_insert(need.texels);
                    let corners = chart.triangles.iter().map(|&triangle| draft.shape.mesh.corners(triangle));
                    group.triangles.extend(corners.map(|corners| corners.map(|corner| chart.shares(corner))));
                }
            }
        }
        groups.into_values().collect()
    }

    fn area(&self, groups: &[Group], scale: f32) -> usize {
        groups.iter().map(|group| self.shaped(group, scale, 0).1.texels()).sum()
    }

    fn shaped(&self, group: &Group, scale: f32, turns: u8) -> (Placement, Footprint) {
        let (cell, gutter) = (self.settings.cell(), self.settings.gutter());
        let corner = Vec2::splat(gutter);
        let Some(texels) = group.texels else {
            // A flat chart's normal was found upright.
            let placement = Placement { corner, size: Vec2::splat(0.5), turns: 0 };
            return (
                placement,
                Footprint::new([[Vec2::ZERO, Vec2::ONE, Vec2::ONE].map(|it| placement.texel(it))], cell, gutter),
            );
        };
        // A chart grows into the cells that it would take anyway, as long as its texels stay near the others' size.
        let wanted = (texels * scale).max(Vec2::ONE);
        let room = ((wanted + 2.0 * gutter) / cell as f32).ceil() * cell as f32 - 2.0 * gutter - 0.01;
        let placement = Placement { corner, size: room.min(wanted * 1.25), turns };
        (
            placement,
            Footprint::new(group.triangles.iter().map(|it| it.map(|corner| placement.texel(corner))), cell, gutter),
        )
    }
}

#[cfg(test)]
mod tests {
    use bakehouse_geometry::Mesh;
    use glam::Vec3;

    use super::*;

    #[test]
    fn however_a_chart_is_turned_its_frame_points_right_and_up_the_page() {
        let mesh = Mesh { positions: vec![Vec3::ZERO, Vec3::X * 2.0, Vec3::Y], triangles: vec![[0, 1, 2]] };
        let chart = Chart::new(&mesh, vec![0], Mat3::IDENTITY);
        for placement in (0..4).map(|turns| Placement { corner: Vec2::ZERO, size: chart.size, turns }) {
            let moved = |step: Vec3| placement.texel(chart.shares(step)) - placement.texel(chart.shares(Vec3::ZERO));
            let frame = placement.frame(&chart);
            assert_eq!([moved(frame.x_axis), moved(frame.y_axis)], [Vec2::X, Vec2::NEG_Y]);
        }
    }
}
