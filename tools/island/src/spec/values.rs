//! Values that are checked as they are read, so that an error has their line.

use bakehouse_texture::srgb;
use glam::Vec3;
use serde::Deserialize;

/// A number from `MIN` to `MAX`, both in thousandths.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "f32")]
pub struct Between<const MIN: i32, const MAX: i32>(pub f32);

pub type Share = Between<0, 1000>;
pub type Metres = Between<10, 10_000_000>;
pub type Coordinate = Between<-100_000_000, 100_000_000>;

impl<const MIN: i32, const MAX: i32> TryFrom<f32> for Between<MIN, MAX> {
    type Error = String;

    fn try_from(value: f32) -> Result<Self, String> {
        let [min, max] = [MIN, MAX].map(|thousandths| (f64::from(thousandths) / 1000.0) as f32);
        (min..=max).contains(&value).then_some(Self(value)).ok_or(format!("expected a number from {min} to {max}"))
    }
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "i64")]
pub struct Count<const MIN: i64, const MAX: i64>(pub usize);

impl<const MIN: i64, const MAX: i64> TryFrom<i64> for Count<MIN, MAX> {
    type Error = String;

    fn try_from(value: i64) -> Result<Self, String> {
        let count = (MIN..=MAX).contains(&value).then_some(Self(value as usize));
        count.ok_or(format!("expected a whole number from {MIN} to {MAX}"))
    }
}

/// Written as `#rrggbb`, and held as linear RGB.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Colour(pub Vec3);

impl TryFrom<String> for Colour {
    type Error = &'static str;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        srgb::parse_colour(&written).map(Self).ok_or("expected a colour such as \"#6da33c\"")
    }
}

/// Exactly so many coordinates. An array would pass over any more.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Vec<Coordinate>")]
pub struct Point<const AXES: usize>(pub [f32; AXES]);

impl<const AXES: usize> TryFrom<Vec<Coordinate>> for Point<AXES> {
    type Error = &'static str;

    fn try_from(numbers: Vec<Coordinate>) -> Result<Self, Self::Error> {
        let numbers: Result<[_; AXES], _> = numbers.try_into();
        let expected = if AXES == 2 { "expected [x, z]" } else { "expected [x, y, z]" };
        numbers.map(|numbers| Self(numbers.map(|number| number.0))).map_err(|_| expected)
    }
}
