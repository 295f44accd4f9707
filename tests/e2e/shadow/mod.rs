//! The shadow and the sandbox.
