//! The rules. Each reads [`Facts`](super::facts::Facts), and adds reasons to a judgement.

pub mod baseline;
mod behaviour;
mod commands;
pub mod comparison;
mod coverage;
mod cross_check;
pub mod decide;
mod experiments;
mod grading;
pub mod no_task;
mod offline;
mod pairing;
mod readers;
mod regression;
mod reruns;
mod strength;
mod test_results;
mod test_suite;
