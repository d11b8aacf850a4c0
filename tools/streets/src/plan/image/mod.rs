//! Plans that are painted: dark lines are streets, and patches of colour are polygons.

mod skeleton;

use anyhow::{Result, ensure};
use bakehouse_city::geojson::Properties;
use bakehouse_city::plane::{self, Rect, Ring};
use bakehouse_city::{Profile, rounded};
use bakehouse_geometry::UnionFind;
use bakehouse_texture::{Depth, ImageFile};
use glam::{DVec2, DVec3, Vec4};

use super::palette::{self, Paint};
use super::{Feature, Figure, Layer, profile, unraised};

/// 8192 pixels square.
const MAX_PIXELS: usize = 1 << 26;
/// More than this is a photograph or a sketch, and no map.
const MAX_INK_SHARE: f64 = 0.6;
/// A smaller patch is a speck, or the fringe between two colours.
const MIN_PATCH_PIXELS: usize = 24;
/// A patch that is thinner on average is a fringe too.
const MIN_PATCH_WIDTH_PIXELS: f64 = 2.0;
/// Outlines and centre lines keep within so many pixels of the paint.
const TOLERANCE_PIXELS: f64 = 1.2;
/// A narrower line is an alley.
const MIN_STREET_WIDTH_M: f64 = 5.0;

/// Which pixels have some paint, with an empty border one pixel wide.
struct Mask {
    columns: usize,
    pixels: Vec<bool>,
}

impl Mask {
    /// From the image's top left corner, in pixels, with Y up.
    fn corner(&self, index: usize) -> DVec2 {
        DVec2::new((index % self.columns) as f64 - 1.0, 1.0 - (index / self.columns) as f64)
    }
}

/// One pixel is `scale` metres, and the top left corner is the origin.
pub fn read(bytes: &[u8], scale: f64) -> Result<Layer> {
    let mut file = ImageFile::from_bytes(bytes)?;
    let width = file.description.width;
    let height = file.description.height;
    ensure!(width * height <= MAX_PIXELS, "it has {width}x{height} pixels, and the limit is 8192x8192; scale it down");
    let image = file.decode_only_layer(Depth::U8)?;
    let paint_at = |index: usize| {
        let texel = image.get(index % image.width, index / image.width);
        let on_white = Vec4::ONE.lerp(texel, texel.w).truncate();
        palette::meaning((on_white * 255.0).round().to_array().map(|channel| channel as u8))
    };
    let kinds = ["park", "plaza", "water", "building"].map(Paint::Area);
    let paints = [&[Paint::Nothing, Paint::Street, Paint::Path][..], &kinds].concat();
    let number = |paint: Paint| paints.iter().position(|&other| other == paint).unwrap_or(0) as u8;
    let painted: Vec<u8> = (0..image.width * image.height).map(|index| number(paint_at(index))).collect();
    let ink = painted.iter().filter(|&&paint| paint == number(Paint::Street)).count();
    ensure!(ink as f64 <= MAX_INK_SHARE * painted.len() as f64, "most of it is dark; paint black streets on white");

    let size = DVec2::new(image.width as f64, -(image.height as f64)) * scale;
    let mut layer = Layer { bounds: Some(Rect::around([DVec2::ZERO, size])), ..Layer::default() };
    for &paint in paints[1..].iter().filter(|&&paint| painted.contains(&number(paint))) {
        let columns = image.width + 2;
        let mut mask = Mask { columns, pixels: vec![false; columns * (image.height + 2)] };
        for (index, &found) in painted.iter().enumerate() {
            mask.pixels[(index / image.width + 1) * columns + index % image.width + 1] = found == number(paint);
        }
        let found = match paint {
            Paint::Area(kind) => {
                patches(&mask).map(|rings| (Figure::Polygons(vec![rings]), properties(kind, None))).collect()
            }
            _ => lines(mask, paint, scale),
        };
        for (mut figure, properties) in found {
            let first = figure.points().next().copied().unwrap_or_default();
            figure.map(|pixel| pixel * scale);
            let place = format!("pixel {:.0}, {:.0}", first.x, -first.y);
            layer.features.push(Feature { place, figure, properties, is_imported: false });
        }
    }
    Ok(layer)
}

fn properties(kind: &str, width_m: Option<f64>) -> Properties {
    let width = width_m.map(|width_m| ("width".to_owned(), rounded(width_m).into()));
    [("kind".to_owned(), kind.into())].into_iter().chain(width).collect()
}

fn lines(mask: Mask, paint: Paint, scale: f64) -> Vec<(Figure, Properties)> {
    let convert = |stroke: skeleton::Stroke| {
        let width_m = (stroke.width * scale).min(profile::MAX_WIDTH_M);
        let properties = match paint {
            Paint::Path => properties("path", Some(width_m.max(1.0))),
            // A thin line only says where the street is.
            _ if width_m < 1.5 * Profile::MIN_LANE_WIDTH_M => properties("street", None),
            _ if width_m < MIN_STREET_WIDTH_M => properties("alley", None),
            _ => properties("street", Some(width_m)),
        };
        (Figure::Lines(vec![stroke.points.into_iter().map(unraised).collect()]), properties)
    };
    skeleton::strokes(mask).into_iter().map(convert).collect()
}

/// The outline and holes of each patch.
fn patches(mask: &Mask) -> impl Iterator<Item = Vec<Vec<DVec3>>> {
    let columns = mask.columns;
    let set = || (0..mask.pixels.len()).filter(|&index| mask.pixels[index]);
    let mut joined = UnionFind::new(mask.pixels.len());
    for index in set() {
        for neighbour in [index - 1, index - columns].into_iter().filter(|&other| mask.pixels[other]) {
            joined.join(index as u32, neighbour as u32);
        }
    }
    let mut sides = std::collections::BTreeMap::<u32, Vec<[u32; 2]>>::new();
    for index in set() {
        let corners = [index, index + columns, index + columns + 1, index + 1].map(|corner| corner as u32);
        let neighbours = [index - 1, index + columns, index + 1, index - columns];
        for side in (0..4).filter(|&side| !mask.pixels[neighbours[side]]) {
            sides.entry(joined.root(index as u32)).or_default().push([corners[side], corners[(side + 1) % 4]]);
        }
    }
    sides.into_values().filter_map(|sides| {
        let shape = plane::trace_rings(&sides, |corner| mask.corner(corner as usize));
        let area = plane::area(std::slice::from_ref(&shape));
        let is_large = |ring: &&Ring| plane::signed_area(ring).abs() >= MIN_PATCH_PIXELS as f64;
        let simplify = |ring: &Ring| plane::simplified_ring(ring, TOLERANCE_PIXELS).into_iter().map(unraised).collect();
        let is_patch = area >= MIN_PATCH_PIXELS as f64 && 2.0 * area / sides.len() as f64 >= MIN_PATCH_WIDTH_PIXELS;
        is_patch.then(|| shape.iter().filter(is_large).map(simplify).collect())
    })
}
