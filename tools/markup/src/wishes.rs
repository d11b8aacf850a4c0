//! What artists forbid or force, by the extras of nodes, meshes and materials.

use anyhow::{Context, Result};
use bakehouse_model::Material;
use bakehouse_world::{Level, NodeKey, Role, read_switch};

/// What can be marked.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Kind {
    Ledge,
    Perch,
    Climb,
    Run,
    Vault,
    Swing,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Wish {
    Forbidden,
    /// The geometry decides.
    Found,
    Forced,
}

pub struct Wishes {
    /// For each drawn primitive, by kind.
    of_drawn: Vec<[Wish; Kind::ALL.len()]>,
    /// The nodes that force a kind themselves, and not through a node above them.
    pub forcing: Vec<(Kind, NodeKey)>,
    pub warnings: Vec<String>,
}

impl Kind {
    pub const ALL: [Self; 6] = [Self::Ledge, Self::Perch, Self::Climb, Self::Run, Self::Vault, Self::Swing];

    /// Its key in extras, and the start of its ids.
    pub fn key(self) -> &'static str {
        ["ledge", "perch", "climb", "wall_run", "vault", "swing"][self as usize]
    }

    /// Its list in the file.
    pub fn list(self) -> &'static str {
        ["ledges", "perches", "climbable_walls", "runnable_walls", "vaults", "swing_volumes"][self as usize]
    }
}

impl Wishes {
    /// A kind's own key wins over `markup`, and for each key a node wins over a material.
    pub fn read(level: &Level, obstacles: &[String]) -> Result<Self> {
        let world = &level.world;
        let any = world.role("markup", &[], obstacles)?;
        let roles: Vec<Role> = Kind::ALL.iter().map(|kind| world.role(kind.key(), &[], &[])).collect::<Result<_>>()?;
        let read_drawn = |key: NodeKey, material: &Material| {
            let switch = |name: &str| {
                let file = world.models[key.model].path.display();
                read_switch(&material.extras, name).with_context(|| format!("{file}: material `{}`", material.name))
            };
            let mut wishes =
                [if any.of(key).or(switch("markup")?) == Some(false) { Wish::Forbidden } else { Wish::Found }; _];
            for kind in Kind::ALL {
                if let Some(is_on) = roles[kind as usize].of(key).or(switch(kind.key())?) {
                    wishes[kind as usize] = if is_on { Wish::Forced } else { Wish::Forbidden };
                }
            }
            Ok(wishes)
        };
        let of_drawn = level.scene.drawn().map(|drawn| read_drawn(drawn.key, drawn.material)).collect::<Result<_>>()?;
        let pairs = world.nodes().iter().flat_map(|&key| Kind::ALL.map(|kind| (kind, key)));
        let forcing = pairs.filter(|&(kind, key)| roles[kind as usize].holder(key) == Some(key)).collect();
        Ok(Self { of_drawn, forcing, warnings: any.warnings })
    }

    #[inline]
    pub fn of(&self, drawn: usize, kind: Kind) -> Wish {
        self.of_drawn[drawn][kind as usize]
    }
}
