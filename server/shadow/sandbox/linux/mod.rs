//! All that only Linux has: namespaces, overlays, Landlock and seccomp.

mod landlock;
mod namespaces;
mod network;
mod processes;
mod root;

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail};
use rustix::fs::{CWD, FileType, Mode, XattrFlags};
use rustix::process::{
    DumpableBehavior, Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait,
};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use super::plan::{Plan, Sandbox};
pub use processes::{memory_used, total_memory};

const OPAQUE: &str = "user.overlay.opaque";
const LOWEST_PRIORITY: i32 = 19;

type Confine = Box<dyn FnMut() -> io::Result<()> + Send + Sync>;

/// Gives freed memory back to the system. glibc keeps it for threads that have long ended.
pub fn release_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointer, and any thread may call it at any time.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Gives this thread, and all that it starts from now on, the lowest CPU and I/O priority.
pub fn lower_priority() {
    const IOPRIO_WHO_PROCESS: i32 = 1;
    const IOPRIO_CLASS_IDLE: i32 = 3 << 13;
    _ = rustix::process::setpriority_process(Some(thread::gettid()), LOWEST_PRIORITY);
    // SAFETY: both take numbers, and a parameter block that outlives the call. 0 is this thread.
    unsafe {
        libc::syscall(libc::SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_CLASS_IDLE);
        libc::syscall(libc::SYS_sched_setscheduler, 0, libc::SCHED_IDLE, &0_i32);
    }
}

/// This one still works after an upgrade has replaced the file.
pub fn own_program() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// Sets up what the supervisor shares with the command. The result confines the command alone,
/// between its fork and its exec.
pub fn enter(plan: &Plan) -> Result<Confine> {
    // A descriptor that Rein was itself handed would lead out of any sandbox.
    // SAFETY: it only sets a flag.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
    set_child_subreaper(Some(getpid()))?;
    // The kernel may share the CPU among sessions first, and the supervisor has begun one.
    if rustix::process::getpriority_process(None) == Ok(LOWEST_PRIORITY) {
        _ = fs::write("/proc/self/autogroup", LOWEST_PRIORITY.to_string());
    }
    // If the system runs out of memory first, it should end the command and not the user's editor.
    _ = fs::write("/proc/self/oom_score_adj", "1000");
    let (mut kept, mut restrictions) = (CapabilitySet::empty(), landlock::Restrictions::default());
    match plan.sandbox {
        Sandbox::None => return Ok(Box::new(|| Ok(()))),
        Sandbox::Landlock => restrictions = landlock::Restrictions::whole(plan)?,
        Sandbox::Namespaces => {
            namespaces::enter(plan)?;
            network::isolate(&plan.network)?;
            // The command can see this process, which keeps its rights.
            rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
            restrictions.scope_sockets(plan)?;
            if plan.has_foreign_files {
                // Root needs these to work in another user's project. They pass no mount or mask.
                kept = CapabilitySet::DAC_OVERRIDE | CapabilitySet::FOWNER;
            }
        }
    }
    Ok(Box::new(move || {
        drop_capabilities(kept)?;
        restrictions.apply()
    }))
}

fn drop_capabilities(kept: CapabilitySet) -> io::Result<()> {
    thread::set_no_new_privs(true)?;
    // Without the right to do this, `no_new_privs` alone keeps an exec from giving them back.
    for capability in CapabilitySet::all().difference(kept).iter() {
        _ = thread::remove_capability_from_bounding_set(capability);
    }
    let sets =
        CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    Ok(thread::set_capabilities(None, sets)?)
}

/// Ends the processes that left the command's group. Each becomes the supervisor's child once its
/// parent is gone. In namespaces, the supervisor's own exit ends them.
pub fn end_orphans(plan: &Plan) {
    if plan.sandbox == Sandbox::Namespaces {
        return;
    }
    loop {
        match wait(WaitOptions::NOHANG) {
            Err(_) => return,
            Ok(Some(_)) => {}
            Ok(None) => {
                let children = processes::children().remove(&std::process::id());
                let children = children.into_iter().flatten();
                for child in children.filter_map(|id| Pid::from_raw(id.cast_signed())) {
                    _ = kill_process(child, Signal::KILL);
                }
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        }
    }
}

/// Finds what a trial mount would not. `sample` is a folder beside the slots.
pub fn ensure_overlay_fits(lower: &Path, sample: &Path) -> Result<()> {
    make_opaque(sample).context("the cache's file system has no extended attributes")?;
    let mounts = fs::read("/proc/self/mountinfo")?;
    let mounts = String::from_utf8_lossy(&mounts);
    let mut points = mounts
        .lines()
        .filter_map(|it| Some(PathBuf::from(it.split(' ').nth(4)?.replace("\\040", " "))));
    match points.find(|point| point.starts_with(lower) && point != lower) {
        Some(point) => bail!("it would hide the mount at {}", point.display()),
        None => Ok(()),
    }
}

pub fn make_whiteout(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::mknodat(CWD, path, FileType::CharacterDevice, Mode::empty(), 0)?)
}

/// An overlay's mark for a deleted file. No command can make any other device.
pub fn is_whiteout(metadata: &fs::Metadata) -> bool {
    metadata.file_type().is_char_device()
}

/// Makes a folder of an upper layer hide the lower one.
pub fn make_opaque(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::lsetxattr(folder, OPAQUE, b"y", XattrFlags::empty())?)
}

pub fn is_opaque(folder: &Path) -> bool {
    let mut value = [0];
    rustix::fs::lgetxattr(folder, OPAQUE, &mut value).is_ok() && value == *b"y"
}
