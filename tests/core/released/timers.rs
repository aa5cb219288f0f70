//! The items at the top of the crate.

use std::fmt::{Debug, Display, LowerExp};
use std::hash::Hash;
use std::iter::Sum;
use std::ops::{AddAssign, Range};
use std::str::FromStr;

use splitvote::*;

fn pinned() {
    implements!(Error: Debug + Clone + PartialEq + Eq + std::error::Error + Display);
    has_variants!(Error: Interrupted);
    let _: fn(String) -> Error = Error::Invalid;

    implements!(Estimate: Clone + PartialEq + Debug + Display + LowerExp);
    has_fields!(Estimate { value: f64, standard_error: f64, trials: u64 });
    let _: fn(u64, u64) -> Result<Estimate> = Estimate::from_counts;
    let _: fn(Vec<f64>, f64) -> Result<Estimate> = Estimate::quantile;
    let _: fn(&Estimate) -> Option<u64> = Estimate::hits;
    let _: fn(&Estimate) -> Option<Generator> = Estimate::generator;
    let _: fn(&Estimate, f64) -> Result<Interval> = Estimate::confidence_interval;

    implements!(Interval: Debug + Clone + Copy + PartialEq);
    is_made_of!(Interval { low: f64, high: f64 });
    let _: fn(&Interval, f64) -> bool = Interval::contains;
    let _: fn(u64, u64, f64) -> Result<(f64, f64)> = exact_interval;

    implements!(Criterion: Debug + Clone + Copy + PartialEq + Eq);
    has_variants!(Criterion: Exact, ContestedBound, LinearBound);

    implements!(RoundsUntilUncontested: Debug + Clone + PartialEq);
    let _: fn(&[Round], u64, &mut Run) -> Result<RoundsUntilUncontested> =
        RoundsUntilUncontested::new;
    let _: fn(&RoundsUntilUncontested, u64) -> f64 = RoundsUntilUncontested::pmf;
    let _: fn(&RoundsUntilUncontested, u64) -> f64 = RoundsUntilUncontested::sf;
    let _: fn(&RoundsUntilUncontested, u64) -> f64 = RoundsUntilUncontested::cdf;
    let _: fn(&RoundsUntilUncontested) -> Option<u64> = RoundsUntilUncontested::most;
    let _: fn(&RoundsUntilUncontested) -> f64 = RoundsUntilUncontested::mean;
    let _: fn(&Round, u64, &mut Run) -> Result<BigRational> = contested_fraction;
    let _: fn(&Round, u64, &mut Run) -> Result<f64> = contested_probability;
    let _: fn(u64, u64, &BigRational, Criterion, &mut Run) -> Result<u64> = smallest_m_min;
    let _: fn(&Round, u64, u64, &mut Run) -> Result<BigRational> = split_vote_fraction;
    let _: fn(&Round, u64, u64, &mut Run) -> Result<f64> = split_vote_probability;
    let _: fn(u64, u64, u64, usize) -> Result<BigRational> = all_contested_bound;
    let _: fn(u64, u64) -> BigRational = close_pair_bound;
    let _: fn(u64, u64, u64) -> BigRational = contested_bound;
    let _: fn(u64, u64, u64) -> BigRational = linear_bound;
    let _: fn(u64, u64, u64) -> Result<BigRational> = worst_case_bound;
    let _: fn(u64, u64) -> Result<u128> = delay_count;
    let _: fn(i64) -> u64 = non_negative;
    let _: fn(u64, u64) -> Result<u64> = random_delay;
    let _: fn(u64) -> i64 = to_long;
    let _: fn(i64, u64) -> Result<u64> = to_positive_long_at_most;

    implements!(JavaRandom: Debug + Clone + PartialEq + Eq);
    let _: fn(i64) -> JavaRandom = JavaRandom::new;
    let _: fn(&mut JavaRandom) -> i64 = JavaRandom::next_long;
    let _: fn(&JavaRandom) -> i64 = JavaRandom::seed;

    implements!(Round: Debug + Clone + PartialEq + Eq);
    let _: fn(&[u64], &[i64]) -> Result<Round> = Round::new;
    let _: fn(usize, u64) -> Result<Round> = Round::equal;
    let _: fn(&Round) -> usize = Round::candidates;
    let _: fn(&Round, &[u64]) -> Result<Vec<i64>> = Round::fire_times;
    let _: fn(&Round, &[u64], u64) -> Result<bool> = Round::is_uncontested;
    let _: fn(&Round, usize, u64, &mut Run) -> Result<Vec<i64>> = Round::sample;
    let _: fn(&Round, Generator, usize, u64, &mut Run) -> Result<Vec<i64>> = Round::sample_with;

    implements!(Server: Debug + Clone + Copy + PartialEq + Eq + Hash + Default + FromStr<Err = Error> + Display);

    implements!(Setting: Debug + Clone + Copy + PartialEq + Eq + Hash);
    has_variants!(Setting:
        InitialTimeout, BackOffTime, MaxTimeout, Duration, LeaderCheckInterval, LeaderCheckTimeout,
        LeaderCheckRetryCount, FollowerCheckInterval, FollowerCheckTimeout, FollowerCheckRetryCount,
        PublishTimeout, FindPeersInterval, ProbeConnectTimeout, ProbeHandshakeTimeout
    );
    let _: &[Setting] = Setting::ALL;
    let _: fn(Setting) -> &'static str = Setting::key;
    let _: fn(Setting, &str) -> Result<u64> = Setting::parse;
    let _: fn(Setting, Server) -> bool = Setting::is_dynamic;
    let _: fn(Setting, u64) -> String = Setting::format;

    implements!(Settings: Debug + Clone + Copy + PartialEq + Eq + Default);
    let _: fn(Server) -> Settings = Settings::of;
    let _: fn(&Settings) -> Server = Settings::server;
    let _: fn(Settings, Vec<(Setting, u64)>) -> Result<Settings> = Settings::with;
    let _: fn(&Settings, Setting) -> u64 = Settings::get;
    let _: fn(&Settings, u64) -> u64 = Settings::max_delay;
    let _: fn(&Settings, u64) -> Option<u64> = Settings::attempt_reaching;
    let _: fn(&Settings, u64, i64, u64) -> u128 = Settings::attempt_delay;

    let _: fn() -> Run<'static> = Run::default;
    let _: fn(Run) -> String = |run| format!("{run:?}");
    let _: fn(Run<'static>, usize) -> Result<Run<'static>> = Run::threads;
    let _: fn(Run<'static>, fn(u64) -> bool) -> Run<'static> = Run::poll;
    let _: fn() -> Result<&'static str> = simd_level;

    implements!(Generator: Debug + Clone + Copy + PartialEq + Eq + Default);
    has_variants!(Generator: Pcg, Java, Fast);

    implements!(Sampler: Debug + Clone);
    let _: u64 = Sampler::ALIGNMENT;
    let _: fn(Round, u64) -> Result<Sampler> = Sampler::new;
    let _: fn(Sampler, Generator) -> Sampler = Sampler::generator;
    let _: fn(&Sampler, u64, u64, &mut Run) -> Result<Estimate> = Sampler::estimate;
    let _: fn(&Sampler, u64, u64, &mut Run) -> Result<Estimate> = Sampler::estimate_rare;
    let _: fn(&Sampler, &[u64], Range<u64>, &mut Run) -> Result<Vec<u64>> = Sampler::count;
    let _: fn(&Sampler, u64, Range<u64>, &mut Run) -> Result<Vec<u64>> = Sampler::count_by_round;
    let _: fn(&Sampler, u64, Range<u64>, &mut Run) -> Result<Weights> = Sampler::weigh;
    let _: fn(&Sampler, u64, (usize, f64), &mut Run) -> Result<Vec<Estimate>> =
        Sampler::estimate_tail;

    implements!(Schedule: Clone + Debug + From<Round>);
    let _: fn(Round, usize) -> Result<Schedule> = Schedule::repeat;
    let _: fn(Vec<Round>) -> Result<Schedule> = Schedule::sequence;
    let _: fn(Settings, usize, usize) -> Result<Schedule> = Schedule::back_off;
    let _: fn(Own, usize, usize) -> Result<Schedule> = Schedule::adversary;

    implements!(Weights: Debug + Clone + Default + PartialEq + Eq + AddAssign + Sum);
    let _: fn(&Weights) -> Result<f64> = Weights::mean;
    let _: fn(&Weights) -> Result<f64> = Weights::standard_error;
}

/// A user's own adversary, which needs only these methods.
struct Own;

impl Adversary for Own {
    fn start(&self, _trials: usize) -> Result<Box<dyn Game + '_>> {
        Ok(Box::new(Self))
    }
}

impl Game for Own {
    fn choose(&mut self, _offsets: &mut [i64], _bounds: &mut [u64]) -> Result<()> {
        Ok(())
    }

    fn reveal(&mut self, _draws: &[u64]) -> Result<()> {
        Ok(())
    }

    fn inherit(&mut self, _parents: &[usize]) -> Result<()> {
        Ok(())
    }
}
