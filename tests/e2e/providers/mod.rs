//! The wire protocols, and their faults.
