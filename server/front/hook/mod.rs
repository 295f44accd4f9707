//! The hooks of other agents: Rein notes the files when a prompt arrives, and judges the change
//! when the agent wants to finish.

mod agents;
mod answer;
mod event;
mod settings;

pub use agents::Agent;
pub use answer::{Reply, answer};
pub use event::Event;
pub use settings::{change, deadline_seconds};
