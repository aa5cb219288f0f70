//! The election protocol of OpenSearch and Elasticsearch, and one trial of it on the engine.
//!
//! `trial` builds a healthy cluster of `node`s, plays the faults, and decides when to stop. The
//! nodes report `events`, from which the `observer` works out the outcome. `rules` has the
//! differences between servers, `steps` the processing that each piece of work takes, and
//! `steadiness` the links on which checks time out though both ends are healthy.
//! `node/mod.rs` outlines the protocol and defines its terms. These describe a trial:
//!
//! - A *reign* is a leader's time in office, from the first commit of its term.
//! - A leader is *in power* while it runs and reaches, on steady links, a quorum that would accept
//!   its states. It *serves* while it is in power and has applied its first state.
//! - The *stable commit* is the first commit of the last reign.
//! - The cluster is *at rest* when nothing under way can disturb its leader any more.
//! - The *recordings* are failovers measured on real clusters (see `docs/validation.md`).

pub mod events;
mod node;
mod observer;
mod rules;
pub mod steadiness;
pub mod steps;
pub mod trial;

pub use node::voters_among;

type Engine<'a> = super::engine::Engine<'a, node::messages::Coordination, node::Node<'a>>;
