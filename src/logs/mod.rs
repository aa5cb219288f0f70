//! From a cluster's logs to its elections, what went wrong in them, and the costs behind that.
//!
//! ```
//! use splitvote::Run;
//! use splitvote::logs::{Cause, Reader};
//!
//! let log = "\
//! [2026-01-02T03:04:05,000][INFO ][o.e.c.c.Coordinator] [b] master node [{a}{1}{1}] disconnected, restarting discovery
//! [2026-01-02T03:04:05,002][INFO ][o.e.c.s.ClusterApplierService] [b] master node changed {previous [{a}{1}{1}], current []}, term: 4, version: 9, reason: becoming candidate: onLeaderFailure
//! [2026-01-02T03:04:05,250][INFO ][o.e.c.s.ClusterApplierService] [b] master node changed {previous [], current [{b}{2}{2}]}, term: 5, version: 10, reason: Publication{term=5, version=10}";
//! let mut reader = Reader::default();
//! reader.read("b.log", log.as_bytes(), &mut Run::default())?;
//! let election = &reader.finish()?.elections[0];
//! assert_eq!((election.cause, election.duration()), (Cause::Crash, Some(250)));
//! # Ok::<(), splitvote::Error>(())
//! ```

pub(crate) mod calibrate;
mod clocks;
mod entry;
pub(crate) mod evidence;
mod findings;
mod gaps;
mod history;
mod read;
mod reigns;
mod spells;
mod states;
mod trace;

pub use calibrate::{Basis, Calibration, Comparison, Cost, calibrate};
pub use findings::{Finding, Line};
pub use history::{Cause, Election, History};
pub use read::{Content, Reader};
