//! The regions that an SVG drawing shows. Its page is the view from above, with -Z at the top.

use anyhow::{Result, ensure};
use bakehouse_svg::usvg::{self, tiny_skia_path};
use glam::{DAffine2, Vec2};

use super::outline::{Region, Ring};

const MAX_POINTS: usize = 200_000;
const MAX_CLIPS: usize = 256;
/// The points on a curve that is as long as the page is wide.
const CURVE_POINTS: f64 = 500.0;
/// A stroke that is wider than this share of its path is the shape itself. A thinner one is a line around the shape.
const MIN_BRUSH_WIDTH: f32 = 0.08;
/// Open lines are joined where their ends lie within this share of the page.
const MAX_GAP: f32 = 0.02;
const MAX_OPEN_LINES: usize = 5000;

struct Reader {
    /// In pixels.
    page: Vec2,
    point_count: usize,
    clip_count: usize,
    /// Thin strokes that do not close by themselves.
    open_lines: Vec<Ring>,
}

pub fn read_svg(text: &str) -> Result<Vec<Region>> {
    let tree = bakehouse_svg::parse(text)?;
    let page = Vec2::new(tree.size().width(), tree.size().height());
    let mut reader = Reader { page, point_count: 0, clip_count: 0, open_lines: Vec::new() };
    let mut regions = reader.read_group(tree.root(), DAffine2::IDENTITY)?;
    ensure!(reader.open_lines.len() <= MAX_OPEN_LINES, "it has over {MAX_OPEN_LINES} open lines; join them");
    let rings = join_lines(reader.open_lines, page.max_element() * MAX_GAP);
    regions.extend(rings.into_iter().map(|ring| Region::Filled { rings: vec![ring], is_even_odd: false }));
    ensure!(!regions.is_empty(), "it has no shape other than its page; draw the outline as a closed path");
    Ok(regions)
}

impl Reader {
    /// `space` is the transform of what a clip path clips, for the groups within one.
    fn read_group(&mut self, group: &usvg::Group, space: DAffine2) -> Result<Vec<Region>> {
        if group.opacity().get() == 0.0 {
            return Ok(Vec::new());
        }
        ensure!(group.mask().is_none(), "it has a mask, which is not read; release it, or use a clip path");
        let mut regions = Vec::new();
        for node in group.children() {
            match node {
                usvg::Node::Group(inner) => regions.extend(self.read_group(inner, space)?),
                usvg::Node::Path(path) if path.is_visible() => regions.extend(self.read_path(path, space)?),
                _ => {}
            }
        }
        for clip in std::iter::successors(group.clip_path(), |clip| clip.clip_path()) {
            self.clip_count += 1;
            ensure!(self.clip_count <= MAX_CLIPS, "it has over {MAX_CLIPS} clip paths; flatten them");
            let [own, within] = [group.abs_transform(), clip.transform()].map(bakehouse_svg::to_affine);
            let window = self.read_group(clip.root(), space * own * within)?;
            // A clip to the page, as Figma puts around a frame, comes back empty like any rectangle that is the page.
            if !window.is_empty() && !regions.is_empty() {
                regions = vec![Region::Clipped([regions, window])];
            }
        }
        Ok(regions)
    }

    fn read_path(&mut self, path: &usvg::Path, space: DAffine2) -> Result<Option<Region>> {
        let transform = space * bakehouse_svg::to_affine(path.abs_transform());
        let lines = self.flatten(path.data(), transform)?;
        // Drawing programs export the page as a rectangle behind the drawing.
        if lines.iter().flatten().all(|point| point.min(self.page - *point).abs().max_element() < 1.0) {
            return Ok(None);
        }
        if let Some(fill) = path.fill().filter(|fill| fill.opacity().get() > 0.0) {
            return Ok(Some(Region::Filled { rings: lines, is_even_odd: fill.rule() == usvg::FillRule::EvenOdd }));
        }

        let Some(stroke) = path.stroke().filter(|stroke| stroke.opacity().get() > 0.0) else { return Ok(None) };
        let bounds = path.data().bounds();
        let is_brush = stroke.width().get() > bounds.width().max(bounds.height()) * MIN_BRUSH_WIDTH;
        let is_closed = |line: &Ring| line.first() == line.last();
        if let Some(painted) = is_brush.then(|| path.data().stroke(&stroke.to_tiny_skia(), 1.0)).flatten() {
            return Ok(Some(Region::Filled { rings: self.flatten(&painted, transform)?, is_even_odd: false }));
        }
        let (rings, open): (Vec<Ring>, Vec<Ring>) = lines.into_iter().partition(is_closed);
        self.open_lines.extend(open);
        Ok((!rings.is_empty()).then_some(Region::Filled { rings, is_even_odd: true }))
    }

    fn flatten(&mut self, path: &tiny_skia_path::Path, transform: DAffine2) -> Result<Vec<Ring>> {
        let lines = bakehouse_svg::flatten(path, transform, f64::from(self.page.max_element()) / CURVE_POINTS);
        let lines: Vec<Ring> = lines.iter().map(|line| line.iter().map(|point| point.as_vec2()).collect()).collect();
        ensure!(lines.iter().flatten().all(|point| point.is_finite()), "a shape's points are not finite");
        self.point_count += lines.iter().map(Vec::len).sum::<usize>();
        ensure!(self.point_count <= MAX_POINTS, "it has over {MAX_POINTS} points; simplify its paths");
        Ok(lines)
    }
}

/// Chains lines end to end, as when an outline is drawn in several strokes.
fn join_lines(mut lines: Vec<Ring>, max_gap: f32) -> Vec<Ring> {
    let mut rings = Vec::new();
    while let Some(mut ring) = lines.pop() {
        // It grows at one end, and then at the other.
        for _ in 0..2 {
            loop {
                let end = ring[ring.len() - 1];
                let gap = |line: &Ring| line[0].distance(end).min(line[line.len() - 1].distance(end));
                let nearest = (0..lines.len()).min_by(|&a, &b| gap(&lines[a]).total_cmp(&gap(&lines[b])));
                let Some(index) = nearest.filter(|&index| gap(&lines[index]) <= max_gap) else { break };
                let mut next = lines.swap_remove(index);
                if next[0].distance(end) > gap(&next) {
                    next.reverse();
                }
                ring.extend(next);
            }
            ring.reverse();
        }
        rings.push(ring);
    }
    rings
}
