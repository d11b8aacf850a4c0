//! A plan of the sectors, with the box of each top-level node in its owner's colour.

use anyhow::Result;
use bakehouse_preview::{Canvas, Colour};
use glam::{DVec2, Vec2};

use crate::BakedSectors;
use crate::sorting::Extent;

const SIDE_PIXELS: f64 = 1200.0;
const BORDER_PIXELS: f64 = 4.0;
/// No two neighbours have the same.
const OWNERS: [Colour; 4] = [[70, 140, 200], [96, 170, 110], [190, 160, 80], [170, 115, 190]];
const MARGIN: Colour = [255, 110, 90];

pub fn draw(baked: &BakedSectors) -> Result<Vec<u8>> {
    let sectors = &baked.sorting.sectors;
    let corners = || sectors.iter().flat_map(|contents| contents.sector.corners(contents.sector.margin_m));
    let low = corners().fold(DVec2::INFINITY, DVec2::min);
    let size = corners().fold(DVec2::NEG_INFINITY, DVec2::max) - low;
    let pixels_per_m = SIDE_PIXELS / size.max_element();
    let to_pixel = |point: DVec2| ((point - low) * pixels_per_m + BORDER_PIXELS).as_vec2();
    let far_corner = to_pixel(low + size) + BORDER_PIXELS as f32;
    let mut plan = Canvas::new(far_corner.x as usize, far_corner.y as usize);
    let outline = |plan: &mut Canvas, extent: Extent, colour: Colour| {
        let [min, max] = extent.map(to_pixel);
        for [from, to] in [min, Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y), min].array_windows() {
            plan.line(*from, *to, colour);
        }
    };

    for contents in sectors {
        let [x, z] = contents.sector.place.map(|along| along.rem_euclid(2) as usize);
        contents
            .own
            .iter()
            .for_each(|&piece| outline(&mut plan, baked.sorting.pieces[piece].extent, OWNERS[x + 2 * z]));
    }
    for sector in sectors.iter().map(|contents| contents.sector) {
        outline(&mut plan, sector.corners(0.0), Canvas::TEXT_COLOUR);
        let name = sector.name();
        if ((name.len() + 1) * Canvas::GLYPH_SIZE) as f64 <= sector.size_m * pixels_per_m {
            let corner = to_pixel(sector.corners(0.0)[0]) + BORDER_PIXELS as f32;
            plan.text(corner.x as usize, corner.y as usize, &name, Canvas::TEXT_COLOUR);
        }
    }
    let heaviest = sectors.iter().max_by_key(|contents| baked.own_triangles(contents));
    heaviest
        .into_iter()
        .for_each(|contents| outline(&mut plan, contents.sector.corners(contents.sector.margin_m), MARGIN));
    let title = "Top-level nodes by owner, -Z up. Red: the margin of the sector with most triangles".to_owned();
    Canvas::sheet(&[vec![(title, plan)]]).png()
}
