//! The crate from the outside, against the model's theorems and against enumeration.

mod estimate;
mod exact;
mod failover;
mod laws;
mod prevote;
mod questions;
mod released;
mod sampler;
mod scheduler;
mod strategies;
mod worst_case;
