//! The limits that a budget may set.

use bakehouse_command::text;
use toml::Value;

/// A cap on one fact of each file.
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
        applies_to: "models and frames",
    },
    Limit {
        key: "max-texture-size",
        fact: "texture_size",
        unit: Unit::Count("texel a side", "texels a side"),
        applies_to: "images and models",
    },
    Limit { key: "max-gpu-bytes", fact: "gpu_bytes", unit: Unit::Bytes, applies_to: "images and models" },
    Limit {
        key: "require-mips",
        fact: "missing_levels",
        unit: Unit::Forbidden("mip level missing", "mip levels missing"),
        applies_to: "images and models",
    },
    Limit { key: "max-tile-bytes", fact: "tile_bytes", unit: Unit::Bytes, applies_to: "tomes" },
    Limit { key: "max-cells", fact: "cells", unit: Unit::Count("cell", "cells"), applies_to: "tomes" },
    Limit { key: "max-portals", fact: "portals", unit: Unit::Count("portal", "portals"), applies_to: "tomes" },
];

const BYTE_UNITS: [(&str, u64); 9] = [
    ("B", 1),
    ("kB", 1_000),
    ("MB", 1_000_000),
    ("GB", 1_000_000_000),
    ("TB", 1_000_000_000_000),
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
    ("TiB", 1 << 40),
];

impl Limit {
    /// The amount that a budget allows, or how to write one.
    pub fn parse(&self, value: &Value) -> Result<u64, String> {
        let amount = match value {
            _ if matches!(self.unit, Unit::Forbidden(..)) => value.as_bool().map(|on| if on { 0 } else { u64::MAX }),
            Value::Integer(amount) => u64::try_from(*amount).ok(),
            Value::Float(amount) if *amount >= 0.0 && amount.fract() == 0.0 => Some(*amount as u64),
            Value::String(size) if self.unit == Unit::Bytes => parse_size(size),
            _ => None,
        };
        amount.ok_or_else(|| match self.unit {
            Unit::Count(..) => format!("`{}` takes a whole number, 0 or more, without quotes", self.key),
            Unit::Forbidden(..) => format!("`{}` takes true or false, without quotes", self.key),
            Unit::Bytes => format!("`{}` takes a number of bytes, or a size such as \"2 MiB\" or \"1.5 MB\"", self.key),
        })
    }

    /// As a budget that allows so much would set it.
    pub fn setting(&self, allowed: u64) -> String {
        match self.unit {
            Unit::Forbidden(..) => format!("{} = {}", self.key, allowed == 0),
            _ => format!("{} = {allowed}", self.key),
        }
    }

    /// An amount for people. It is exact, since rounding could make one over look equal.
    pub fn show(&self, amount: u64) -> String {
        match self.unit {
            Unit::Count(one, many) | Unit::Forbidden(one, many) => {
                format!("{amount} {}", if amount == 1 { one } else { many })
            }
            Unit::Bytes if amount < 1 << 10 => text::counted(amount as usize, "byte", "bytes"),
            Unit::Bytes => format!("{amount} bytes ({})", text::byte_size(amount)),
        }
    }
}

/// In integers, as "4.35 MB" in floating point comes out a byte short.
fn parse_size(size: &str) -> Option<u64> {
    let size = size.trim();
    let (number, unit) = size.split_at(size.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(size.len()));
    let unit = if unit.is_empty() { "B" } else { unit.trim_start() };
    let (_, unit_bytes) = BYTE_UNITS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(unit))?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let divisor = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    (digits.checked_mul(unit_bytes.into())? / divisor).try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_exact() {
        for (size, bytes) in [("2 MiB", 2_097_152), ("4.35 MB", 4_350_000), ("1.5kib", 1536), (" 12 ", 12), ("0 B", 0)]
        {
            assert_eq!(parse_size(size), Some(bytes), "{size}");
        }
        for size in ["", "MB", "2 M", "-1 B", "1,5 MB", "1.2.3 kB", "99999999999 TiB"] {
            assert_eq!(parse_size(size), None, "{size}");
        }
    }
}
