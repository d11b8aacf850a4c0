//! A prim's world transform and visibility, which depend on its ancestors too.

use anyhow::{Result, bail};
use glam::{DMat4, DQuat, DVec3};
use openusd::sdf::Value;
use openusd::usd::{Prim, TimeCode};

const INVERT: &str = "!invert!";
const RESET: &str = "!resetXformStack!";

/// A prim, followed by its ancestors.
pub struct PrimChain(pub Vec<Prim>);

impl PrimChain {
    pub fn is_visible(&self, time: TimeCode) -> Result<bool> {
        for prim in &self.0 {
            if to_token(prim.attribute("visibility").get_at(time)?).as_deref() == Some("invisible") {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn matrix(&self, time: TimeCode) -> Result<DMat4> {
        let mut matrix = DMat4::IDENTITY;
        for (prim, name) in self.operations()? {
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
        let codes = |(prim, name): (&Prim, String)| prim.attribute(name.trim_start_matches(INVERT)).time_sample_times();
        let all = self.operations()?.into_iter().map(codes).collect::<Result<Vec<_>>>()?;
        Ok(all.into_iter().max_by_key(Vec::len).unwrap_or_default())
    }

    /// The transform operations of the prim and its ancestors, innermost first.
    fn operations(&self) -> Result<Vec<(&Prim, String)>> {
        let mut operations = Vec::new();
        for prim in &self.0 {
            let names: Vec<String> = match prim.attribute("xformOpOrder").get()? {
                Some(Value::TokenVec(names)) => names.into_iter().map(Into::into).collect(),
                Some(Value::StringVec(names)) => names,
                _ => Vec::new(),
            };
            for name in names.into_iter().rev() {
                if name == RESET {
                    return Ok(operations);
                }
                // The library takes other characters for parts of a path, and may then never return.
                let is_plain = |letter: char| letter.is_alphanumeric() || matches!(letter, ':' | '_');
                let attribute = name.trim_start_matches(INVERT);
                if attribute.is_empty() || !attribute.chars().all(is_plain) {
                    bail!(
                        "{}: `{name:.80}` is not a name for a transform; export the file again",
                        prim.path().as_str()
                    );
                }
                operations.push((prim, name));
            }
        }
        Ok(operations)
    }
}

pub fn to_token(value: Option<Value>) -> Option<String> {
    match value? {
        Value::Token(token) => Some(token.into()),
        Value::String(text) => Some(text),
        _ => None,
    }
}

/// The components of a number, a vector, a quaternion (real part last) or a matrix, of any precision.
pub fn to_numbers(value: Value) -> Vec<f64> {
    match value {
        Value::Int(number) => vec![number.into()],
        Value::Int64(number) => vec![number as f64],
        Value::Half(number) => vec![number.into()],
        Value::Float(number) => vec![number.into()],
        Value::Double(number) => vec![number],
        Value::Vec3h(parts) => [parts.x, parts.y, parts.z].map(f64::from).into(),
        Value::Vec3f(parts) => [parts.x, parts.y, parts.z].map(f64::from).into(),
        Value::Vec3d(parts) => vec![parts.x, parts.y, parts.z],
        Value::Quath(parts) => [parts.x, parts.y, parts.z, parts.w].map(f64::from).into(),
        Value::Quatf(parts) => [parts.x, parts.y, parts.z, parts.w].map(f64::from).into(),
        Value::Quatd(parts) => vec![parts.x, parts.y, parts.z, parts.w],
        Value::Matrix4d(matrix) => matrix.0.into(),
        _ => Vec::new(),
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
