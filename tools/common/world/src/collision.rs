//! The names by which importers know a mesh that is not drawn, such as a collision shape.

use crate::Object;

/// Unreal's convex, box, sphere and capsule shapes.
const UNREAL_PREFIXES: [&str; 4] = ["ucx_", "ubx_", "usp_", "ucp_"];
/// Godot's collision shapes, occluder shapes, navigation meshes, and nodes that are not imported.
const GODOT_SUFFIXES: [&str; 5] = ["colonly", "convcolonly", "occonly", "navmesh", "noimp"];

impl Object<'_> {
    /// Whether its node or its mesh has a name for which Unreal or Godot would not draw it.
    pub fn is_collision_only(&self) -> bool {
        let mesh = &self.model.meshes[self.instances[0].mesh];
        is_collision_name(&self.model.nodes[self.key.node].name) || is_collision_name(&mesh.name)
    }
}

fn is_collision_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    // Editors number a copy, as in `wall-colonly.001`.
    let unnumbered = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || "._ ".contains(letter));
    let has_suffix = |suffix| unnumbered.strip_suffix(suffix).is_some_and(|rest| rest.ends_with(['-', '_', '$']));
    UNREAL_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || GODOT_SUFFIXES.into_iter().any(has_suffix)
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
