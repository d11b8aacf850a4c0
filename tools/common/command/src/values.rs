//! Parsers for option values. None of them accepts NaN or infinity.

use std::ops::RangeBounds;

use clap::builder::{RangedI64ValueParser, RangedU64ValueParser};
use parse_size::ByteSuffix;

const MAX_COORDINATE: f64 = 1e9;

/// Any finite number.
pub fn number(text: &str) -> Result<f64, String> {
    text.trim().parse().ok().filter(|value: &f64| value.is_finite()).ok_or_else(|| "expected a number".to_owned())
}

/// A number above zero.
pub fn positive(text: &str) -> Result<f64, String> {
    number(text).ok().filter(|&value| value > 0.0).ok_or_else(|| "expected a number above 0".to_owned())
}

/// A number that is zero or more.
pub fn non_negative(text: &str) -> Result<f64, String> {
    number(text).ok().filter(|&value| value >= 0.0).ok_or_else(|| "expected a number, 0 or more".to_owned())
}

/// A number from `low` to `high`, both included.
pub fn between(low: f64, high: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let value = number(text).ok().filter(|value| (low..=high).contains(value));
        value.ok_or_else(|| format!("expected a number from {low} to {high}"))
    }
}

/// The same in single precision.
pub fn between_f32(low: f64, high: f64) -> impl Fn(&str) -> Result<f32, String> + Clone {
    move |text| between(low, high)(text).map(|value| value as f32)
}

/// A whole number in a range.
pub fn count(range: impl RangeBounds<u64>) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(range)
}

/// The value of `-j`.
pub fn threads() -> RangedI64ValueParser<u16> {
    RangedI64ValueParser::new().range(1..=i64::from(crate::MAX_THREADS))
}

/// Numbers with commas between them, none so large that its square is more than 32 bits can hold.
pub fn coordinates<const COUNT: usize>(text: &str) -> Result<[f64; COUNT], String> {
    let numbers = text.split(',').map(between(-MAX_COORDINATE, MAX_COORDINATE)).collect::<Result<Vec<_>, _>>()?;
    numbers.try_into().map_err(|_| format!("expected {COUNT} numbers with commas between them"))
}

/// `X,Y,Z`.
pub fn point(text: &str) -> Result<[f64; 3], String> {
    numbers(text).ok_or_else(|| "expected three numbers: X,Y,Z".to_owned())
}

/// Two numbers with a comma between them.
pub fn pair(text: &str) -> Result<[f64; 2], String> {
    numbers(text).ok_or_else(|| "expected two numbers, such as 0,100".to_owned())
}

/// Two sides above zero, as `4,3` or `4x3`; or one, for a square.
pub fn extent(text: &str) -> Result<[f64; 2], String> {
    let sides = numbers(&text.replace(['x', 'X'], ",")).or(number(text).ok().map(|side| [side; 2]));
    sides.filter(|sides| sides[0].min(sides[1]) > 0.0).ok_or_else(|| "expected one or two numbers above 0".to_owned())
}

/// A flipbook's columns and rows, as `5x3` or `5,3`.
pub fn cells(text: &str) -> Result<[usize; 2], String> {
    let (across, down) = text.split_once(['x', 'X', ',']).unwrap_or_default();
    let count = |text: &str| text.trim().parse::<u16>().ok().filter(|&count| count > 0).map(usize::from);
    count(across).zip(count(down)).map(Into::into).ok_or_else(|| "expected columns and rows, as in 5x3".into())
}

/// Exactly so many finite numbers, with commas between them.
pub fn numbers<const COUNT: usize>(text: &str) -> Option<[f64; COUNT]> {
    text.split(',').map(number).collect::<Result<Vec<_>, _>>().ok()?.try_into().ok()
}

/// A number of bytes, or a size such as `2 MiB`.
pub fn bytes(text: &str) -> Result<u64, String> {
    parse_size(text).ok_or_else(|| "expected a number of bytes, or a size such as 2MiB or 1.5MB".to_owned())
}

/// A unit needs its `B`, since programs disagree on what `2M` means.
fn parse_size(size: &str) -> Option<u64> {
    let suffix = if size.contains(char::is_alphabetic) { ByteSuffix::Require } else { ByteSuffix::Allow };
    parse_size::Config::new().with_byte_suffix(suffix).parse_size(size.trim()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_are_not_finite_or_out_of_range_are_refused() {
        assert!(number("nan").is_err() && positive("inf").is_err() && positive("0").is_err());
        assert!(between(0.0, 1.0)("1.5").is_err() && point("1,2").is_err());
        assert_eq!(point("-1, 2,3.5"), Ok([-1.0, 2.0, 3.5]));
    }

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
