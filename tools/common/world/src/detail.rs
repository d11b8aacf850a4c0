//! Levels of detail that stand side by side in one file, as `wall_LOD0`, `wall_LOD1` and so on.

use std::collections::HashSet;

use bakehouse_model::Model;

/// A node's name without its level, and that level.
fn split_level(name: &str) -> Option<(&str, u8)> {
    let rest = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let (stem, mark) = rest.split_at_checked(rest.len().checked_sub("_LOD".len())?)?;
    Some((stem, name[rest.len()..].parse().ok()?)).filter(|_| mark.eq_ignore_ascii_case("_LOD"))
}

/// For each node, whether it is or lies below a coarser level whose finest one is kept too.
pub fn coarse_levels(model: &Model, is_kept: impl Fn(usize) -> bool) -> Vec<bool> {
    let level_of = |node: usize| {
        split_level(&model.nodes[node].name).map(|(stem, level)| ((model.nodes[node].parent, stem), level))
    };
    let kept = (0..model.nodes.len()).filter(|&node| is_kept(node)).filter_map(level_of);
    let finest: HashSet<_> = kept.filter(|&(_, level)| level == 0).map(|(group, _)| group).collect();
    let is_coarse = |node| level_of(node).is_some_and(|(group, level)| level > 0 && finest.contains(&group));
    (0..model.nodes.len()).map(|node| !finest.is_empty() && model.ancestry(node).any(is_coarse)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_level_is_the_number_that_ends_a_name() {
        let levels = ["wall_LOD0", "é_lod12", "wall_LOD", "LOD1", "wallLOD1", "ééé1"].map(super::split_level);
        assert_eq!(levels, [Some(("wall", 0)), Some(("é", 12)), None, None, None, None]);
    }
}
