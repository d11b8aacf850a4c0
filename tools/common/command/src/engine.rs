//! `--engine`. Each baker knows what that means for its own output.

use std::fmt;

use clap::{Args, ValueEnum};

/// The option that suits the output to one engine.
#[derive(Args, Clone, Copy, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct EngineOption {
    /// Write what this engine loads rightly, and refuse options that it cannot load
    #[arg(long, help_heading = "Engines", default_value = "generic", ignore_case = true)]
    pub engine: Engine,
}

/// Where the output will be loaded.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, ValueEnum)]
pub enum Engine {
    /// Any reader that follows the formats' specifications
    #[default]
    Generic,
    /// Godot 4
    Godot,
    /// Unity, with glTFast
    Unity,
    /// Unreal Engine 5
    Unreal,
    /// Bevy
    Bevy,
    /// three.js
    Web,
}

impl fmt::Display for Engine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Generic => "a standard reader",
            Self::Godot => "Godot",
            Self::Unity => "Unity",
            Self::Unreal => "Unreal",
            Self::Bevy => "Bevy",
            Self::Web => "three.js",
        })
    }
}
