//! A seeded discrete-event simulation of a whole election, from a failure until a leader serves.
//!
//! ```
//! use splitvote::failover::{Cluster, Distribution, Failure, Latency, Simulation};
//! use splitvote::{Estimate, Run};
//!
//! let cluster = Cluster::new(3, Latency::Uniform(Distribution::constant(25.0)?))?;
//! let simulation = Simulation::new(cluster, Failure::Crash, 1)?;
//! let failovers = simulation.run(0..1_000, &mut Run::default())?;
//! let median = Estimate::quantile(failovers.iter().map(|failover| failover.serving), 0.5)?;
//! println!("{median:.0} ms");
//! // Finding peers, pre-voting, voting and publishing take twelve one-way trips at the least.
//! assert!(median.value > 12.0 * 25.0);
//! # Ok::<(), splitvote::Error>(())
//! ```

pub(crate) mod check;
pub(crate) mod cluster;
pub(crate) mod engine;
pub(crate) mod failure;
pub(crate) mod headroom;
pub(crate) mod opensearch;
pub(crate) mod outcome;
pub(crate) mod simulation;
pub(crate) mod tune;

pub use check::{Check, Criteria, Doubt, Mend, Pause, Row, Standing, check};
pub use cluster::{Cluster, Cost};
pub use engine::Latency;
pub use engine::distribution::Distribution;
pub use engine::fault::{Fault, Who};
pub use failure::{Down, Failure};
pub use headroom::headroom;
pub use opensearch::events::{Event, EventKind};
pub use outcome::Outcome;
pub use simulation::Simulation;
pub use tune::{Advice, Goal, Headroom, Prediction, Three, Verdict, tune, tune_for_all};

/// Rises whenever a seed's failovers change. Store it with outcomes that you mean to replay.
pub const MODEL_VERSION: u32 = 4;
