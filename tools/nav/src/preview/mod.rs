//! A plan of each storey: a colour for each island, stripes for areas and gates, the walls, and the links.

mod paths;
mod storeys;

use anyhow::Result;
use bakehouse_geometry::Bounds;
use bakehouse_geometry::barycentrics;
use bakehouse_preview::{Canvas, Colour};
use foldhash::HashSet;
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

pub use self::paths::draw_paths;
use crate::agent_mesh::AgentMesh;
use crate::level::{Level, LinkKind, Role};
use crate::surface::NO_FACE;

const PANEL_PIXELS: f32 = 720.0;
const PANELS_PER_ROW: usize = 3;
const MARGIN_PIXELS: f32 = 12.0;
const STRIPE_PIXELS: i32 = 3;
const MARK_PIXELS: f32 = 5.0;

/// The largest island has the first, and the others take turns with the rest.
const ISLANDS: [Colour; 7] =
    [[70, 140, 200], [96, 170, 110], [190, 160, 80], [150, 115, 190], [70, 170, 165], [190, 120, 140], [150, 165, 80]];
const AREAS: [Colour; 4] = [[15, 50, 110], [95, 60, 25], [20, 85, 45], [85, 35, 100]];
const GATE: Colour = [235, 60, 50];
const WALL: Colour = [205, 205, 205];
const BELOW: Colour = [56, 60, 68];
const LINKS: [Colour; 4] = [[255, 150, 40], [255, 240, 70], [110, 255, 150], [255, 110, 235]];
const MARK: Colour = [255, 255, 255];

/// The level from above, with -Z up.
pub struct View {
    low: Vec2,
    pixels_per_m: f32,
    size: IVec2,
}

/// One agent's mesh, ready to be drawn.
struct Plan<'a> {
    level: &'a Level,
    mesh: &'a AgentMesh,
    view: &'a View,
    faces: Vec<[Vec3; 3]>,
    neighbours: Vec<[u32; 3]>,
    colours: Vec<Colour>,
}

/// A named point, which is drawn on every storey that it is near.
type Mark = (&'static str, Vec3);

/// Each mesh may have a list of marks.
pub fn draw(level: &Level, meshes: &[AgentMesh], marks: &[Vec<Mark>]) -> Result<Vec<u8>> {
    let positions = meshes.iter().flat_map(|AgentMesh { layout, .. }| {
        (0..layout.surface.vertices.len() as u32).map(|vertex| layout.surface.position(vertex, layout.lattice))
    });
    let widest_m = meshes.iter().map(|mesh| mesh.agent.radius_m).fold(0.0, f32::max);
    let view = View::of(Bounds::around(positions.chain(marks.iter().flatten().map(|mark| mark.1))).grown(widest_m));
    let mut rows = Vec::new();
    for (index, mesh) in meshes.iter().enumerate() {
        let marks = marks.get(index).map_or(&[][..], Vec::as_slice);
        let mut panels = Plan::new(level, mesh, &view).panels(marks).into_iter().peekable();
        while panels.peek().is_some() {
            rows.push(panels.by_ref().take(PANELS_PER_ROW).collect::<Vec<_>>());
        }
    }
    let sheet = Canvas::sheet(&rows);
    let legend = legend(level, meshes, &view);
    let mut picture = Canvas::new(sheet.size().0.max(legend.size().0), sheet.size().1 + legend.size().1);
    picture.paste(0, 0, &sheet);
    picture.paste(0, sheet.size().1, &legend);
    picture.png()
}

fn area_colour(area: usize) -> Colour {
    AREAS[area % AREAS.len()]
}

fn legend(level: &Level, meshes: &[AgentMesh], view: &View) -> Canvas {
    let labels = || meshes.iter().flat_map(|mesh| &mesh.layout.zone_labels);
    let has_links = |kind: &LinkKind| meshes.iter().flat_map(|mesh| &mesh.links).any(|link| link.kind == *kind);
    let size_m = view.size.as_vec2() / view.pixels_per_m;
    let mut entries =
        vec![(format!("largest island; each plan is {:.0} by {:.0} m, -Z up", size_m.x, size_m.y), ISLANDS[0])];
    let areas = (1..level.areas.len()).filter(|&area| labels().any(|label| usize::from(label.area) == area));
    entries.extend(areas.map(|area| (format!("stripes: {}", level.areas[area].name), area_colour(area))));
    entries.extend(labels().any(|label| label.gates().next().is_some()).then(|| ("stripes: gate".to_owned(), GATE)));
    entries.extend(
        LinkKind::ALL
            .into_iter()
            .filter(has_links)
            .map(|kind| (format!("line: {}", kind.name()), LINKS[kind as usize])),
    );

    let glyph = Canvas::GLYPH_SIZE;
    let longest = entries.iter().map(|(text, _)| text.chars().count()).max().unwrap_or_default();
    let mut canvas = Canvas::new((longest + 4) * glyph, entries.len() * 2 * glyph);
    for (row, (text, colour)) in entries.iter().enumerate() {
        canvas.paste(glyph, row * 2 * glyph, &Canvas::from_fn(glyph, glyph, |_, _| *colour));
        canvas.text(3 * glyph, row * 2 * glyph, text, Canvas::TEXT_COLOUR);
    }
    canvas
}

impl View {
    fn of(bounds: Bounds) -> Self {
        let pixels_per_m = (PANEL_PIXELS - 2.0 * MARGIN_PIXELS) / bounds.size().xz().max_element();
        let size = (bounds.size().xz() * pixels_per_m + 2.0 * MARGIN_PIXELS).ceil().as_ivec2();
        Self { low: bounds.min.xz() - MARGIN_PIXELS / pixels_per_m, pixels_per_m, size }
    }

    fn to_pixel(&self, position: Vec3) -> Vec2 {
        (position.xz() - self.low) * self.pixels_per_m
    }

    /// Visits the pixels of a triangle, with its height at each.
    fn fill(&self, triangle: [Vec3; 3], mut visit: impl FnMut(IVec2, f32)) {
        let corners @ [a, b, c] = triangle.map(|corner| self.to_pixel(corner));
        let low = a.min(b).min(c).ceil().as_ivec2().max(IVec2::ZERO);
        let high = a.max(b).max(c).floor().as_ivec2().min(self.size - 1);
        for pixel in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y))) {
            if let Some(weights) = barycentrics(corners, pixel.as_vec2()) {
                visit(pixel, weights.dot(triangle.map(|corner| corner.y).into()));
            }
        }
    }

    fn line(&self, canvas: &mut Canvas, [from, to]: [Vec3; 2], colour: Colour) {
        canvas.line(self.to_pixel(from), self.to_pixel(to), colour);
    }
}

impl<'a> Plan<'a> {
    fn new(level: &'a Level, mesh: &'a AgentMesh, view: &'a View) -> Self {
        let surface = &mesh.layout.surface;
        let islands = mesh.islands();
        let mut island_colours = vec![ISLANDS[0]; islands.faces.len()];
        for (island, colour) in islands.largest_first().into_iter().skip(1).zip(ISLANDS[1..].iter().cycle()) {
            island_colours[island] = *colour;
        }
        let position = |corner| surface.position(corner, mesh.layout.lattice);
        let faces = surface.faces.iter().map(|face| face.corners.map(position)).collect();
        let colours = islands.of_face.iter().map(|&island| island_colours[island as usize]).collect();
        Self { level, mesh, view, faces, neighbours: surface.neighbours(), colours }
    }

    fn panels(&self, marks: &[Mark]) -> Vec<(String, Canvas)> {
        let agent = &self.mesh.agent;
        let lattice = self.mesh.layout.lattice;
        let locator = self.mesh.layout.surface.locator(lattice);
        let face_at = |end: Vec3| locator.nearest(end, agent.radius_m).map(|(face, _)| face);
        let link_faces: Vec<_> = self.mesh.links.iter().map(|link| link.positions(lattice).map(face_at)).collect();
        let mut below = Canvas::new(self.view.size.x as usize, self.view.size.y as usize);
        let draw = |faces: Vec<usize>| {
            let mut canvas = below.clone();
            faces.iter().for_each(|&face| {
                self.view.fill(self.faces[face], |pixel, _| below.put(pixel.x as usize, pixel.y as usize, BELOW))
            });
            let bounds = Bounds::around(faces.iter().flat_map(|&face| self.faces[face]));
            let near = bounds.min.y - agent.height_m..=bounds.max.y + agent.height_m;
            self.draw_walls(&mut canvas, self.usual_height(&faces) + agent.height_m / 2.0);
            self.draw_faces(&mut canvas, &faces);
            let on_storey: HashSet<usize> = faces.iter().copied().collect();
            for (link, end_faces) in self.mesh.links.iter().zip(&link_faces) {
                if end_faces.iter().flatten().any(|face| on_storey.contains(face)) {
                    self.view.line(&mut canvas, link.positions(lattice), LINKS[link.kind as usize]);
                }
            }
            for (name, position) in marks.iter().filter(|mark| near.contains(&mark.1.y)) {
                draw_mark(&mut canvas, self.view.to_pixel(*position), name);
            }
            let [low, high] = [bounds.min, bounds.max].map(|corner| self.level.to_world(corner)[1]);
            (format!("{}: y from {low:.1} to {high:.1}", agent.name), canvas)
        };
        storeys::find_storeys(&self.faces, self.view, agent.height_m).into_iter().map(draw).collect()
    }

    /// The median by area of some faces, which are sorted by height.
    fn usual_height(&self, faces: &[usize]) -> f32 {
        let surface = &self.mesh.layout.surface;
        let area = |face: &usize| surface.area(&surface.faces[*face]);
        let mut rest = faces.iter().map(area).sum::<f64>() / 2.0;
        let median = faces.iter().find(|face| {
            rest -= area(face);
            rest <= 0.0
        });
        median.map_or(0.0, |&face| self.faces[face][0].y)
    }

    /// Where the level's triangles cross one height.
    fn draw_walls(&self, canvas: &mut Canvas, height: f32) {
        for triangle in 0..self.level.mesh.triangles.len() {
            let [a, b, c] = self.level.mesh.corners(triangle);
            let edges = [[a, b], [b, c], [c, a]].into_iter().filter(|[from, to]| (from.y < height) != (to.y < height));
            let mut crossings = edges.map(|[from, to]| from.lerp(to, (height - from.y) / (to.y - from.y)));
            if let (Some(from), Some(to)) = (crossings.next(), crossings.next()) {
                let colour = if matches!(self.level.role(triangle as u32), Role::Gate(_)) { GATE } else { WALL };
                self.view.line(canvas, [from, to], colour);
            }
        }
    }

    fn draw_faces(&self, canvas: &mut Canvas, faces: &[usize]) {
        for &face in faces {
            let label = self.mesh.layout.surface.faces[face].label.label;
            let stripe = if label.gates().next().is_some() {
                Some(GATE)
            } else {
                (label.area != 0).then(|| area_colour(label.area.into()))
            };
            self.view.fill(self.faces[face], |pixel, _| {
                let colour =
                    stripe.filter(|_| pixel.element_sum() / STRIPE_PIXELS % 2 == 0).unwrap_or(self.colours[face]);
                canvas.put(pixel.x as usize, pixel.y as usize, colour);
            });
        }
        for &face in faces {
            let [a, b, c] = self.faces[face];
            for (ends, _) in
                [[a, b], [b, c], [c, a]].into_iter().zip(self.neighbours[face]).filter(|&(_, other)| other == NO_FACE)
            {
                self.view.line(canvas, ends, self.colours[face].map(|part| part.midpoint(u8::MAX).midpoint(part)));
            }
        }
    }
}

fn draw_mark(canvas: &mut Canvas, pixel: Vec2, name: &str) {
    for arm in [Vec2::ONE, Vec2::new(1.0, -1.0)] {
        canvas.line(pixel - arm * MARK_PIXELS, pixel + arm * MARK_PIXELS, MARK);
    }
    let room = canvas.size().0.saturating_sub(name.chars().count() * Canvas::GLYPH_SIZE);
    canvas.text(((pixel.x + MARK_PIXELS) as usize).min(room), (pixel.y + MARK_PIXELS) as usize, name, MARK);
}
