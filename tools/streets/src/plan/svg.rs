//! Plans in SVG: strokes are streets, and fills are polygons.

use anyhow::{Context, Result, anyhow, ensure};
use bakehouse_city::Profile;
use bakehouse_city::geojson::Properties;
use bakehouse_svg::usvg::{self, tiny_skia_path::PathSegment};
use glam::{DAffine2, DVec2};

use super::palette::{self, Paint};
use super::typed::{self, Kind};
use super::{Feature, Figure, Layer, unraised};

const INKSCAPE: &str = "http://www.inkscape.org/namespaces/inkscape";
const SHAPES: [&str; 8] = ["path", "line", "polyline", "polygon", "rect", "circle", "ellipse", "use"];
/// A curve has a point about this often.
const CURVE_STEP_M: f64 = 2.0;

/// What usvg drops of an element.
struct Element {
    place: String,
    properties: Properties,
}

/// One unit of the `viewBox` is `scale` metres.
pub fn read(text: &str, scale: f64) -> Result<Layer> {
    bakehouse_svg::check_nesting(text)?;
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(text, options)
        .map_err(|error| anyhow!("this is not valid SVG: {error}"))?;
    let (numbered, elements) = number_shapes(text, &document);
    let tree = bakehouse_svg::parse(&numbered)?;

    // usvg gives pixels, from the corner of the view box.
    let view: Vec<f64> = (document.root_element().attribute("viewBox").unwrap_or_default().split([' ', ',']))
        .filter_map(|number| number.trim().parse().ok())
        .collect();
    let size = DVec2::new(tree.size().width().into(), tree.size().height().into());
    let to_pixels = match view[..] {
        [x, y, width, height] if width > 0.0 && height > 0.0 => {
            let zoom = (size / DVec2::new(width, height)).min_element();
            let middle = DVec2::new(x + width / 2.0, y + height / 2.0);
            DAffine2::from_translation(size / 2.0 - middle * zoom) * DAffine2::from_scale(DVec2::splat(zoom))
        }
        _ => DAffine2::IDENTITY,
    };
    let to_map = DAffine2::from_scale(DVec2::new(scale, -scale)) * to_pixels.inverse();

    let numbers: foldhash::HashMap<&str, usize> = elements.iter().map(|(id, _)| id.as_str()).zip(0..).collect();
    let mut layer = Layer::default();
    let mut left_out = Vec::new();
    let mut pending = vec![(tree.root().children().iter(), None)];
    while let Some((children, cloned)) = pending.last_mut() {
        let cloned: Option<usize> = *cloned;
        let Some(node) = children.next() else {
            pending.pop();
            continue;
        };
        let number = numbers.get(node.id()).copied().or(cloned);
        match node {
            usvg::Node::Group(group) => pending.push((group.children().iter(), number)),
            usvg::Node::Path(path) if path.is_visible() => {
                let Some(number) = number else { continue };
                let element = &elements[number].1;
                let feature = convert(path, element, to_map).with_context(|| element.place.clone())?;
                let is_white =
                    path.fill().is_some_and(|fill| *fill.paint() == usvg::Paint::Color(usvg::Color::white()));
                left_out.extend((feature.is_none() && !is_white).then_some(&element.place));
                layer.features.extend(feature);
            }
            _ => {}
        }
    }
    if let Some(first) = left_out.first() {
        let shapes = bakehouse_files::text::counted(left_out.len(), "black or grey fill is", "black or grey fills are");
        layer.warnings.push(format!(
            "{shapes} left out, first on {first}; draw streets as strokes, and give a polygon `data-kind`"
        ));
    }
    Ok(layer)
}

/// Gives each shape an id, by which it is found again in usvg's tree, and gathers its `data-*` and its layers'.
fn number_shapes(text: &str, document: &roxmltree::Document) -> (String, Vec<(String, Element)>) {
    let mut numbered = String::new();
    let mut elements = Vec::new();
    let mut copied = 0;
    let mut line = 1;
    let mut counted = 0;
    for node in document.descendants().filter(|node| SHAPES.contains(&node.tag_name().name())) {
        let start = node.range().start;
        // One that an entity repeats has been seen already.
        let Some(before) = text.get(counted..start) else { continue };
        line += before.matches('\n').count();
        counted = start + 1;
        let mut properties = Properties::new();
        for ancestor in node.ancestors().collect::<Vec<_>>().into_iter().rev() {
            let names = [ancestor.attribute((INKSCAPE, "label")), ancestor.attribute("id")];
            if let Some(kind) =
                names.into_iter().flatten().find_map(typed::kind_in_name).filter(|_| ancestor.has_tag_name("g"))
            {
                properties.insert("kind".into(), kind.into());
            }
            let data = ancestor.attributes().filter_map(|it| Some((it.name().strip_prefix("data-")?, it.value())));
            let is_inherited = |key: &str| ancestor == node || !matches!(key, "id" | "name");
            properties.extend(
                data.filter(|(key, _)| is_inherited(key)).map(|(key, value)| (key.replace('-', "_"), value.into())),
            );
        }
        let id = match node.attribute("id") {
            Some(id) => {
                properties.entry("id").or_insert(id.into());
                id.to_owned()
            }
            None => {
                let id = format!("bakehouse-shape-{}", elements.len());
                let name_end = text[start..]
                    .find(|letter: char| letter.is_whitespace() || "/>".contains(letter))
                    .map_or(start, |at| start + at);
                numbered += &format!("{} id='{id}'", &text[copied..name_end]);
                copied = name_end;
                id
            }
        };
        if let Some(label) = node.attribute((INKSCAPE, "label")) {
            properties.entry("name").or_insert(label.into());
        }
        elements.push((id, Element { place: format!("line {line}"), properties }));
    }
    (numbered + &text[copied..], elements)
}

fn meaning(paint: &usvg::Paint) -> Paint {
    match paint {
        usvg::Paint::Color(colour) => palette::meaning([colour.red, colour.green, colour.blue]),
        _ => Paint::Nothing,
    }
}

fn convert(path: &usvg::Path, element: &Element, to_map: DAffine2) -> Result<Option<Feature>> {
    let transform = to_map * bakehouse_svg::to_affine(path.abs_transform());
    ensure!(transform.is_finite(), "its transform is not finite");
    let lines = bakehouse_svg::flatten(path.data(), transform, CURVE_STEP_M);
    let mut properties = element.properties.clone();
    let filled = path.fill().map(|fill| meaning(fill.paint()));
    let is_closed = path.data().segments().any(|segment| segment == PathSegment::Close);
    if !properties.contains_key("kind") {
        let kind = match (filled, path.stroke().map(|stroke| meaning(stroke.paint()))) {
            (Some(Paint::Area(kind)), stroke) if is_closed || stroke.is_none() => kind,
            (_, Some(Paint::Path)) => "path",
            (_, Some(_)) => "street",
            // The page's background, or a label that was turned into outlines.
            _ => return Ok(None),
        };
        properties.insert("kind".into(), kind.into());
    }
    let kind = typed::kind_of(&properties);
    if let (Some(stroke), Some(Kind::Street | Kind::Alley | Kind::Path)) = (path.stroke(), kind) {
        let width_m = f64::from(stroke.width().get()) * transform.matrix2.determinant().abs().sqrt();
        // A thin line only says where the street is.
        if bakehouse_city::rounded(width_m)
            >= if kind == Some(Kind::Path) { 1.0 } else { 2.0 * Profile::MIN_LANE_WIDTH_M }
        {
            properties.entry("width").or_insert(((width_m * 100.0).round() / 100.0).into());
        }
    }
    let figure = match kind {
        Some(Kind::Area(_)) => Figure::Polygons(super::nesting::nest(lines)),
        _ => Figure::Lines(lines.into_iter().map(|line| line.into_iter().map(unraised).collect()).collect()),
    };
    Ok(Some(Feature { place: element.place.clone(), figure, properties, is_imported: false }))
}
