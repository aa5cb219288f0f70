//! The election protocol of OpenSearch, and one trial of it on the engine.

pub mod events;
mod node;
mod observer;
pub mod trial;

pub use node::voters_among;
