//! The top's outline, as a designer draws it.

use anyhow::{Context, Result, bail, ensure};
use bakehouse_files::{Inputs, TomlFile};
use bakehouse_geometry::Bounds;
use bakehouse_svg::usvg;
use glam::Vec2;
use serde::Deserialize;
use toml::Spanned;

use super::values::Point;

const MAX_POINTS: usize = 200_000;
/// The points on a curve that is as long as the page is wide.
const CURVE_POINTS: f64 = 500.0;

/// The value of `outline`.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected the name of an SVG file, or points such as [[0, 0], [40, 0], [20, 30]]")]
pub enum Drawn {
    File(String),
    Points(Vec<Point<2>>),
}

/// A closed line of X and Z, whose first point need not be repeated.
type Ring = Vec<Vec2>;

#[derive(Clone, Debug)]
pub struct Outline {
    /// The top is their union. Within each, a ring inside another cuts a gap.
    pub shapes: Vec<Vec<Ring>>,
    /// Whether it is in metres and stays where it is. If not, it is scaled to the width, and centred.
    pub is_placed: bool,
}

impl Outline {
    pub fn read(drawn: &Spanned<Drawn>, width_m: Option<f32>, file: &TomlFile, inputs: &Inputs) -> Result<Self> {
        let outline = match drawn.get_ref() {
            Drawn::Points(points) => Self {
                shapes: vec![vec![points.iter().map(|point| point.0.into()).collect()]],
                is_placed: width_m.is_none(),
            },
            Drawn::File(name) => {
                let path = file.locate(name, inputs);
                let shapes = read_svg(&inputs.read_text(&path)?).with_context(|| path.display().to_string())?;
                Self { shapes, is_placed: false }
            }
        };
        if outline.points().count() < 3 || outline.bounds().size().truncate().min_element() <= 0.0 {
            bail!(file.error_at(drawn.span(), "the outline encloses nothing; it needs three points that are not in line"));
        }
        Ok(outline)
    }

    fn points(&self) -> impl Iterator<Item = Vec2> {
        self.shapes.iter().flatten().flatten().copied()
    }

    /// With the outline's X and Z as X and Y.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.points().map(|point| point.extend(0.0)))
    }

    pub fn width(&self) -> f32 {
        self.bounds().size().max_element()
    }
}

/// The page is the view from above, with -Z at its top.
fn read_svg(text: &str) -> Result<Vec<Vec<Ring>>> {
    let tree = bakehouse_svg::parse(text)?;
    let page = Vec2::new(tree.size().width(), tree.size().height());
    let curve_step = f64::from(page.max_element()) / CURVE_POINTS;
    let mut shapes: Vec<Vec<Ring>> = Vec::new();
    let mut point_count = 0;
    let mut pending: Vec<&usvg::Node> = tree.root().children().iter().collect();
    while let Some(node) = pending.pop() {
        match node {
            usvg::Node::Group(group) => pending.extend(group.children()),
            usvg::Node::Path(path) if path.is_visible() => {
                let lines = bakehouse_svg::flatten(path, bakehouse_svg::transform_of(path), curve_step);
                let rings = lines.iter().filter(|line| line.len() > 2);
                let rings: Vec<Ring> = rings.map(|line| line.iter().map(|point| point.as_vec2()).collect()).collect();
                ensure!(rings.iter().flatten().all(|point| point.is_finite()), "a shape's points are not finite");
                point_count += rings.iter().map(Vec::len).sum::<usize>();
                ensure!(point_count <= MAX_POINTS, "it has over {MAX_POINTS} points; simplify its paths");
                shapes.push(rings);
            }
            _ => {}
        }
    }
    ensure!(point_count > 0, "it has no shape; draw the outline as a closed path");

    // Drawing programs export the page as a rectangle behind the drawing.
    let is_page_corner = |point: &Vec2| point.min(page - *point).max_element() < 1.0;
    let is_drawn = |rings: &Vec<Ring>| !rings.iter().flatten().all(is_page_corner);
    if shapes.iter().any(is_drawn) {
        shapes.retain(is_drawn);
    }
    Ok(shapes)
}
