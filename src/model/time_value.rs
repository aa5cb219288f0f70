//! Times as OpenSearch spells them, such as `750ms` and `10s`.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive};

use crate::error::{Error, Result, require};

const MILLI: u64 = 1_000_000;
/// Nanoseconds in each unit. A unit comes before any other that it ends with.
const UNITS: [(&str, u64); 7] = [
    ("nanos", 1),
    ("micros", 1_000),
    ("ms", MILLI),
    ("s", 1_000 * MILLI),
    ("m", 60_000 * MILLI),
    ("h", 3_600_000 * MILLI),
    ("d", 86_400_000 * MILLI),
];
const LONGEST_NUMBER: usize = 100;

/// A time with a unit, which may be one that the server would refuse.
pub(crate) struct TimeValue<'a> {
    name: &'a str,
    text: &'a str,
    number: String,
    /// The exact value in milliseconds.
    pub millis: BigRational,
}

impl<'a> TimeValue<'a> {
    /// Reads `text`. Errors speak of it as `name`.
    pub fn parse(name: &'a str, text: &'a str) -> Result<Self> {
        let tidy = text.trim().to_ascii_lowercase();
        let parsed = UNITS.iter().find_map(|&(unit, nanos)| {
            let number = tidy.strip_suffix(unit)?.trim();
            let millis = decimal(number)? * BigInt::from(nanos) / BigInt::from(MILLI);
            Some((number.to_owned(), unit, millis))
        });
        let Some((number, unit, millis)) = parsed else {
            let fix = match decimal(&tidy) {
                Some(number) if number.is_positive() => format!("write {tidy}ms or {tidy}s"),
                _ => "write a number and one of ms, s, m, h or d, such as 500ms".into(),
            };
            let shown: String = text.chars().take(LONGEST_NUMBER).collect();
            return Err(Error::Invalid(format!("{name} must be a time, got {shown:?}: {fix}")));
        };
        // The server takes minutes only from text that ends in a lower-case m.
        require!(
            unit != "m" || text.ends_with('m'),
            "{name} must be a time, got {text:?}: for minutes write {number}m"
        );
        Ok(Self { name, text, number, millis })
    }

    /// The milliseconds that the server reads: it refuses a decimal point, and truncates.
    pub fn as_the_server_reads(&self) -> Result<u64> {
        let Self { name, text, .. } = self;
        let millis = self.millis.to_integer();
        require!(!self.millis.is_negative(), "{name} must not be negative, got {text:?}");
        require!(
            !self.number.contains('.'),
            "{name} must be a whole number with a unit, got {text:?}: write {millis}ms"
        );
        require!(self.number.parse::<i64>().is_ok(), "{name} is too large, got {text:?}");
        Ok(millis.to_i64().unwrap_or(i64::MAX) as u64)
    }
}

fn decimal(text: &str) -> Option<BigRational> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = [whole, fraction].concat();
    if digits.len() > LONGEST_NUMBER || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let value = BigRational::new(digits.parse().ok()?, BigInt::from(10).pow(fraction.len() as u32));
    Some(if text.starts_with('-') { -value } else { value })
}

/// Whole milliseconds, in a form that the server accepts.
pub(crate) fn format_millis(millis: u64) -> String {
    if millis > 0 && millis.is_multiple_of(1000) {
        format!("{}s", millis / 1000)
    } else {
        format!("{millis}ms")
    }
}
