//! A parser for each output format that is not tied to one check.

pub mod go_test;
pub mod jest;
pub mod junit;
pub mod libtest;
pub mod located;
pub mod records;
pub mod sarif;
pub mod tap;
#[cfg(test)]
mod tests;
