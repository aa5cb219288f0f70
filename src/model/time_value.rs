//! Reads and writes times as OpenSearch spells them, such as `750ms` and `10s`.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive};

use crate::error::{Error, Result, require};

/// Nanoseconds in a millisecond.
const MILLI: u64 = 1_000_000;
/// Each unit's suffix and its length in nanoseconds. A suffix comes before any other that it ends
/// with, as `ms` does before `s`.
const UNITS: [(&str, u64); 7] = [
    ("nanos", 1),
    ("micros", 1_000),
    ("ms", MILLI),
    ("s", 1_000 * MILLI),
    ("m", 60_000 * MILLI),
    ("h", 3_600_000 * MILLI),
    ("d", 86_400_000 * MILLI),
];
/// The most digits that a number may have, and the most characters of unreadable text that an error
/// quotes.
const LONGEST_NUMBER: usize = 100;

/// A time with a unit. Parsing allows more than the server does, such as `1.5s`, and
/// [`Self::as_the_server_reads`] applies the server's stricter rules.
pub(crate) struct TimeValue<'a> {
    name: &'a str,
    text: &'a str,
    number: String,
    /// The exact value in milliseconds.
    pub millis: BigRational,
}

impl<'a> TimeValue<'a> {
    /// Reads `text`. `name` is the argument or setting that it came from, for error messages.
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
        // The server ignores case and surrounding spaces, except for minutes: there the untrimmed
        // text must end in a lower-case m.
        require!(
            unit != "m" || text.ends_with('m'),
            "{name} must be a time, got {text:?}: for minutes write {number}m"
        );
        Ok(Self { name, text, number, millis })
    }

    /// The value as the server takes it, truncated to whole milliseconds. A negative value is an
    /// error, and so is a number that has a decimal point or does not fit a Java long.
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

/// Reads a decimal number exactly. It may have a sign and a point, but no exponent.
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

/// Writes a time in a form that the server accepts: in seconds if they are whole, else in `ms`.
pub(crate) fn format_millis(millis: u64) -> String {
    if millis > 0 && millis.is_multiple_of(1000) {
        format!("{}s", millis / 1000)
    } else {
        format!("{millis}ms")
    }
}
