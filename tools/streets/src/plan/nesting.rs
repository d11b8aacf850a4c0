//! Sorts loose rings into outlines and holes.

use bakehouse_city::plane::{self, Ring, ShapeIndex};
use glam::DVec3;

use super::unraised;

/// Rings as polygons, where one inside an odd number of others is a hole.
pub fn nest(rings: Vec<Ring>) -> Vec<Vec<Vec<DVec3>>> {
    let shapes: Vec<[Vec<Ring>; 1]> =
        rings.into_iter().filter(|ring| ring.len() >= 3).map(|ring| [vec![plane::anticlockwise(ring)]]).collect();
    let index = ShapeIndex::new(shapes.iter().map(|shape| &shape[..]));
    let ring = |number: usize| &shapes[number][0][0];
    let area = |number: usize| plane::signed_area(ring(number));
    let around = |number: usize| -> Vec<usize> {
        index.at(ring(number)[0]).filter(|&other| area(other) > area(number)).collect()
    };
    let raised = |number: usize| ring(number).iter().copied().map(unraised).collect::<Vec<_>>();
    let mut polygons: Vec<Vec<Vec<DVec3>>> = vec![Vec::new(); shapes.len()];
    for number in 0..shapes.len() {
        let around = around(number);
        match around.iter().copied().min_by(|&a, &b| area(a).total_cmp(&area(b))) {
            Some(outline) if around.len() % 2 == 1 => polygons[outline].push(raised(number)),
            _ => polygons[number].insert(0, raised(number)),
        }
    }
    polygons.retain(|rings| !rings.is_empty());
    polygons
}
