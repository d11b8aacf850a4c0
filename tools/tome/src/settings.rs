//! What an artist can choose.

use std::path::PathBuf;

use anyhow::{Context, Result};
use bakehouse_command::{UpAxis, values};
use bakehouse_world::WorldOptions;
use clap::Args;
use serde::{Deserialize, Serialize};

/// How a level becomes a tome.
#[derive(Args, Clone, Debug)]
pub struct Settings {
    /// The size of the smallest openings that are told apart. Smaller culls more, and makes the tome larger
    #[arg(long, value_name = "METRES", default_value_t = 0.5, value_parser = values::between(1e-6, 1e6))]
    pub smallest_hole: f64,
    /// Sealed space with a larger share of back faces around it gets no cells, 0 to 1
    #[arg(long, value_name = "SHARE", default_value_t = 0.5, value_parser = values::between_f32(0.0, 1.0))]
    pub backface_threshold: f32,
    /// A box that cameras stay in, by two corners; may be repeated [default: everywhere]
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_parser = parse_box, allow_hyphen_values = true)]
    pub view_box: Vec<[[f64; 3]; 2]>,
    /// The voxel grid's turn about +Y [default: that of the level's walls]
    #[arg(long, value_name = "DEGREES", value_parser = values::between(-360.0, 360.0), allow_hyphen_values = true)]
    pub grid_angle: Option<f64>,
    /// Where the preview's camera stands [default: on the floor where it sees most]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, requires = "look_at", allow_hyphen_values = true)]
    pub eye: Option<[f64; 3]>,
    /// The point that the preview's camera looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, requires = "eye", allow_hyphen_values = true)]
    pub look_at: Option<[f64; 3]>,
}

/// Which models are the level, and what their nodes are for. Baking and verifying share these.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Level")]
pub struct LevelOptions {
    /// The level, in one model or several: glTF, GLB, FBX, OBJ or PLY
    #[arg(value_name = "LEVEL", required = true)]
    pub models: Vec<PathBuf>,
    /// The choice of nodes, and the models' axes and units.
    #[command(flatten)]
    pub world: WorldOptions,
    /// Connected surfaces with less area hide nothing [default: 16 times the hole's square, and at least 2]
    #[arg(long, value_name = "SQUARE_METRES", value_parser = values::non_negative)]
    pub smallest_occluder: Option<f64>,
    /// Cut larger objects into clusters of about this size, which are culled separately
    #[arg(long, value_name = "METRES", value_parser = values::positive)]
    pub cluster_size: Option<f64>,
    /// Nodes that always occlude, however small they are
    #[arg(long, value_name = "PATTERN")]
    pub occluders: Vec<String>,
    /// Nodes that hide nothing, such as those that the game moves
    #[arg(long, value_name = "PATTERN")]
    pub non_occluders: Vec<String>,
    /// Nodes that are never reported
    #[arg(long, value_name = "PATTERN")]
    pub non_targets: Vec<String>,
    /// Doors, modelled shut, that queries can open and close
    #[arg(long, value_name = "PATTERN")]
    pub gates: Vec<String>,
    /// Nodes whose boxes cameras stay in; they are not part of the level
    #[arg(long, value_name = "PATTERN")]
    pub view_volumes: Vec<String>,
}

/// The options that decide what a level's objects and gates are. A tome keeps them, so that `verify` can read its level
/// in the same way.
#[derive(Default, Deserialize, PartialEq, Serialize)]
#[serde(default, rename_all = "kebab-case")]
struct StoredOptions {
    nodes: Vec<String>,
    ignore: Vec<String>,
    z_up: bool,
    scale: Option<f64>,
    cluster_size: Option<f64>,
    non_targets: Vec<String>,
    gates: Vec<String>,
    view_volumes: Vec<String>,
}

impl LevelOptions {
    /// As JSON.
    pub(crate) fn to_stored(&self) -> Vec<u8> {
        let WorldOptions { selection, source } = self.world.clone();
        let stored = StoredOptions {
            nodes: selection.nodes,
            ignore: selection.ignore,
            z_up: source.up == Some(UpAxis::Z),
            scale: source.scale,
            cluster_size: self.cluster_size,
            non_targets: self.non_targets.clone(),
            gates: self.gates.clone(),
            view_volumes: self.view_volumes.clone(),
        };
        serde_json::to_vec(&stored).expect("these are texts and finite numbers")
    }

    /// Takes those that were not given from what [`Self::to_stored`] wrote. A tome of version 1 stores nothing.
    pub(crate) fn complete_from(&mut self, stored: &[u8]) -> Result<()> {
        if stored.is_empty() {
            return Ok(());
        }
        let stored: StoredOptions =
            serde_json::from_slice(stored).context("the tome's options are damaged; bake it again")?;
        let WorldOptions { selection, source } = &mut self.world;
        for (given, stored) in [
            (&mut selection.nodes, stored.nodes),
            (&mut selection.ignore, stored.ignore),
            (&mut self.non_targets, stored.non_targets),
            (&mut self.gates, stored.gates),
            (&mut self.view_volumes, stored.view_volumes),
        ] {
            if given.is_empty() {
                *given = stored;
            }
        }
        source.up = source.up.or(stored.z_up.then_some(UpAxis::Z));
        source.scale = source.scale.or(stored.scale);
        self.cluster_size = self.cluster_size.or(stored.cluster_size);
        Ok(())
    }
}

fn parse_box(text: &str) -> Result<[[f64; 3]; 2], String> {
    let [x0, y0, z0, x1, y1, z1] = values::numbers(text).ok_or("expected six numbers: X,Y,Z,X,Y,Z")?;
    Ok([[x0, y0, z0], [x1, y1, z1]])
}
