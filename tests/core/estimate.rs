//! Estimates and their intervals, against closed forms and exact probabilities.

use splitvote::{Error, Estimate, Generator, Interval, Round, Run, Sampler, Schedule};
use splitvote::{contested_probability, exact_interval};

#[test]
fn counts_get_the_binomial_error_and_the_exact_interval() {
    let estimate = Estimate::from_counts(20, 100).unwrap();
    assert_eq!((estimate.value, estimate.standard_error, estimate.hits()), (0.2, 0.04, Some(20)));
    let (low, high) = exact_interval(20, 100, 0.25).unwrap();
    assert_eq!(estimate.confidence_interval(0.5).unwrap(), Interval { low, high });

    // With no hits, the upper limit p solves (1 − p)^trials = tail.
    let none = Estimate::from_counts(0, 50).unwrap().confidence_interval(0.95).unwrap();
    assert!(((1.0 - none.high).powi(50) - 0.025).abs() < 1e-12);
}

#[test]
fn both_methods_cover_the_true_probability() {
    let (round, run) = (Round::new(&[100, 70, 300], &[0, 10, -5]).unwrap(), &mut Run::default());
    let truth = contested_probability(&round, 20, run).unwrap().powi(3);
    for method in [Sampler::estimate, Sampler::estimate_rare] {
        let covers = |&seed: &u64| {
            let sampler = Sampler::new(Schedule::repeat(round.clone(), 3).unwrap(), seed).unwrap();
            let estimate = method(&sampler, 20, 4_096, run).unwrap();
            assert_eq!(estimate.generator(), Some(Generator::Fast));
            estimate.confidence_interval(0.8).unwrap().contains(truth)
        };
        // 320 are due, with a standard deviation of 8. Both kinds of interval err on the wide side.
        let covered = (0..400).filter(covers).count();
        assert!((296..=360).contains(&covered), "{covered}");
    }
}

#[test]
fn a_medians_interval_has_the_ranks_of_the_sign_test() {
    // Of 100 values, at most 39 lie below the median with a chance of 1.8%, and at most 40 of 2.8%.
    let median = Estimate::quantile((1..=100).rev().map(f64::from), 0.5).unwrap();
    assert_eq!((median.value, median.trials, median.hits()), (50.0, 100, None));
    assert_eq!(median.confidence_interval(0.95).unwrap(), Interval { low: 40.0, high: 61.0 });
    assert_eq!(median.to_string(), "50 (95% interval: 40 to 61)");
    assert_eq!(format!("{median:.1e}"), "5.0e1 (95% interval: 4.0e1 to 6.1e1)");
}

#[test]
fn unsettled_trials_count_and_too_few_give_no_upper_limit() {
    let times = [3.0, f64::INFINITY, 1.0, 2.0];
    assert_eq!(Estimate::quantile(times, 0.76).unwrap().value, f64::INFINITY);
    let settled = Estimate::quantile(times, 0.75).unwrap();
    assert_eq!((settled.value, settled.standard_error), (3.0, f64::INFINITY));
}

#[test]
fn bad_arguments_are_named() {
    let named =
        |error: Option<Error>, name: &str| assert!(error.unwrap().to_string().contains(name));
    named(Estimate::from_counts(0, 0).err(), "trials");
    named(Estimate::from_counts(3, 2).err(), "hits");
    named(Estimate::quantile([], 0.5).err(), "times");
    named(Estimate::quantile([1.0, f64::NAN], 0.5).err(), "times");
    named(Estimate::quantile(std::iter::repeat(1.0), 0.5).err(), "times");
    named(Estimate::quantile([1.0], 99.0).err(), "level");
    named(Estimate::quantile([1.0; 9], 0.99).err(), "needs at least 100,");
    for level in [0.0, 1.0, 95.0, f64::NAN] {
        named(Estimate::from_counts(1, 2).unwrap().confidence_interval(level).err(), "level");
    }
}
