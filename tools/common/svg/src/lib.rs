//! The shapes of an SVG drawing, as lines.
//!
//! Internal to Bakehouse: this interface may change in any release.

use anyhow::{Result, anyhow, ensure};
use bakehouse_geometry::{bezier, steps};
use glam::{DAffine2, DVec2};
pub use usvg;
use usvg::tiny_skia_path::{Path, PathSegment, Point};

const MAX_CURVE_STEPS: f64 = 256.0;
/// The XML parser takes some of the stack for each element that is open.
const MAX_NESTING: usize = 200;

/// The drawing, without the images that it links to.
pub fn parse(text: &str) -> Result<usvg::Tree> {
    check_nesting(text)?;
    let tree = usvg::Tree::from_str(text, &usvg::Options::default(), &no_files());
    tree.map_err(|error| anyhow!("this is not valid SVG: {error}"))
}

fn no_files() -> usvg::Resolvers<'static> {
    let image_href =
        usvg::ImageHrefResolver { resolve_data: Box::new(|_, _, _, _| None), resolve_string: Box::new(|_, _, _| None) };
    usvg::Resolvers { image_href }
}

/// Refuses what would overflow an XML parser's stack.
pub fn check_nesting(text: &str) -> Result<()> {
    let mut reader = quick_xml::Reader::from_str(text);
    let mut depth = 0;
    while let Ok(event) = reader.read_event() {
        match event {
            quick_xml::events::Event::Start(_) => depth += 1,
            quick_xml::events::Event::End(_) => depth -= 1,
            quick_xml::events::Event::Eof => break,
            _ => {}
        }
        ensure!(depth <= MAX_NESTING, "its groups are nested more than {MAX_NESTING} deep; ungroup some");
    }
    Ok(())
}

/// The same transform in double precision.
pub fn to_affine(own: usvg::Transform) -> DAffine2 {
    DAffine2::from_cols_array(&[own.sx, own.ky, own.kx, own.sy, own.tx, own.ty].map(f64::from))
}

/// Each subpath as a line, after `transform`. A curve has a point about every `curve_step`.
pub fn flatten(path: &Path, transform: DAffine2, curve_step: f64) -> Vec<Vec<DVec2>> {
    let place = |point: Point| transform.transform_point2(DVec2::new(point.x.into(), point.y.into()));
    let mut lines: Vec<Vec<DVec2>> = Vec::new();
    for segment in path.segments() {
        let handles = match segment {
            PathSegment::MoveTo(to) => {
                lines.push(vec![place(to)]);
                continue;
            }
            PathSegment::LineTo(to) => vec![place(to)],
            PathSegment::QuadTo(handle, to) => [handle, to].map(place).to_vec(),
            PathSegment::CubicTo(first, second, to) => [first, second, to].map(place).to_vec(),
            PathSegment::Close => Vec::from_iter(lines.last().map(|line| line[0])),
        };
        let Some(line) = lines.last_mut() else { continue };
        let polygon = [&line[line.len() - 1..], &handles].concat();
        let length: f64 = polygon.array_windows().map(|[a, b]| a.distance(*b)).sum();
        let step = if handles.len() == 1 { 1.0 } else { (curve_step / length).max(1.0 / MAX_CURVE_STEPS) };
        line.extend(steps(0.0, 1.0, step).skip(1).map(|share| bezier(&polygon, share)));
    }
    lines
}
