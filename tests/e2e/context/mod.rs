//! What retrieval picks.
