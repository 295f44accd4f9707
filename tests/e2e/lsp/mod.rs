//! The language server, and the editors.
