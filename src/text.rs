//! Formats times and counts for people to read, in errors, findings from logs and summaries.

/// A number with commas between its thousands.
pub(crate) fn count(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// Each unit's name, its length in milliseconds, and the time in milliseconds from which the next
/// unit is used instead.
const UNITS: [(&str, f64, f64); 4] =
    [("ms", 1.0, 1e3), ("s", 1e3, 1e6), ("min", 60e3, 7_200e3), ("h", 3_600e3, f64::INFINITY)];

/// Formats a time to `digits` significant digits in a unit that suits it, such as "1.5 s". Digits
/// before the point are never rounded away, and trailing zeros after it are dropped.
pub(crate) fn duration(millis: f64, digits: usize) -> String {
    let rounded = |value: f64| {
        let before_point = if value > 0.0 { value.log10().floor() as i64 + 1 } else { 1 };
        let decimals = (digits as i64 - before_point).clamp(0, 20) as usize;
        format!("{value:.decimals$}").parse().unwrap_or(value)
    };
    // The unit is chosen after rounding, or 999.7 would read "1000 ms".
    let fitting = UNITS.iter().find(|(_, length, end)| rounded(millis / length) * length < *end);
    let (name, length, _) = fitting.unwrap_or(&UNITS[0]);
    format!("{} {name}", rounded(millis / length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_has_its_digits_and_a_unit_that_suits_it() {
        let times = [0.0, 0.04567, 25.0, 999.4, 999.7, 33_049.0, 300e3, 1_200e3, 49_902e3];
        let expected = "0 ms, 0.0457 ms, 25 ms, 999 ms, 1 s, 33 s, 300 s, 20 min, 13.9 h";
        assert_eq!(times.map(|millis| duration(millis, 3)).join(", "), expected);
        assert_eq!(duration(33_049.0, 4), "33.05 s");
    }
}
