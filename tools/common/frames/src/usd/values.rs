//! USD's values as plain ones, whatever their precision.

use anyhow::Result;
use glam::{DQuat, DVec3, DVec4, Vec3};
use openusd::sdf::Value;
use openusd::usd::Prim;

/// Such as `Mesh`; empty if it has none.
pub fn type_of(prim: &Prim) -> Result<String> {
    Ok(prim.type_name()?.map(Into::into).unwrap_or_default())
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

pub fn to_vectors(value: Option<Value>) -> Option<Vec<Vec3>> {
    Some(match value? {
        Value::Vec3hVec(all) => all.iter().map(|vector| [vector.x, vector.y, vector.z].map(f32::from).into()).collect(),
        Value::Vec3fVec(all) => all.iter().map(|vector| Vec3::new(vector.x, vector.y, vector.z)).collect(),
        Value::Vec3dVec(all) => all.iter().map(|vector| DVec3::new(vector.x, vector.y, vector.z).as_vec3()).collect(),
        _ => return None,
    })
}

pub fn to_integers(value: Option<Value>) -> Vec<i64> {
    match value {
        Some(Value::IntVec(all)) => all.into_iter().map(i64::from).collect(),
        Some(Value::Int64Vec(all)) => all,
        _ => Vec::new(),
    }
}

pub fn to_quaternions(value: Option<Value>) -> Vec<DQuat> {
    let unit = |parts: [f64; 4]| DQuat::from_vec4(DVec4::from(parts).normalize_or(DVec4::W));
    match value {
        Some(Value::QuathVec(all)) => {
            all.iter().map(|parts| unit([parts.x, parts.y, parts.z, parts.w].map(f64::from))).collect()
        }
        Some(Value::QuatfVec(all)) => {
            all.iter().map(|parts| unit([parts.x, parts.y, parts.z, parts.w].map(f64::from))).collect()
        }
        _ => Vec::new(),
    }
}
