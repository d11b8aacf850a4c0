//! Parsers for option values. None of them accepts NaN or infinity.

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

/// `X,Y,Z`.
pub fn point(text: &str) -> Result<[f64; 3], String> {
    let numbers: Result<Vec<f64>, _> = text.split(',').map(number).collect();
    numbers.ok().and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| "expected three numbers: X,Y,Z".to_owned())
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
}
