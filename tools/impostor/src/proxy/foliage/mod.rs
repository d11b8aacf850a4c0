//! Finds foliage, and replaces it with a billboard cloud: cut-out cards, each of which takes the leaves that lie nearly
//! in its plane (Décoret, Durand, Sillion and Dorsey, "Billboard Clouds for Extreme Model Simplification", 2003).

mod cluster;
mod leaves;

use glam::Vec3;

use self::leaves::{Leaf, find_leaves};
use super::depth_maps::DepthMaps;
use super::moments::Moments;
use crate::oriented_box::OrientedBox;
use crate::source::Source;

/// A billboard is one double-sided rectangle.
pub const BILLBOARD_TRIANGLES: usize = 2;
/// More add texels and overdraw, and hardly change the picture.
const MAX_BILLBOARDS: usize = 512;
/// A leaf that no view sees still weighs this share of one that all see face on.
const HIDDEN_LEAF_WEIGHT: f64 = 0.03;
/// Leaves count as this much wider, in pixels, so that a small one prefers a card that it is parallel to. Projected
/// onto one that it stands on, it would vanish.
const LEAF_SMEAR_PIXELS: f32 = 1.5;
/// The empty rim of a card, in pixels. It takes in what lies between a leaf's sample points.
const CARD_MARGIN_PIXELS: f32 = 0.8;

/// A source's leaves, ready to be clustered.
pub struct Foliage {
    leaves: Vec<Leaf>,
    /// For each leaf, weighted by how much of it viewers see.
    moments: Vec<Moments>,
    source_triangles: usize,
    pixel_size: f32,
    /// The share of the building's pixels that show foliage.
    pub visible_share: f32,
}

pub struct BillboardCloud {
    pub cards: Vec<OrientedBox>,
    /// For each of the source's triangles, its card if it is foliage.
    pub card_of_triangle: Vec<Option<u16>>,
}

impl Foliage {
    pub fn find(source: &Source, depth_maps: &DepthMaps) -> Option<Self> {
        let pixel_size = depth_maps.pixel_size;
        let leaves = find_leaves(source, pixel_size);
        if leaves.iter().all(|leaf| leaf.points.is_empty()) {
            return None;
        }
        let source_triangles = source.scene.mesh.triangles.len();
        let pixels = depth_maps.pixels_by_triangle(source_triangles);
        let pixels_of = |leaf: &Leaf| leaf.triangles.iter().map(|&triangle| pixels[triangle as usize]).sum::<f32>();
        let hidden_weight = HIDDEN_LEAF_WEIGHT * depth_maps.maps.len() as f64 / f64::from(pixel_size * pixel_size);
        let moments_of = |leaf: &Leaf| {
            let weight = f64::from(pixels_of(leaf)) + f64::from(leaf.area) * hidden_weight;
            let weight = weight * f64::from(source.triangle_importance(leaf.triangles[0]).powi(2));
            // A leaf that is cut out at every sample still needs a card.
            let corners = source.scene.mesh.corners(leaf.triangles[0] as usize);
            let points: &[Vec3] = if leaf.points.is_empty() { &corners } else { &leaf.points };
            let mut moments = Moments::ZERO;
            points.iter().for_each(|&point| moments.add_point(point, weight.max(1e-9) / points.len() as f64));
            moments.smear(leaf.normal, LEAF_SMEAR_PIXELS * pixel_size);
            moments
        };
        let moments = leaves.iter().map(moments_of).collect();
        let visible_share = leaves.iter().map(pixels_of).sum::<f32>() / pixels.iter().sum::<f32>().max(1.0);
        Some(Self { leaves, moments, source_triangles, pixel_size, visible_share })
    }

    /// A cloud of at least one card and, beyond that, at most `max_triangles`.
    pub fn build_cloud(&self, max_triangles: usize) -> BillboardCloud {
        let max_cards = (max_triangles / BILLBOARD_TRIANGLES).clamp(1, MAX_BILLBOARDS);
        let mut cloud = BillboardCloud { cards: Vec::new(), card_of_triangle: vec![None; self.source_triangles] };
        for cluster in cluster::cluster_by_plane(&self.moments, max_cards, self.pixel_size) {
            let leaves = || cluster.members.iter().map(|&leaf| &self.leaves[leaf]);
            // The triangles of a cluster that shows nothing get a card that does not exist.
            let points: Vec<Vec3> = leaves().flat_map(|leaf| &leaf.points).copied().collect();
            let card = if points.is_empty() { u16::MAX } else { cloud.cards.len() as u16 };
            for &triangle in leaves().flat_map(|leaf| &leaf.triangles) {
                cloud.card_of_triangle[triangle as usize] = Some(card);
            }
            if !points.is_empty() {
                // The back of a card is lit as the back of its leaves is, so their fronts should agree.
                let facing: f32 = leaves().map(|leaf| leaf.normal.dot(cluster.normal) * leaf.area).sum();
                let normal = cluster.normal * facing.signum();
                cloud.cards.push(OrientedBox::around(
                    &points,
                    cluster.centre,
                    normal,
                    CARD_MARGIN_PIXELS * self.pixel_size,
                ));
            }
        }
        cloud
    }
}
