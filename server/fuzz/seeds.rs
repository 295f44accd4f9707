//! Repeats a property under fixed seeds. The tests through the binary use this file too.

use std::time::{Duration, Instant};

use fastrand::Rng;

/// Plays `count` rounds. `REIN_TEST_SEED` names the first seed, and with `REIN_TEST_SECONDS` the
/// rounds go on for that long.
pub fn for_seeds(count: u64, mut round: impl FnMut(&mut Rng)) {
    let number = |name| Some(std::env::var(name).ok()?.parse::<u64>().expect(name));
    let first = number("REIN_TEST_SEED").unwrap_or(0);
    let end = Instant::now() + Duration::from_secs(number("REIN_TEST_SECONDS").unwrap_or(0));
    for seed in (first..).take_while(|seed| seed - first < count || Instant::now() < end) {
        let _clue = OnFailure(|| format!("REIN_TEST_SEED={seed} plays this round first"));
        round(&mut Rng::with_seed(seed));
    }
}

/// Prints its text if a panic drops it.
pub struct OnFailure<F: Fn() -> String>(pub F);

impl<F: Fn() -> String> Drop for OnFailure<F> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.0());
        }
    }
}
