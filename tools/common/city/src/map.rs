//! Previews that look like a map.

use anyhow::Result;
use bakehouse_files::text;
use bakehouse_preview::{Canvas, Colour};
use glam::{DVec2, DVec3, Vec2, Vec3};

use crate::plane::{self, Rect, Shape};
use crate::{AreaKind, Class, Face, FaceKind, Layout, Problem, Side};

/// A map's longer side is this many pixels, unless that would be finer or coarser than the next two allow.
const USUAL_SIDE: f64 = 1600.0;
const MAX_SIDE: f64 = 3200.0;
const MAX_METRES_PER_PIXEL: f64 = 1.0;
const MIN_WIDTH: usize = 640;
/// It is drawn so many times larger, and reduced, for smooth edges.
const OVERSAMPLING: usize = 2;
const LINE_HEIGHT: usize = Canvas::GLYPH_SIZE + 6;
/// So many problems are spelled out below the map.
const MAX_LISTED: usize = 20;
const MARK_RADIUS: f64 = 7.0;
/// Toward the light that shades hills, as east, north and up.
const SUN: Vec3 = Vec3::new(-0.5, 0.5, 0.7);

const LAND: Colour = [226, 221, 208];
const SIDEWALK: Colour = [190, 187, 181];
const ROAD: Colour = [92, 95, 102];
const MAIN_ROAD: Colour = [122, 104, 78];
const JUNCTION: Colour = [74, 77, 85];
const TUNNEL: Colour = [160, 166, 186];
const PAINT: Colour = [245, 245, 240];
const INK: Colour = [20, 20, 24];
const PROBLEM: Colour = [225, 35, 45];

/// A colour for one of several kinds of thing, by its number.
pub fn category(number: usize) -> Colour {
    const COLOURS: [Colour; 10] = [
        [190, 90, 66],
        [70, 122, 184],
        [214, 160, 48],
        [66, 150, 120],
        [142, 96, 176],
        [196, 112, 150],
        [84, 176, 196],
        [140, 150, 52],
        [136, 98, 70],
        [60, 66, 140],
    ];
    let colour = COLOURS[number % COLOURS.len()];
    match number / COLOURS.len() % 3 {
        0 => colour,
        1 => colour.map(|part| part / 2),
        _ => colour.map(|part| part.midpoint(u8::MAX)),
    }
}

/// A map that is being drawn.
pub struct Map<'a> {
    layout: &'a Layout,
    canvas: Canvas,
    bounds: Rect,
    /// Of the finished picture.
    pixels_per_m: f64,
    labels: Vec<(DVec2, String)>,
}

impl<'a> Map<'a> {
    /// An empty map of a layout's boundary.
    pub fn blank(layout: &'a Layout) -> Self {
        let bounds = layout.bounds();
        let longest_m = bounds.size().max_element();
        let pixels_per_m = (longest_m / MAX_METRES_PER_PIXEL).clamp(USUAL_SIDE, MAX_SIDE) / longest_m;
        let [width, height] = (bounds.size() * pixels_per_m).ceil().to_array().map(|side| (side as usize).max(1));
        let canvas = Canvas::new(width * OVERSAMPLING, height * OVERSAMPLING);
        Self { layout, canvas, bounds, pixels_per_m, labels: Vec::new() }
    }

    /// The layout's ground, with its parks, buildings, lanes and crossings.
    pub fn of(layout: &'a Layout) -> Self {
        let mut map = Self::blank(layout);
        map.fill(&layout.boundary, LAND);
        let colours =
            [(AreaKind::Park, [168, 204, 146]), (AreaKind::Plaza, [232, 214, 170]), (AreaKind::Water, [140, 186, 222])];
        colours.into_iter().for_each(|(kind, colour)| map.fill_areas(kind, colour));
        map.shade_hills();
        for path in &layout.paths {
            map.stroke(&path.line.places().collect::<Vec<_>>(), path.width_m, [205, 178, 140]);
        }
        map.fill_areas(AreaKind::Building, [204, 178, 164]);
        for level in layout.levels() {
            map.draw_level(level);
        }
        map.fill_areas(AreaKind::Modifier, [150, 90, 170]);
        let outside = plane::difference(&[vec![map.bounds.grown(1.0).ring()]], &layout.boundary);
        map.fill(&outside, Canvas::BACKGROUND);
        for district in layout.areas.iter().filter(|area| area.kind == AreaKind::District) {
            plane::shape_edges(&district.shapes).for_each(|edge| map.stroke(&edge, 0.0, [150, 110, 190]));
            map.labels.push((Rect::of_shapes(&district.shapes).centre(), district.name().to_uppercase()));
        }
        map
    }

    fn fill_areas(&mut self, kind: AreaKind, colour: Colour) {
        self.layout.areas.iter().filter(|area| area.kind == kind).for_each(|area| self.fill(&area.shapes, colour));
    }

    fn shade_hills(&mut self) {
        let Some(land) = &self.layout.land else { return };
        let metres_per_pixel = 1.0 / (self.pixels_per_m * OVERSAMPLING as f64);
        let corner = DVec2::new(self.bounds.min.x, self.bounds.max.y);
        self.canvas.tint(|x, y| {
            let place = corner + DVec2::new(x as f64, -(y as f64)) * metres_per_pixel;
            let rise =
                |axis: DVec2| (land.at(place + axis * land.spacing_m) - land.at(place - axis * land.spacing_m)) as f32;
            let normal = Vec3::new(-rise(DVec2::X), -rise(DVec2::Y), 2.0 * land.spacing_m as f32);
            (normal.normalize().dot(SUN) / SUN.z).clamp(0.5, 1.1)
        });
    }

    fn draw_level(&mut self, level: i32) {
        let layout = self.layout;
        let faces = || layout.faces.iter().filter(|face| face.level == level && face.kind != FaceKind::Block);
        if level > 0 {
            let edges = faces().flat_map(|face| plane::shape_edges(&face.shapes));
            edges.for_each(|edge| self.stroke(&edge, 2.0 / self.pixels_per_m, INK));
        }
        let colour = |face: &Face| match (face.kind, &face.road) {
            _ if level < 0 => TUNNEL,
            (FaceKind::Sidewalk, _) => SIDEWALK,
            (_, Some(road)) if layout.road(road).profile.class >= Class::Primary => MAIN_ROAD,
            (FaceKind::Road, _) => ROAD,
            _ => JUNCTION,
        };
        faces().for_each(|face| self.fill(&face.shapes, colour(face)));
        if level < 0 || self.pixels_per_m < 1.0 {
            return;
        }
        for road in layout.outer_roads().filter(|road| road.profile.level == level) {
            let [start, end] = road.stops();
            for lane in road.profile.lanes().skip(1) {
                let border = f64::from(if lane > 0 { lane - 1 } else { lane });
                let colour = if border == 0.0 { [235, 205, 110] } else { [170, 172, 176] };
                self.stroke(
                    &road.line.parallel(start, end, road.profile.border_m(border, layout.drive_on)),
                    0.0,
                    colour,
                );
            }
            if !road.profile.is_two_way() {
                let middle = start.midpoint(end);
                let onward = if road.profile.lanes_forward > 0 { Side::Left } else { Side::Right }.sign();
                self.arrow(road.line.beside(middle, 0.0), road.line.tangent(middle) * onward, PAINT);
            }
        }
        for crossing in layout.crossings.iter().filter(|crossing| crossing.level == level && crossing.marked) {
            self.fill(&crossing.shapes(layout.road(&crossing.road)), [205, 206, 208]);
        }
    }

    fn pixel(&self, place: DVec2) -> Vec2 {
        (DVec2::new(place.x - self.bounds.min.x, self.bounds.max.y - place.y) * self.pixels_per_m).as_vec2()
    }

    /// Fills one ring.
    pub fn fill_ring(&mut self, ring: &[DVec2], colour: Colour) {
        self.fill_edges(plane::edges(ring), colour);
    }

    /// Fills shapes.
    pub fn fill(&mut self, shapes: &[Shape], colour: Colour) {
        self.fill_edges(plane::shape_edges(shapes), colour);
    }

    fn fill_edges(&mut self, edges: impl Iterator<Item = [DVec2; 2]>, colour: Colour) {
        let edges: Vec<[Vec2; 2]> = edges.map(|ends| ends.map(|end| self.pixel(end) * OVERSAMPLING as f32)).collect();
        self.canvas.fill(&edges, colour);
    }

    /// The height that each pixel shows, before any triangle is drawn.
    pub fn depths(&self) -> Vec<f32> {
        vec![f32::NEG_INFINITY; self.canvas.size().0 * self.canvas.size().1]
    }

    /// Fills a triangle of east, north and height, where it faces up and is higher than what is there.
    pub fn fill_triangle(&mut self, corners: [DVec3; 3], colour: Colour, depths: &mut [f32]) {
        let pixels = corners.map(|corner| self.pixel(corner.truncate()) * OVERSAMPLING as f32);
        let (width, height) = self.canvas.size();
        let first = (pixels[0].min(pixels[1]).min(pixels[2]) - 0.5).ceil().as_usizevec2();
        let last = (pixels[0].max(pixels[1]).max(pixels[2]) + 0.5).as_usizevec2().min([width, height].into());
        for (x, y) in (first.y..last.y).flat_map(|y| (first.x..last.x).map(move |x| (x, y))) {
            let [a, b, c] = pixels.map(|pixel| pixel - Vec2::new(x as f32, y as f32) - 0.5);
            let weights = Vec3::new(c.perp_dot(b), a.perp_dot(c), b.perp_dot(a));
            let height_m = weights.dot(corners.map(|corner| corner.z as f32).into()) / weights.element_sum();
            if weights.min_element() >= 0.0 && height_m > depths[y * width + x] {
                depths[y * width + x] = height_m;
                self.canvas.put(x, y, colour);
            }
        }
    }

    /// Draws a line, never so thin that it would break up.
    pub fn stroke(&mut self, points: &[DVec2], width_m: f64, colour: Colour) {
        let half_m = width_m.max(1.0 / self.pixels_per_m) / 2.0;
        for &[a, b] in points.array_windows() {
            let aside = (b - a).normalize_or_zero().perp() * half_m;
            self.fill_ring(&[a - aside, b - aside, b + aside, a + aside], colour);
        }
    }

    /// Draws an arrow's head.
    pub fn arrow(&mut self, place: DVec2, direction: DVec2, colour: Colour) {
        self.fill_ring(
            &[[1.5, 0.0], [-1.0, 0.8], [-1.0, -0.8]].map(|corner| place + direction.rotate(corner.into())),
            colour,
        );
    }

    /// The picture, with a numbered mark at each problem, and below it a key, a scale and the first problems.
    pub fn png(mut self, key: &[(&str, Colour)], problems: &[Problem]) -> Result<Vec<u8>> {
        for problem in problems {
            let radius_m = MARK_RADIUS / self.pixels_per_m;
            let mut ring = plane::circle(problem.at.into(), radius_m);
            ring.push(ring[0]);
            self.stroke(&ring, radius_m / 3.0, PROBLEM);
        }
        let picture = self.canvas.reduced(OVERSAMPLING);
        let (width, height) = picture.size();
        let mut lines: Vec<String> = Problem::warnings(&problems[..problems.len().min(MAX_LISTED)]);
        if problems.len() > MAX_LISTED {
            lines.push(format!("{} in all", text::counted(problems.len(), "problem", "problems")));
        }
        lines.extend(self.layout.credit.clone());

        let key = self.draw_key(width.max(MIN_WIDTH), key);
        let text_top = height + key.size().1;
        let mut sheet = Canvas::new(width.max(MIN_WIDTH), text_top + lines.len() * LINE_HEIGHT);
        sheet.paste(0, 0, &picture);
        for (place, label) in &self.labels {
            let at = self.pixel(*place) - Vec2::X * (label.chars().count() * Canvas::GLYPH_SIZE / 2) as f32;
            outlined(&mut sheet, at, label, [90, 50, 130]);
        }
        for (number, problem) in (1..).zip(problems) {
            outlined(&mut sheet, self.pixel(problem.at.into()) + MARK_RADIUS as f32, &format!("{number}"), PROBLEM);
        }
        sheet.paste(0, height, &key);
        for (row, line) in lines.iter().enumerate() {
            sheet.text(LINE_HEIGHT, text_top + row * LINE_HEIGHT - LINE_HEIGHT / 4, line, Canvas::TEXT_COLOUR);
        }
        sheet.png()
    }

    /// In as many lines as it needs.
    fn draw_key(&self, sheet_width: usize, key: &[(&str, Colour)]) -> Canvas {
        let bar_m = libm::exp10(libm::log10(self.bounds.size().max_element() / 6.0).floor());
        let bar = (bar_m * self.pixels_per_m) as usize;
        let scale = format!("{bar_m} m");
        let swatches = key.iter().map(|&(name, colour)| (name, colour, Canvas::GLYPH_SIZE));
        let mut entries = Vec::new();
        let mut x = LINE_HEIGHT;
        let mut y = LINE_HEIGHT / 2;
        for (name, colour, width) in [(scale.as_str(), Canvas::TEXT_COLOUR, bar)].into_iter().chain(swatches) {
            let whole_width = width + (name.len() + 3) * Canvas::GLYPH_SIZE;
            if x + whole_width > sheet_width {
                x = LINE_HEIGHT;
                y += LINE_HEIGHT;
            }
            entries.push((x, y, name, Canvas::from_fn(width, Canvas::GLYPH_SIZE, |_, _| colour)));
            x += whole_width;
        }
        let mut sheet = Canvas::new(sheet_width, y + LINE_HEIGHT * 3 / 2);
        for (x, y, name, swatch) in entries {
            sheet.paste(x, y, &swatch);
            sheet.text(x + swatch.size().0 + Canvas::GLYPH_SIZE / 2, y, name, Canvas::TEXT_COLOUR);
        }
        sheet
    }

    /// The key to the colours of [`Self::of`].
    pub const KEY: [(&'static str, Colour); 5] =
        [("road", ROAD), ("main road", MAIN_ROAD), ("junction", JUNCTION), ("sidewalk", SIDEWALK), ("tunnel", TUNNEL)];
}

/// Text that can be read on any ground.
fn outlined(sheet: &mut Canvas, at: Vec2, text: &str, colour: Colour) {
    let x = at.x.max(1.0) as usize;
    let y = at.y.max(1.0) as usize;
    for (dx, dy) in [(0, 1), (2, 1), (1, 0), (1, 2)] {
        sheet.text(x + dx - 1, y + dy - 1, text, PAINT);
    }
    sheet.text(x, y, text, colour);
}
