//! Checks, quick fixes and verdicts.
