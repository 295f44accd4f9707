//! Watches the memory and disk space that a running command uses.
//!
//! It polls, because an ordinary user has no control group, and because a limit on address space
//! breaks the JVM, Go and sanitizers, which reserve far more than they use.

use std::path::Path;
use std::time::{Duration, SystemTime};

use super::command::Limit;
use super::files;
use super::sandbox::{self, Plan};
use crate::config::SandboxSettings;
use crate::platform;

const MEGABYTE: u64 = 1_000_000;

/// The next poll comes before a command that grows this fast could pass a limit.
const FASTEST_BYTES_PER_MILLISECOND: u64 = 4 * MEGABYTE;
const POLL_MILLISECONDS: (u64, u64) = (50, 1000);

/// Ends when the command that `supervisor` runs by `plan` is over a limit.
pub async fn exceeded(settings: &SandboxSettings, plan: &Plan, supervisor: u32) -> Limit {
    let memory_limit = match settings.command_memory_megabytes {
        Some(megabytes) => megabytes.get().saturating_mul(MEGABYTE),
        None => sandbox::total_memory().map_or(u64::MAX, |bytes| bytes / 4 * 3),
    };
    let mut disk = Disk::new(&plan.scratch, settings.command_disk_megabytes.get());
    let mut memory = 0;
    loop {
        let room = (memory_limit - memory).min(disk.room());
        let wait =
            (room / FASTEST_BYTES_PER_MILLISECOND).clamp(POLL_MILLISECONDS.0, POLL_MILLISECONDS.1);
        tokio::time::sleep(Duration::from_millis(wait)).await;
        memory = sandbox::memory_used(plan, supervisor, memory_limit);
        if memory > memory_limit {
            return Limit::Memory { megabytes: memory_limit / MEGABYTE };
        }
        if disk.is_over_limit() {
            return disk.limit;
        }
    }
}

/// Follows the free space, which costs nothing, and walks the slot only to confirm that it was
/// this command that took it.
struct Disk<'a> {
    slot: &'a Path,
    limit: Limit,
    limit_bytes: u64,
    began_nanos: i64,
    first_free_bytes: u64,
    free_bytes: u64,
    written_bytes: u64,
}

impl<'a> Disk<'a> {
    fn new(slot: &'a Path, megabytes: u64) -> Self {
        let free_bytes = platform::free_bytes(slot).unwrap_or(u64::MAX);
        let (allowed, available) = (megabytes.saturating_mul(MEGABYTE), free_bytes / 10 * 9);
        let limit = if allowed <= available { Limit::Disk { megabytes } } else { Limit::FreeSpace };
        Self {
            slot,
            limit,
            limit_bytes: allowed.min(available),
            began_nanos: files::nanos(SystemTime::now()),
            first_free_bytes: free_bytes,
            free_bytes,
            written_bytes: 0,
        }
    }

    fn room(&self) -> u64 {
        self.limit_bytes.saturating_sub(self.written_bytes)
    }

    fn is_over_limit(&mut self) -> bool {
        let free_bytes = platform::free_bytes(self.slot).unwrap_or(self.free_bytes);
        self.written_bytes += self.free_bytes.saturating_sub(free_bytes);
        self.free_bytes = free_bytes;
        // A build that replaces its old files writes much, and may take no more room.
        let taken_bytes = self.first_free_bytes.saturating_sub(free_bytes);
        if self.limit == Limit::FreeSpace && taken_bytes <= self.limit_bytes {
            self.written_bytes = taken_bytes;
        }
        if self.written_bytes > self.limit_bytes {
            self.written_bytes =
                files::size_changed_since(self.slot, self.began_nanos, self.limit_bytes);
        }
        self.written_bytes > self.limit_bytes
    }
}
