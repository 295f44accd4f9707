//! A value that threads share, and can wait on.

use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

#[derive(Default)]
pub struct Monitor<T> {
    value: Mutex<T>,
    changed: Condvar,
}

impl<T> Monitor<T> {
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.value.lock()
    }

    /// Changes the value, and wakes those who wait on it.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.lock());
        self.changed.notify_all();
        result
    }

    pub fn wait_until(&self, limit: Duration, mut is_ready: impl FnMut(&mut T) -> bool) {
        self.changed.wait_while_for(&mut self.lock(), |value| !is_ready(value), limit);
    }
}
