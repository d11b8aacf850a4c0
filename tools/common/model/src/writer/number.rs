//! Single-precision numbers in JSON, without the noise that a plain cast to `f64` prints.

use serde_json::Value;

/// The `f64` with the fewest digits that gives the same `f32` back: 0.1, not 0.10000000149011612.
pub fn widen(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}

/// A JSON list of such numbers, in which whole ones have no point.
pub fn short_numbers(values: &[f32]) -> Value {
    values.iter().map(|value| value.to_string().parse::<Value>().unwrap_or_default()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_short() {
        assert_eq!(short_numbers(&[0.1, -2.0]).to_string(), "[0.1,-2]");
        assert_eq!(widen(0.1), 0.1);
    }
}
