//! The election protocol of OpenSearch and Elasticsearch, and one trial of it on the engine.

pub mod events;
mod node;
mod observer;
mod rules;
mod steps;
pub mod trial;

pub use node::voters_among;

type Engine<'a> = super::engine::Engine<'a, node::messages::Coordination, node::Node<'a>>;
