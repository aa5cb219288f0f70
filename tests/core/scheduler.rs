//! The theorems about one delay.

use proptest::prelude::*;
use splitvote::{Settings, delay_count, non_negative, random_delay, to_long};

use crate::strategies::{H, bound, long, seeded, settings, up_to};

/// Keeping only the top 8 bits of draws and bounds gives the same model on 8-bit words.
#[test]
fn random_delay_card_by_enumerating_short_words() {
    for short_bound in 1..=128 {
        let bound = short_bound << 56;
        let delays: Vec<u64> = (0..256).map(|x| random_delay(bound, x << 56).unwrap()).collect();
        for delay in (0..short_bound).map(|short| (short << 56) + 1) {
            let seen = delays.iter().filter(|&&other| other == delay).count();
            assert_eq!(delay_count(bound, delay), Ok(seen as u128), "{short_bound}");
        }
    }
}

#[test]
fn the_default_back_off_reaches_its_cap_at_attempt_99() {
    let delays = [0, 1, 98, 99, 100, u64::MAX].map(|k| Settings::default().max_delay(k));
    assert_eq!(delays, [100, 200, 9_900, 10_000, 10_000, 10_000]);
}

proptest! {
    #![proptest_config(seeded(2_000))]

    #[test]
    fn non_negative_has_two_longs_for_each_value(x in long()) {
        let twin = match x {
            0 => i64::MIN,
            i64::MIN => 0,
            _ => -x,
        };
        prop_assert_eq!(non_negative(x), non_negative(twin));
        prop_assert_eq!(non_negative(x), x.max(twin) as u64);
    }

    #[test]
    fn to_long_is_an_offset(x in any::<u64>()) {
        prop_assert_eq!(i128::from(to_long(x)), i128::from(x) - i128::from(H));
    }

    #[test]
    fn attempt_delay_bounds(s in settings(), k in up_to(H - 1), r in long(), g in any::<u64>()) {
        let (max, g128) = (u128::from(s.max_delay(k - 1)), u128::from(g));
        prop_assert!(max >= 1);
        prop_assert!((g128 + 1..=g128 + max).contains(&s.attempt_delay(k - 1, r, g)));
    }

    #[test]
    fn random_delay_card(m in bound(), word in any::<u64>()) {
        for d in [1, word % m + 1, (H % m).max(1), H % m + 1, m] {
            prop_assert_eq!(delay_count(m, d), Ok(2 * u128::from((H - d) / m + 1)));
        }
        prop_assert_eq!([0, m + 1].map(|d| delay_count(m, d)), [Ok(0), Ok(0)]);
    }

    #[test]
    fn random_delay_near_uniform(m in bound(), x in any::<u64>()) {
        let count = delay_count(m, random_delay(m, x).unwrap()).unwrap();
        prop_assert!((2 * u128::from(H / m)..=2 * u128::from(H.div_ceil(m))).contains(&count));
    }
}
