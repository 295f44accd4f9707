//! The rules. Each reads [`Facts`](super::facts::Facts), and adds reasons to a judgement.

pub mod baseline;
mod commands;
pub mod comparison;
mod coverage;
pub mod decide;
mod offline;
mod pairing;
mod readers;
mod regression;
mod test_results;
mod test_suite;
