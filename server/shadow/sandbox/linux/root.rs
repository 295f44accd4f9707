//! Builds the new root that a command sees, from nothing but the plan's mounts.

use std::ffi::{CStr, CString};
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::{Context, Result};
use rustix::mount::{self, MountFlags, MountPropagationFlags, UnmountFlags};

use crate::platform;
use crate::shadow::files;
use crate::shadow::sandbox::plan::{Mount, Plan, Source};
use crate::sort::Sort;

const DEVICES: &[&str] = &["null", "zero", "full", "random", "urandom", "tty"];

const DEVICE_LINKS: &[(&str, &str)] = &[
    ("fd", "/proc/self/fd"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
    ("ptmx", "pts/ptmx"),
];

/// Root can write to these with no capability at all.
const KERNEL_CONTROLS: &[&str] = &["sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi"];

const PLAIN: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

pub fn build(plan: &Plan) -> Result<()> {
    mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)
        .context("this system allows no mounts in a namespace")?;
    let root = plan.scratch.join("root");
    mount_empty(&root, c"mode=755")?;
    mount::mount_change(&root, MountPropagationFlags::UNBINDABLE)?;
    private_folders(plan)
        .try_for_each(|folder| mount_empty(&files::under(&root, &folder), c"mode=1777"))
        .context("cannot make the private folders")?;

    let mut mounts: Vec<&Mount> = plan.mounts.iter().collect();
    mounts.stable_sort_by_key(|mount| &mount.path);
    let mut made: Vec<&Mount> = Vec::new();
    for mount in mounts {
        let outer = made.iter().rfind(|outer| mount.path.starts_with(&outer.path));
        let is_shown = outer.is_some_and(|it| !matches!(it.source, Source::Writable(_)));
        if mount.source != Source::ReadOnly || !is_shown {
            add(mount, &root).with_context(|| format!("cannot mount {}", mount.path.display()))?;
            made.push(mount);
        }
    }
    for (link, target) in
        plan.links.iter().filter(|it| !made.iter().any(|made| it.0.starts_with(&made.path)))
    {
        let link = files::under(&root, link);
        _ = fs::create_dir_all(link.with_file_name(""))
            .and_then(|()| platform::symlink(target, link));
    }
    for path in &plan.hidden {
        hide(&files::under(&root, path))
            .with_context(|| format!("cannot hide {}", path.display()))?;
    }
    add_devices(&root.join("dev")).context("cannot make /dev")?;
    add_processes(&root.join("proc")).context("cannot mount a fresh /proc")?;

    make_read_only(&root, 0)?;
    env::set_current_dir(&root)?;
    rustix::process::pivot_root(".", ".").context("cannot change the root")?;
    mount::unmount(".", UnmountFlags::DETACH)?;
    // A command's own sandbox, such as bubblewrap, begins by binding the root.
    mount::mount_change("/", MountPropagationFlags::PRIVATE)?;
    Ok(env::set_current_dir("/")?)
}

/// Tools expect to write to these. What they write ends with the command.
pub fn private_folders(plan: &Plan) -> impl Iterator<Item = PathBuf> {
    let home =
        plan.env.iter().find(|it| it.0 == "HOME").map(|it| platform::real_path(it.1.as_ref()));
    let home = home.filter(|it| it.is_absolute() && it.parent().is_some());
    ["/tmp", "/var/tmp", "/dev/shm"].map(PathBuf::from).into_iter().chain(home)
}

fn add(mount: &Mount, root: &Path) -> io::Result<()> {
    let point = files::under(root, &mount.path);
    // A command may have left a link on the way, which here would still lead to the host's files.
    if platform::real_path(&point) != point {
        return Err(io::Error::other("a link is in the way"));
    }
    match &mount.source {
        Source::ReadOnly if !mount.path.exists() => Ok(()),
        Source::ReadOnly => bind_read_only(&mount.path, &point),
        Source::Writable(folder) => bind(folder, &point),
        Source::Overlay { upper, work } => {
            // `volatile` spares each unmount a sync of the whole disk, and needs a new work folder.
            files::remove(work)?;
            fs::create_dir_all(work)?;
            fs::create_dir_all(&point)?;
            // Descriptors stand for the paths, whose commas and colons would split the options.
            let layers = [File::open(&mount.path)?, File::open(upper)?, File::open(work)?];
            let [lower, upper, workdir] =
                layers.each_ref().map(|it| format!("/proc/self/fd/{}", it.as_raw_fd()));
            let options = format!(
                "lowerdir={lower},upperdir={upper},workdir={workdir},userxattr,index=off,volatile"
            );
            mount::mount("overlay", &point, "overlay", PLAIN, &*CString::new(options)?)?;
            // The kernel makes folders with mode 000 there, which would stop the user's `rm -rf`.
            files::open_up(work);
            Ok(())
        }
    }
}

fn hide(point: &Path) -> io::Result<()> {
    if !point.exists() || platform::real_path(point) != point {
        Ok(())
    } else if point.is_dir() {
        Ok(mount::mount("tmpfs", point, "tmpfs", PLAIN | MountFlags::RDONLY, None)?)
    } else {
        bind_read_only(Path::new("/dev/null"), point)
    }
}

fn add_devices(folder: &Path) -> io::Result<()> {
    for device in DEVICES.iter().map(|name| Path::new("/dev").join(name)).filter(|it| it.exists()) {
        bind_read_only(&device, &folder.join(device.file_name().unwrap_or_default()))?;
    }
    DEVICE_LINKS
        .iter()
        .try_for_each(|(name, target)| platform::symlink(target, folder.join(name)))?;
    fs::create_dir(folder.join("pts"))?;
    let options = c"newinstance,ptmxmode=0666,mode=620";
    Ok(mount::mount("devpts", folder.join("pts"), "devpts", MountFlags::NOSUID, options)?)
}

fn add_processes(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    mount::mount("proc", folder, "proc", PLAIN | MountFlags::NOEXEC, None)?;
    let mut controls =
        KERNEL_CONTROLS.iter().map(|name| folder.join(name)).filter(|it| it.exists());
    controls.try_for_each(|control| bind_read_only(&control, &control))
}

fn mount_empty(point: &Path, options: &CStr) -> io::Result<()> {
    fs::create_dir_all(point)?;
    Ok(mount::mount("tmpfs", point, "tmpfs", PLAIN, options)?)
}

fn bind(source: &Path, point: &Path) -> io::Result<()> {
    if source.is_dir() {
        fs::create_dir_all(point)?;
    } else if !point.exists() {
        fs::create_dir_all(point.with_file_name(""))?;
        File::create(point)?;
    }
    Ok(mount::mount_bind_recursive(source, point)?)
}

fn bind_read_only(source: &Path, point: &Path) -> io::Result<()> {
    bind(source, point)?;
    make_read_only(point, libc::AT_RECURSIVE)
}

fn make_read_only(point: &Path, flags: libc::c_int) -> io::Result<()> {
    let path = CString::new(point.as_os_str().as_encoded_bytes())?;
    let attributes = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    // SAFETY: both pointers outlive the call, and the size is that of `attributes`.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path.as_ptr(),
            flags,
            &attributes,
            size_of_val(&attributes),
        )
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
