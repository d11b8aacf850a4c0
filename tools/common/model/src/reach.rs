//! Bounds where animation may take a mesh. The bounds hold for any mix of a file's animations, at any times.

use bakehouse_geometry::extent_of;
use glam::{BVec3, DMat3, DMat4, DQuat, DVec3};

use crate::{Node, ancestry};

/// Keys that differ from the rest pose by no more than this share of it, or by this much, move nothing. Exporters write
/// such keys for every node.
const STILL_TOLERANCE: f64 = 1e-5;

/// A box by its lowest and highest corner.
pub(crate) type Extent = [DVec3; 2];

/// The box around the products of a point of one box and a point of another, axis by axis.
pub(crate) fn scaled([min, max]: Extent, [least, most]: Extent) -> Extent {
    extent_of([min * least, min * most, max * least, max * most])
}

pub(crate) fn transformed([min, max]: Extent, transform: DMat4) -> Extent {
    let corner = |bits: u8| DVec3::select(BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), min, max);
    extent_of((0..8).map(|bits| transform.transform_point3(corner(bits))))
}

/// Whether all of a range is one value, but for rounding.
pub(crate) fn is_still([min, max]: Extent) -> bool {
    (max - min).max_element() <= STILL_TOLERANCE * max.abs().max_element().max(1.0)
}

/// All the values that a node's transform takes, that at rest included.
#[derive(Clone, Copy)]
pub(crate) struct TransformRange {
    translations: Extent,
    scales: Extent,
    /// `None` if it turns.
    rotation: Option<DQuat>,
    /// Whether it is hidden at times.
    pub blinks: bool,
}

impl TransformRange {
    pub fn at_rest((scale, rotation, translation): (DVec3, DQuat, DVec3)) -> Self {
        Self { translations: [translation; 2], scales: [scale; 2], rotation: Some(rotation), blinks: false }
    }

    pub fn add_translations(&mut self, translations: impl Iterator<Item = DVec3>) {
        self.translations = extent_of(translations.chain(self.translations));
    }

    pub fn add_scales(&mut self, scales: impl Iterator<Item = DVec3>) {
        self.scales = extent_of(scales.chain(self.scales));
    }

    pub fn add_rotations(&mut self, mut rotations: impl Iterator<Item = DQuat>) {
        let is_same = |a: DQuat, b: DQuat| a.abs_diff_eq(b, STILL_TOLERANCE) || a.abs_diff_eq(-b, STILL_TOLERANCE);
        self.rotation = self.rotation.filter(|&rest| rotations.all(|rotation| is_same(rotation, rest)));
    }

    fn moves(&self) -> bool {
        self.blinks || self.rotation.is_none() || !is_still(self.translations) || !is_still(self.scales)
    }
}

/// A box in the space of a node, which some of a mesh's vertices follow.
pub(crate) struct CarriedBox {
    pub carrier: usize,
    pub extent: Extent,
}

/// The nodes of a model with the ranges of their transforms.
pub(crate) struct Rig<'a> {
    pub nodes: &'a [Node],
    /// `None` for a node without keys.
    pub ranges: &'a [Option<TransformRange>],
}

impl Rig<'_> {
    /// Whether a node or one above it is moved or hidden at times.
    pub fn moves(&self, node: usize) -> bool {
        ancestry(self.nodes, node).any(|above| self.ranges[above].is_some_and(|range| range.moves()))
    }

    /// The box in the world around all that some boxes pass through. A skinned vertex is a weighted mean of points in
    /// its joints' boxes, and so lies in it too.
    pub fn reach(&self, boxes: &[CarriedBox]) -> Option<Extent> {
        let reach = extent_of(boxes.iter().flat_map(|carried| self.sweep(carried)));
        (reach[0].is_finite() && reach[1].is_finite()).then_some(reach)
    }

    /// Carries a box up to the world as a box and a radius around it. A turn makes a ball of them, which unlike a box
    /// does not swell with each joint of a limb.
    fn sweep(&self, &CarriedBox { carrier, mut extent }: &CarriedBox) -> Extent {
        let mut radius = 0.0;
        let mut fixed = DMat4::IDENTITY;
        for node in ancestry(self.nodes, carrier) {
            let Some(range) = self.ranges[node].filter(TransformRange::moves) else {
                fixed = self.nodes[node].local * fixed;
                continue;
            };
            extent = scaled(transformed(extent, fixed), range.scales);
            radius *= greatest_stretch(fixed) * farthest_corner(range.scales).max_element();
            fixed = DMat4::IDENTITY;
            if let Some(rotation) = range.rotation {
                extent = transformed(extent, DMat4::from_quat(rotation));
            } else {
                radius += farthest_corner(extent).length();
                extent = [DVec3::ZERO; 2];
            }
            extent = [0, 1].map(|corner| extent[corner] + range.translations[corner]);
        }
        let [min, max] = transformed(extent, fixed);
        radius *= greatest_stretch(fixed);
        [min - radius, max + radius]
    }
}

fn farthest_corner([min, max]: Extent) -> DVec3 {
    min.abs().max(max.abs())
}

/// No length grows by more than this factor, by Gershgorin's theorem. It is exact unless the transform shears.
fn greatest_stretch(transform: DMat4) -> f64 {
    let linear = DMat3::from_mat4(transform);
    ((linear.transpose() * linear).abs() * DVec3::ONE).max_element().sqrt()
}
