//! The round values that the search may propose, and the candidate settings made from them.

use crate::model::settings::{Setting, Settings};

/// The round values, in milliseconds. A *rung* is an index into this list.
const LADDER: [u64; 30] = [
    10, 20, 30, 50, 75, 100, 150, 200, 300, 400, 500, 750, 1_000, 1_500, 2_000, 3_000, 4_000,
    5_000, 7_500, 10_000, 15_000, 20_000, 30_000, 45_000, 60_000, 90_000, 120_000, 180_000,
    240_000, 300_000,
];

/// The settings that the search changes. The cap comes first, so `TUNED[1..]` is the three timers.
pub(super) const TUNED: [Setting; 4] =
    [Setting::MaxTimeout, Setting::BackOffTime, Setting::Duration, Setting::InitialTimeout];

/// The lowest rung whose value is at least `millis`, once that is capped at the setting's maximum.
fn rung(setting: Setting, millis: f64) -> usize {
    let millis = millis.min(setting.spec().limit.max as f64);
    LADDER.partition_point(|&value| (value as f64) < millis)
}

/// The lowest round value at or above `millis`, or `u64::MAX` if there is none.
pub fn round_up(millis: f64) -> u64 {
    LADDER.into_iter().find(|&value| value as f64 >= millis).unwrap_or(u64::MAX)
}

/// A coarse grid of settings, scaled to the milliseconds that one `election` takes. The likeliest
/// come first, those with timers near twice that time, since the search may use up its allowance of
/// events before it reaches the rest.
pub(super) fn grid(current: Settings, election: f64) -> Vec<Settings> {
    // One setting's values: every `step`-th rung from `high` down to `low` times the election.
    let axis = |setting, low: f64, high: f64, step| {
        (rung(setting, low * election)..=rung(setting, high * election))
            .rev()
            .step_by(step)
            .map(|i| LADDER[i])
            // The current value is always included, once: often only one timer is amiss, and it is
            // safest to leave the others alone.
            .filter(move |&value| value != current.get(setting))
            .chain([current.get(setting)])
    };
    let mut grid = Vec::new();
    for initial in axis(Setting::InitialTimeout, 0.05, 20.0, 2) {
        for duration in axis(Setting::Duration, 0.3, 10.0, 2) {
            for back_off in axis(Setting::BackOffTime, 0.1, 10.0, 3) {
                // The cap is raised only if it would cut the first few attempts short.
                let cap = LADDER[rung(Setting::MaxTimeout, (initial + 4 * back_off) as f64)];
                grid.extend(current.with(TUNED.into_iter().zip([
                    cap.max(current.get(Setting::MaxTimeout)),
                    back_off,
                    duration,
                    initial,
                ])));
            }
        }
    }
    let distance = |settings: &Settings| {
        TUNED[1..]
            .iter()
            .map(|&setting| {
                rung(setting, settings.get(setting) as f64).abs_diff(rung(setting, 2.0 * election))
            })
            .sum::<usize>()
    };
    grid.sort_by_key(distance);
    grid
}

/// The valid settings that are one rung away in one of the three timers.
pub(super) fn neighbours(settings: Settings) -> impl Iterator<Item = Settings> {
    TUNED[1..].iter().flat_map(move |&setting| {
        let at = rung(setting, settings.get(setting) as f64);
        let values = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|i| LADDER.get(i));
        values.filter_map(move |&value| settings.with([(setting, value)]).ok())
    })
}

/// Ever more cautious versions of these settings. Each has a longer `initial_timeout`, and a
/// `duration` and a `back_off_time` that are a rung nearer to any longer `current` ones.
pub(super) fn retreat(from: Settings, current: Settings) -> impl Iterator<Item = Settings> {
    let next = move |settings: &Settings| {
        let up = |setting| LADDER.into_iter().find(|&value| value > settings.get(setting));
        let nearer = |setting| {
            Some((setting, up(setting)?.min(current.get(setting).max(settings.get(setting)))))
        };
        let initial = up(Setting::InitialTimeout)?;
        let cap = (Setting::MaxTimeout, settings.get(Setting::MaxTimeout).max(initial));
        let timers = [nearer(Setting::Duration)?, nearer(Setting::BackOffTime)?];
        settings.with([cap, (Setting::InitialTimeout, initial)].into_iter().chain(timers)).ok()
    };
    std::iter::successors(Some(from), next).skip(1)
}

/// The `current` settings with each longer `initial_timeout` that their `max_timeout` allows.
pub(super) fn one_change(current: Settings) -> Vec<Settings> {
    let longer = LADDER.into_iter().filter(|&value| value > current.get(Setting::InitialTimeout));
    longer.filter_map(|value| current.with([(Setting::InitialTimeout, value)]).ok()).collect()
}
