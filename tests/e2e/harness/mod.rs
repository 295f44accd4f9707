//! Tools, hooks and guards, against models that misbehave.
