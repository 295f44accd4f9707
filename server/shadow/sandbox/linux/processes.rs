//! What `/proc` tells about a command's processes and their memory.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::root;
use crate::shadow::files;
use crate::shadow::sandbox::plan::{Plan, Sandbox};

/// The ids of each process's children.
pub fn children() -> HashMap<u32, Vec<u32>> {
    let with_parent = |entry: fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        Some((id, stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?))
    };
    let mut children: HashMap<u32, Vec<u32>> = HashMap::new();
    for (id, parent) in files::entries(Path::new("/proc")).filter_map(with_parent) {
        children.entry(parent).or_default().push(id);
    }
    children
}

/// The machine's memory in bytes, or its container's if that is less.
pub fn total_memory() -> Option<u64> {
    let container = fs::read_to_string("/sys/fs/cgroup/memory.max").ok();
    let container = container.and_then(|it| it.trim().parse().ok()).unwrap_or(u64::MAX);
    Some(sum_of(Path::new("/proc/meminfo"), &["MemTotal"])?.min(container))
}

/// The bytes that the system cannot take back from the supervisor's descendants: their own memory,
/// and the temporary files that a sandbox keeps in memory. Below `limit` it may be too high.
pub fn memory_used(plan: &Plan, supervisor: u32, limit: u64) -> u64 {
    let (mut children, mut pending, mut processes) = (children(), vec![supervisor], Vec::new());
    while let Some(id) = pending.pop() {
        let own = children.remove(&id).unwrap_or_default();
        processes.extend(own.iter().map(|id| PathBuf::from(format!("/proc/{id}"))));
        pending.extend(own);
    }
    let in_files = match plan.sandbox {
        Sandbox::Namespaces => processes.last().map_or(0, |it| temporary_bytes(plan, it)),
        _ => 0,
    };
    let resident = |it: &PathBuf, names: &[&str]| sum_of(&it.join("status"), names);
    let all = processes.iter().filter_map(|it| resident(it, &["RssAnon", "RssShmem", "VmSwap"]));
    let estimate = in_files + all.sum::<u64>();
    if estimate <= limit {
        return estimate;
    }
    // That counts a page once for each fork that shares it. This does not, but is slow.
    let shares = |names: &[&str], rough_names: &[&str]| -> u64 {
        let share = |it: &PathBuf| {
            sum_of(&it.join("smaps_rollup"), names).or_else(|| resident(it, rough_names))
        };
        processes.iter().filter_map(share).sum()
    };
    // A temporary file that a process maps is shared memory too.
    let shared = shares(&["Pss_Shmem"], &["RssShmem"]).max(in_files);
    shares(&["Pss_Anon", "SwapPss"], &["RssAnon", "VmSwap"]) + shared
}

fn temporary_bytes(plan: &Plan, process: &Path) -> u64 {
    let used = |folder: PathBuf| {
        let space = rustix::fs::statfs(files::under(&process.join("root"), &folder)).ok()?;
        // The project or a cache may be mounted over one of them.
        (space.f_type as u64 == libc::TMPFS_MAGIC as u64)
            .then(|| (space.f_blocks - space.f_bfree) * space.f_bsize as u64)
    };
    root::private_folders(plan).filter_map(used).sum()
}

/// Adds up lines of the form `Name:  12 kB`, in bytes.
fn sum_of(file: &Path, names: &[&str]) -> Option<u64> {
    let bytes = fs::read(file).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let fields = text.lines().filter_map(|line| line.split_once(':'));
    let values = fields.filter(|(name, _)| names.contains(name));
    let sizes = values.filter_map(|(_, size)| size.trim().strip_suffix(" kB")?.parse::<u64>().ok());
    sizes.reduce(|sum, size| sum + size).map(|kibibytes| kibibytes << 10)
}
