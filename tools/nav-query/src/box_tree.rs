//! A bounding volume hierarchy in depth-first order, which is walked without a stack.
//!
//! Shared with the baker, and no part of the stable interface.

use glam::Vec3;

/// A box round one item, or round the nodes that follow it.
#[derive(Clone, Copy, Debug)]
pub struct BoxNode {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
    /// The item's index; or, below zero, minus the count of nodes in the branch, with this one.
    pub item: i32,
}

/// The tree over some items' points. It halves the longest side at the median.
pub fn build<Points: IntoIterator<Item = Vec3>>(items: impl Iterator<Item = Points>) -> Vec<BoxNode> {
    let leaf = |(index, points): (usize, Points)| enclose(points.into_iter().map(|point| (point, point)), index as i32);
    let mut leaves: Vec<BoxNode> = items.enumerate().map(leaf).collect();
    let mut nodes = Vec::with_capacity(2 * leaves.len());
    add_branch(&mut leaves, &mut nodes);
    nodes
}

fn enclose(boxes: impl Iterator<Item = (Vec3, Vec3)>, item: i32) -> BoxNode {
    let empty = BoxNode { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY, item };
    boxes.fold(empty, |all, (min, max)| BoxNode { min: all.min.min(min), max: all.max.max(max), item })
}

fn add_branch(leaves: &mut [BoxNode], nodes: &mut Vec<BoxNode>) {
    if leaves.len() <= 1 {
        return nodes.extend_from_slice(leaves);
    }
    nodes.push(enclose(leaves.iter().map(|leaf| (leaf.min, leaf.max)), 1 - 2 * leaves.len() as i32));
    let doubled_centre = |leaf: &BoxNode| leaf.min + leaf.max;
    let centres = enclose(leaves.iter().map(doubled_centre).map(|centre| (centre, centre)), 0);
    let axis = (centres.max - centres.min).max_position();
    let middle = leaves.len() / 2;
    leaves.select_nth_unstable_by(middle, |one, other| {
        doubled_centre(one)[axis].total_cmp(&doubled_centre(other)[axis]).then(one.item.cmp(&other.item))
    });
    let (low, high) = leaves.split_at_mut(middle);
    add_branch(low, nodes);
    add_branch(high, nodes);
}

/// Calls `visit` for each item whose box comes within `reach` of a point along every axis. It may shorten the reach.
#[inline]
pub fn visit_near(nodes: &[BoxNode], point: Vec3, mut reach: Vec3, mut visit: impl FnMut(usize, &mut Vec3)) {
    let mut index = 0;
    while let Some(node) = nodes.get(index) {
        let is_near = (node.min - point).max(point - node.max).cmple(reach).all();
        if is_near && node.item >= 0 {
            visit(node.item as usize, &mut reach);
        }
        index += if is_near || node.item >= 0 { 1 } else { node.item.unsigned_abs() as usize };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_items_in_reach_are_visited_and_no_others() {
        let nodes = build((0..100).map(|index| [Vec3::new((index % 10) as f32, 0.0, (index / 10) as f32)]));
        let mut found = Vec::new();
        visit_near(&nodes, Vec3::new(3.5, 0.0, 7.0), Vec3::splat(0.6), |item, _| found.push(item));
        found.sort_unstable();
        assert_eq!(found, [73, 74]);
    }
}
