//! Laws, races, votes and waits, against closed forms.

use splitvote::failover::{Cluster, Distribution, Failure, Latency, Simulation};
use splitvote::{
    Law, Race, Round, RoundsUntilUncontested, Run, Schedule, Settings, SplitVote, Wait,
};

#[test]
fn a_law_refuses_what_is_no_distribution() {
    let tables: [&[_]; 5] =
        [&[], &[(-1.0, 1.0)], &[(f64::NAN, 1.0)], &[(1.0, 0.9)], &[(1.0, 2.0), (2.0, -1.0)]];
    assert!(tables.iter().all(|table| Law::table(table.iter().copied()).is_err()));
    assert!(
        Law::from_survival(|time| 0.5 + time / 100.0).is_err()
            && Law::from_survival(|_| f64::NAN).is_err()
    );
}

#[test]
fn two_geometric_timers_tie_as_the_series_says() {
    let (law, run) = (Law::from_survival(|time| 0.5f64.powf(time)).unwrap(), &mut Run::default());
    let race = Race::new(&[law.clone(), law], &[0, 0]).unwrap();
    assert!((race.contested_probability(1, run).unwrap() - 1.0 / 3.0).abs() < 1e-15);
    assert!(race.cut_error(1.0) < 1e-38 && race.cut_error(1e9) > 1e-21);
    let rounds = RoundsUntilUncontested::new(std::slice::from_ref(&race), 1, run).unwrap();
    assert!((rounds.mean() - 1.5).abs() < 1e-14);
    // The first firing takes 4/3 ms on average, in each of 3/2 rounds.
    let wait = Wait::sample(&Schedule::repeat(race, 100).unwrap(), 1, 20_000, 1, run).unwrap();
    assert!(wait.mean().unwrap().confidence_interval(0.999).unwrap().contains(2.0));
}

#[test]
fn a_vote_with_a_constant_latency_has_the_exact_probability() {
    let (round, run) = (Round::equal(4, 100).unwrap(), &mut Run::default());
    let exact = splitvote::split_vote_probability(&round, 20, 5, run).unwrap();
    let vote = SplitVote::new(round, Law::constant(20.0).unwrap(), 5, 1).unwrap();
    let twice = vote.rounds(2).unwrap().estimate(500_000, run).unwrap();
    assert!(twice.confidence_interval(0.999).unwrap().contains(exact * exact));
}

#[test]
fn without_a_margin_an_exponential_back_off_ends_at_its_first_firing() {
    let back_off = Schedule::exponential_back_off(Settings::default(), 2.0, 3, 10).unwrap();
    let wait = Wait::sample(&back_off, 0, 20_000, 1, &mut Run::default()).unwrap();
    assert!(wait.sf(90.0).unwrap().confidence_interval(0.999).unwrap().contains(1e-3));
}

#[test]
fn a_law_of_one_time_simulates_as_that_constant() {
    let mean = |latency| {
        let cluster = Cluster::new(3, Latency::Uniform(latency)).unwrap();
        let simulation = Simulation::new(cluster, Failure::Crash, 1).unwrap();
        simulation
            .run(0..4_000, &mut Run::default())
            .unwrap()
            .iter()
            .map(|o| o.serving)
            .sum::<f64>()
    };
    let law = Distribution::law(Law::constant(25.0).unwrap()).unwrap();
    assert!((mean(law) / mean(Distribution::constant(25.0).unwrap()) - 1.0).abs() < 0.04);
}
