//! Moves the supervisor into namespaces of its own, as their first process.

use std::{fs, io, process};

use anyhow::{Context, Result, ensure};
use rustix::process::{Signal, WaitOptions, getegid, geteuid};
use rustix::thread::UnshareFlags;

use super::root;
use crate::shadow::sandbox::plan::Plan;

/// Returns only in the first process of the new namespaces. When that ends, so does all in them.
pub fn enter(plan: &Plan) -> Result<()> {
    let flags = UnshareFlags::NEWNS | UnshareFlags::NEWPID | UnshareFlags::NEWIPC;
    let (user, group) = (geteuid(), getegid());
    // Root needs no user namespace, and without one every file's owner stays mapped.
    if !user.is_root() || unshare(flags).is_err() {
        ensure!(!plan.has_foreign_files, "some files belong to another user or group");
        unshare(flags | UnshareFlags::NEWUSER)
            .context("this system does not allow user namespaces")?;
        let map = |id: u32| format!("{id} {id} 1");
        fs::write("/proc/self/setgroups", "deny")
            .and_then(|()| fs::write("/proc/self/uid_map", map(user.as_raw())))
            .and_then(|()| fs::write("/proc/self/gid_map", map(group.as_raw())))
            .context("this system restricts user namespaces, as AppArmor does on Ubuntu")?;
    }
    // SAFETY: the supervisor has only one thread so far.
    match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error()).context("cannot fork"),
        0 => rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?,
        _ => {
            _ = rustix::process::wait(WaitOptions::empty());
            process::exit(0);
        }
    }
    root::build(plan)
}

pub fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: the table of descriptors is not among the things unshared.
    Ok(unsafe { rustix::thread::unshare_unsafe(flags) }?)
}
