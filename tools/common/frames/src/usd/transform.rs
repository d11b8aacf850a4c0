//! A prim's world transform and visibility, which depend on its ancestors too.

use anyhow::{Context, Result, bail};
use glam::{DMat4, DQuat, DVec3};
use openusd::sdf::Value;
use openusd::usd::{Prim, TimeCode};

use super::values::{to_numbers, to_token, type_of};

const INVERT: &str = "!invert!";
const RESET: &str = "!resetXformStack!";

/// What places and shows a prim.
pub struct PrimChain {
    /// The prim and its ancestors, without those that have no type. They can be neither hidden nor moved.
    prims: Vec<Prim>,
    /// Innermost first, each with its name in `xformOpOrder`.
    operations: Vec<(Prim, String)>,
}

impl PrimChain {
    /// `lineage` is a prim, followed by its ancestors.
    pub fn new(lineage: Vec<Prim>) -> Result<Self> {
        let mut chain = Self { prims: Vec::new(), operations: Vec::new() };
        let mut inherits = true;
        for prim in lineage {
            match type_of(&prim)?.as_str() {
                "" => continue,
                "Scope" => {}
                _ => {
                    inherits =
                        inherits && chain.add_operations(&prim).with_context(|| prim.path().as_str().to_owned())?
                }
            }
            chain.prims.push(prim);
        }
        Ok(chain)
    }

    /// Returns whether the prim's ancestors move it too.
    fn add_operations(&mut self, prim: &Prim) -> Result<bool> {
        let names: Vec<String> = match prim.attribute("xformOpOrder").get()? {
            Some(Value::TokenVec(names)) => names.into_iter().map(Into::into).collect(),
            Some(Value::StringVec(names)) => names,
            _ => Vec::new(),
        };
        for name in names.into_iter().rev() {
            if name == RESET {
                return Ok(false);
            }
            // The library takes other characters for parts of a path, and may then never return.
            let is_plain = |letter: char| letter.is_alphanumeric() || matches!(letter, ':' | '_');
            let attribute = name.trim_start_matches(INVERT);
            if attribute.is_empty() || !attribute.chars().all(is_plain) {
                bail!("`{name:.80}` is not a name for a transform; export the file again");
            }
            // The library does not evaluate splines, and fails on a binary one.
            if !matches!(prim.attribute(attribute).get_metadata::<Value>("spline"), Ok(None)) {
                bail!("`{attribute}` is animated by a spline, which is not read; export it as time samples");
            }
            self.operations.push((prim.clone(), name));
        }
        Ok(true)
    }

    pub fn is_visible(&self, time: TimeCode) -> Result<bool> {
        for prim in &self.prims {
            if to_token(prim.attribute("visibility").get_at(time)?).as_deref() == Some("invisible") {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn matrix(&self, time: TimeCode) -> Result<DMat4> {
        let mut matrix = DMat4::IDENTITY;
        for (prim, name) in &self.operations {
            let attribute = name.trim_start_matches(INVERT);
            if let Some(value) = prim.attribute(attribute).get_at(time)? {
                let step = operation_matrix(attribute, value)?;
                matrix = if attribute == name { step } else { step.inverse() } * matrix;
            }
        }
        Ok(matrix)
    }

    /// The time codes of the operation with the most samples.
    pub fn time_codes(&self) -> Result<Vec<f64>> {
        let codes = |(prim, name): &(Prim, String)| prim.attribute(name.trim_start_matches(INVERT)).time_sample_times();
        let all = self.operations.iter().map(codes).collect::<Result<Vec<_>>>()?;
        Ok(all.into_iter().max_by_key(Vec::len).unwrap_or_default())
    }
}

/// The matrix of an attribute such as `xformOp:rotateXYZ:pivot`.
fn operation_matrix(attribute: &str, value: Value) -> Result<DMat4> {
    let kind = attribute.split(':').nth(1).unwrap_or_default();
    let operation = kind.trim_end_matches(['X', 'Y', 'Z']);
    let axes: Vec<usize> = kind[operation.len()..].bytes().map(|letter| usize::from(letter - b'X')).collect();
    let rotation = |axis: usize, degrees: f64| DMat4::from_axis_angle(DVec3::AXES[axis], degrees.to_radians());
    Ok(match (operation, &axes[..], &to_numbers(value)[..]) {
        ("translate", [], &[x, y, z]) => DMat4::from_translation(DVec3::new(x, y, z)),
        ("translate", &[axis], &[length]) => DMat4::from_translation(DVec3::AXES[axis] * length),
        ("scale", [], &[x, y, z]) => DMat4::from_scale(DVec3::new(x, y, z)),
        ("scale", &[axis], &[factor]) => DMat4::from_scale(DVec3::ONE + DVec3::AXES[axis] * (factor - 1.0)),
        ("rotate", &[axis], &[degrees]) => rotation(axis, degrees),
        ("rotate", [_, _, _], degrees @ [_, _, _]) => {
            axes.iter().rev().map(|&axis| rotation(axis, degrees[axis])).product()
        }
        ("orient", [], &[x, y, z, w]) => DMat4::from_quat(DQuat::from_xyzw(x, y, z, w).normalize()),
        ("transform", [], cells) if cells.len() == 16 => DMat4::from_cols_slice(cells),
        _ => bail!("the transform `{attribute}` is of a kind that is not read; export with baked transforms"),
    })
}
