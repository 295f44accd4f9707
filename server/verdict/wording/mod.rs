//! Every reason is worded twice: briefly for the user, and in full for the model.

pub mod concerns;
pub mod model;
pub mod user;
