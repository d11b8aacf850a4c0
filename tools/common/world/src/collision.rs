//! The names by which importers know a mesh that is not drawn, such as a collision shape.

use crate::Object;

/// Unreal's convex, box, sphere and capsule shapes.
const UNREAL_PREFIXES: [&str; 4] = ["ucx_", "ubx_", "usp_", "ucp_"];
const GODOT_COLLISION_SUFFIXES: [&str; 2] = ["colonly", "convcolonly"];
/// Godot's occluder shapes, navigation meshes, and nodes that are not imported.
const GODOT_HELPER_SUFFIXES: [&str; 3] = ["occonly", "navmesh", NOT_IMPORTED];
const NOT_IMPORTED: &str = "noimp";

impl Object<'_> {
    /// Whether its node or its mesh has a name for which Unreal or Godot would not draw it, or lies below a node that
    /// Godot does not import.
    pub fn is_collision_only(&self) -> bool {
        self.names().into_iter().any(is_collision_name) || self.is_helper()
    }

    /// Whether Godot would neither draw it nor collide with it, or a finer level of detail stands for it.
    pub fn is_helper(&self) -> bool {
        let is_helper_name = |name: &str| GODOT_HELPER_SUFFIXES.iter().any(|suffix| has_suffix(name, suffix));
        self.is_coarse
            || self.names().into_iter().any(is_helper_name)
            || self.model.ancestry(self.key.node).any(|above| has_suffix(&self.model.nodes[above].name, NOT_IMPORTED))
    }

    fn names(&self) -> [&str; 2] {
        [&self.model.nodes[self.key.node].name, &self.model.meshes[self.instances[0].mesh].name]
    }
}

fn is_collision_name(name: &str) -> bool {
    let lower_case = name.to_ascii_lowercase();
    UNREAL_PREFIXES.iter().any(|prefix| lower_case.starts_with(prefix))
        || GODOT_COLLISION_SUFFIXES.iter().any(|suffix| has_suffix(name, suffix))
}

fn has_suffix(name: &str, suffix: &str) -> bool {
    // Editors number a copy, as in `wall-colonly.001`.
    let unnumbered = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || "._ ".contains(letter));
    unnumbered.to_ascii_lowercase().strip_suffix(suffix).is_some_and(|rest| rest.ends_with(['-', '_', '$']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_that_is_drawn_as_well_is_not_collision_only() {
        for name in ["UCX_wall_01", "ubx_Door", "wall-colonly", "Wall-ConvColOnly.001", "ramp_colonly 2"] {
            assert!(is_collision_name(name), "{name}");
        }
        for name in ["wall-col", "wall-convcol", "colonly", "my_UCX_wall", "protocolonly"] {
            assert!(!is_collision_name(name), "{name}");
        }
    }
}
