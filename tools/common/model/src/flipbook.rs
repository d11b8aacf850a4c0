//! Meshes that take turns, each scaled to zero while the others show.

use glam::DVec3;

use super::Model;

impl Model {
    /// The most triangles that show at once, at rest or while the animation plays. Only a node that stepped keys
    /// scale to zero is ever left out.
    pub fn peak_triangle_count(&self) -> u64 {
        let mut at_rest = 0;
        let mut at_start = 0;
        let mut changes: Vec<(f64, i64)> = Vec::new();
        for (instance, primitive) in self.drawn() {
            let triangles = primitive.mesh.triangles.len() as i64;
            let node = &self.nodes[instance.node];
            let keys = &node.visibility_keys;
            let is_collapsed = node.local.transform_vector3(DVec3::ONE) == DVec3::ZERO;
            at_rest += if keys.is_empty() || !is_collapsed { triangles } else { 0 };
            at_start += if keys.first().is_none_or(|&(_, shows)| shows) { triangles } else { 0 };
            let change = |pair: &[(f64, bool)]| (pair[1].0, triangles * (i64::from(pair[1].1) - i64::from(pair[0].1)));
            changes.extend(keys.windows(2).map(change));
        }

        // Of changes at one time, those that hide come first.
        changes.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let counts = changes.into_iter().scan(at_start, |count, (_, change)| {
            *count += change;
            Some(*count)
        });
        counts.fold(at_rest.max(at_start), i64::max) as u64
    }
}
