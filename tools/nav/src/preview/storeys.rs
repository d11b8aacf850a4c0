//! Sorts a mesh's faces into bands of height, in each of which none lies over another.

use glam::Vec3;

use super::View;

/// Any above these share the last.
const MAX_STOREYS: usize = 12;

/// Each storey's faces, from the lowest.
pub fn find_storeys(faces: &[[Vec3; 3]], view: &View, height_m: f32) -> Vec<Vec<usize>> {
    let height = |face: usize| faces[face].iter().map(|corner| corner.y).sum::<f32>() / 3.0;
    let mut order: Vec<usize> = (0..faces.len()).collect();
    order.sort_by(|&one, &other| height(one).total_cmp(&height(other)));

    let mut storeys = Vec::new();
    let mut rest = &order[..];
    while !rest.is_empty() {
        let mut drawn = vec![f32::NAN; view.size.element_product() as usize];
        let mut covers_another = |face: usize| {
            let mut covers = false;
            view.fill(faces[face], |pixel, height| {
                let below = std::mem::replace(&mut drawn[(pixel.y * view.size.x + pixel.x) as usize], height);
                covers |= (height - below).abs() > height_m / 2.0;
            });
            covers
        };
        let first_over = rest.iter().position(|&face| covers_another(face)).filter(|_| storeys.len() + 1 < MAX_STOREYS);
        // The rest of the floor that the face is part of goes up with it.
        let count = first_over.map_or(rest.len(), |over| {
            let below = rest.partition_point(|&face| height(face) < height(rest[over]) - height_m / 2.0);
            if below == 0 { over } else { below }
        });
        storeys.push(rest[..count].to_vec());
        rest = &rest[count..];
    }
    storeys
}
