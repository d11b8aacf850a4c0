//! The limits that a budget may set.

use bakehouse_files::text;
use toml::Value;

/// One fact that can be capped.
#[derive(Debug)]
pub struct Limit {
    /// Its key in a budget.
    pub key: &'static str,
    /// The fact that it caps.
    pub fact: &'static str,
    pub unit: Unit,
    /// The files that have that fact, for the message about one that does not.
    pub applies_to: &'static str,
}

/// How a limit's amounts are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    /// A whole number of things, with the words for one and for many.
    Count(&'static str, &'static str),
    /// A whole number, or a text such as "2 MiB".
    Bytes,
    /// `true` allows none of these things, and `false` any number.
    Forbidden(&'static str, &'static str),
}

pub const LIMITS: &[Limit] = &[
    Limit { key: "max-bytes", fact: "bytes", unit: Unit::Bytes, applies_to: "any file" },
    Limit {
        key: "max-joints-per-skin",
        fact: "joints_per_skin",
        unit: Unit::Count("joint in a skin", "joints in a skin"),
        applies_to: "glTF and FBX models",
    },
    Limit { key: "max-skins", fact: "skins", unit: Unit::Count("skin", "skins"), applies_to: "glTF and FBX models" },
    Limit {
        key: "max-triangles",
        fact: "triangles",
        unit: Unit::Count("triangle", "triangles"),
        applies_to: "models, frames and navmeshes",
    },
    Limit {
        key: "max-texture-size",
        fact: "texture_size",
        unit: Unit::Count("texel a side", "texels a side"),
        applies_to: "images and models",
    },
    Limit { key: "max-gpu-bytes", fact: "gpu_bytes", unit: Unit::Bytes, applies_to: "images, models and light probes" },
    Limit {
        key: "require-mips",
        fact: "missing_levels",
        unit: Unit::Forbidden("mip level missing", "mip levels missing"),
        applies_to: "images and models",
    },
    Limit { key: "max-tile-bytes", fact: "tile_bytes", unit: Unit::Bytes, applies_to: "tomes and navmeshes" },
    Limit { key: "max-cells", fact: "cells", unit: Unit::Count("cell", "cells"), applies_to: "tomes" },
    Limit { key: "max-portals", fact: "portals", unit: Unit::Count("portal", "portals"), applies_to: "tomes" },
    Limit { key: "max-islands", fact: "islands", unit: Unit::Count("island", "islands"), applies_to: "navmeshes" },
    Limit { key: "max-probes", fact: "probes", unit: Unit::Count("probe", "probes"), applies_to: "light probes" },
    Limit { key: "max-zones", fact: "zones", unit: Unit::Count("zone", "zones"), applies_to: "reverb files" },
    Limit { key: "max-marks", fact: "marks", unit: Unit::Count("mark", "marks"), applies_to: "markup" },
    Limit {
        key: "max-problems",
        fact: "problems",
        unit: Unit::Count("problem", "problems"),
        applies_to: "layouts, traffic and the reports of a city",
    },
];

/// One way to cap a fact: what a key of a budget stands for.
#[derive(Clone, Copy, Debug)]
pub struct CapKind {
    pub limit: &'static Limit,
    /// Whether it caps all the budget's files together.
    pub is_total: bool,
    pub only_warns: bool,
}

/// Smaller amounts are shown without a rounded size after them.
const KIBIBYTE: u64 = 1 << 10;
/// The facts that are the largest of several parts, and mean nothing when added up.
const NON_ADDITIVE_FACTS: [&str; 4] = ["joints_per_skin", "texture_size", "missing_levels", "tile_bytes"];

impl CapKind {
    pub fn all() -> impl Iterator<Item = Self> {
        let ways = [(false, false), (false, true), (true, false), (true, true)];
        let kinds = ways
            .into_iter()
            .flat_map(|(is_total, only_warns)| LIMITS.iter().map(move |limit| Self { limit, is_total, only_warns }));
        kinds.filter(|kind| {
            if kind.is_total {
                kind.limit.can_be_added()
            } else {
                !kind.only_warns || kind.limit.key.starts_with("max-")
            }
        })
    }

    pub fn can_be_waived(&self) -> bool {
        !self.is_total && !self.only_warns
    }

    pub fn key(&self) -> String {
        let severity = if self.only_warns { "warn-" } else { "max-" };
        let scope = if self.is_total { "total-" } else { "" };
        self.limit.key.replacen("max-", &[severity, scope].concat(), 1)
    }

    /// The amount that a budget allows, or how to write one.
    pub fn parse(&self, value: &Value) -> Result<u64, String> {
        let amount = match value {
            _ if matches!(self.limit.unit, Unit::Forbidden(..)) => {
                value.as_bool().map(|on| if on { 0 } else { u64::MAX })
            }
            Value::Integer(amount) => u64::try_from(*amount).ok(),
            Value::Float(amount) if *amount >= 0.0 && amount.fract() == 0.0 => Some(*amount as u64),
            Value::String(size) if self.limit.unit == Unit::Bytes => bakehouse_command::values::bytes(size).ok(),
            _ => None,
        };
        amount.ok_or_else(|| match self.limit.unit {
            Unit::Count(..) => format!("`{}` takes a whole number, 0 or more, without quotes", self.key()),
            Unit::Forbidden(..) => format!("`{}` takes true or false, without quotes", self.key()),
            Unit::Bytes => {
                format!("`{}` takes a number of bytes, or a size such as \"2 MiB\" or \"1.5 MB\"", self.key())
            }
        })
    }

    /// The line of a budget that allows so much.
    pub fn setting(&self, allowed: u64) -> String {
        match self.limit.unit {
            Unit::Forbidden(..) => format!("{} = {}", self.key(), allowed == 0),
            _ => format!("{} = {allowed}", self.key()),
        }
    }
}

impl Limit {
    pub fn can_be_added(&self) -> bool {
        !NON_ADDITIVE_FACTS.contains(&self.fact)
    }

    /// An amount for people. It is exact, since rounding could make one over look equal.
    pub fn show(&self, amount: u64) -> String {
        match self.unit {
            Unit::Count(one, many) | Unit::Forbidden(one, many) => {
                format!("{amount} {}", if amount == 1 { one } else { many })
            }
            Unit::Bytes if amount < KIBIBYTE => text::counted(amount as usize, "byte", "bytes"),
            Unit::Bytes => format!("{amount} bytes ({})", text::byte_size(amount)),
        }
    }
}
