//! How often OpenSearch's randomized election timers collide, and how long a cluster stays without
//! a leader. Times are milliseconds.
//!
//! A [`Sampler`] estimates how often a [`Round`] of timers is contested. [`contested_probability`]
//! is the true value, [`contested_bound`] the machine-checked bound, and [`worst_case_bound`] the
//! best possible one.
//!
//! ```
//! use splitvote::{Round, Run, Sampler, contested_probability};
//!
//! let (round, delta, run) = (Round::equal(5, 10_000)?, 100, &mut Run::default());
//! let exact = contested_probability(&round, delta, run)?;
//! let sampler = Sampler::new(round, 1)?;
//! let estimate = sampler.estimate(delta, 1_000_000, run)?;
//! assert!(estimate.confidence_interval(0.99)?.contains(exact));
//! # Ok::<(), splitvote::Error>(())
//! ```
//!
//! A [`Race`] has timers of any [`Law`]. [`SplitVote`] plays Raft's election with a latency that
//! varies, and [`Wait`] says how long it takes until a round is uncontested.
//!
//! [`failover`] simulates whole elections, [`logs`] reads real ones, and [`prevote`] is the
//! pre-voting state machine.
//!
//! A call that can take long is given a [`Run`], which sets its threads and can stop it with
//! [`Error::Interrupted`]. An argument that is out of range gives [`Error::Invalid`].

mod error;
mod estimate;
mod exact;
pub mod failover;
mod limits;
pub mod logs;
mod model;
pub mod prevote;
#[cfg(feature = "python")]
mod python;
mod run;
mod sampler;
mod seed;
mod text;
mod wait;

pub use error::{Error, Result};
pub use estimate::{Estimate, Interval, exact_interval};
pub use exact::{
    Criterion, RoundsUntilUncontested, contested_fraction, contested_probability, smallest_m_min,
    split_vote_fraction, split_vote_probability, worst_case_bound,
};
pub use model::bounds::{all_contested_bound, close_pair_bound, contested_bound, linear_bound};
pub use model::delay::{
    delay_count, non_negative, random_delay, to_long, to_positive_long_at_most,
};
pub use model::java::JavaRandom;
pub use model::law::Law;
pub use model::race::{Race, Timers};
pub use model::round::Round;
pub use model::server::Server;
pub use model::settings::{Setting, Settings};
/// The type of exact fractions.
pub use num_rational::BigRational;
pub use run::Run;
pub use sampler::adversary::{Adversary, Game};
pub use sampler::inverted::SplitVote;
pub use sampler::kernel::simd_level;
pub use sampler::{Generator, Sampler, Schedule, Weights};
pub use wait::Wait;

/// Runs the manual's example as a doctest.
#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;
