//! JSON has one kind of number, so glTF lets an integer be written as `8.0` or `8e0`. Serde does not.

use std::collections::BTreeMap;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Number, Value};

use crate::keyframes::Interpolation;

/// The type of a field of the document.
pub trait Field: Sized {
    /// What is parsed in its place.
    type Json: DeserializeOwned;
    fn from_json(json: Self::Json) -> Result<Self, String>;
}

pub fn deserialize<'de, D: Deserializer<'de>, T: Field>(deserializer: D) -> Result<T, D::Error> {
    T::from_json(T::Json::deserialize(deserializer)?).map_err(D::Error::custom)
}

/// Declares types that are parsed as they are.
macro_rules! plain_fields {
    ($($kind:ty),*) => {$(
        impl $crate::gltf::fields::Field for $kind {
            type Json = Self;
            fn from_json(json: Self) -> Result<Self, String> {
                Ok(json)
            }
        }
    )*};
}
pub(super) use plain_fields;

plain_fields!(
    bool,
    f32,
    f64,
    String,
    Value,
    Box<RawValue>,
    Interpolation,
    [f32; 2],
    [f32; 3],
    [f32; 4],
    [f64; 3],
    [f64; 4],
    Box<[f64; 16]>
);

fn to_integer<T: TryFrom<u64>>(number: &Number) -> Result<T, String> {
    let whole = number.as_f64().filter(|float| *float >= 0.0 && float.fract() == 0.0).map(|float| float as u64);
    let integer = number.as_u64().or(whole).and_then(|integer| integer.try_into().ok());
    integer.ok_or_else(|| format!("{number} stands where a count or an index must"))
}

impl Field for usize {
    type Json = Number;
    fn from_json(number: Number) -> Result<Self, String> {
        to_integer(&number)
    }
}

impl Field for u32 {
    type Json = Number;
    fn from_json(number: Number) -> Result<Self, String> {
        to_integer(&number)
    }
}

impl<T: Field> Field for Option<T> {
    type Json = Option<T::Json>;
    fn from_json(json: Self::Json) -> Result<Self, String> {
        json.map(T::from_json).transpose()
    }
}

impl<T: Field> Field for Vec<T> {
    type Json = Vec<T::Json>;
    fn from_json(json: Self::Json) -> Result<Self, String> {
        json.into_iter().map(T::from_json).collect()
    }
}

impl<T: Field> Field for BTreeMap<String, T> {
    type Json = BTreeMap<String, T::Json>;
    fn from_json(json: Self::Json) -> Result<Self, String> {
        json.into_iter().map(|(key, value)| Ok((key, T::from_json(value)?))).collect()
    }
}
