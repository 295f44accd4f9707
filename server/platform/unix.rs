//! Linux, macOS and their like.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io;
pub use std::os::unix::fs::symlink;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use rustix::process::{getegid, geteuid};
use tokio::process::{Child, Command};
use tokio::signal::unix::{Signal, SignalKind, signal};

pub const KEYBOARD: &str = "/dev/tty";
pub const NULL_DEVICE: &str = "/dev/null";
/// Where a virtual environment keeps its programs.
pub const PYTHON_PROGRAMS: &str = "bin";
/// The best comes first.
pub const PYTHON_NAMES: &[&str] = &["python3", "python"];
/// Rust's `target_env`, for the usual toolchain.
pub const TARGET_ENV: &str = if cfg!(target_env = "gnu") { "gnu" } else { "" };
/// The variables that any program may count on.
pub const BASIC_VARIABLES: &[&str] =
    &["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "TMPDIR"];

/// Rein's own environment, with each name in the one spelling that counts.
pub fn variables() -> impl Iterator<Item = (OsString, OsString)> {
    std::env::vars_os()
}

/// The program to start for the POSIX shell called `name`.
pub fn shell(name: &str) -> OsString {
    name.into()
}

/// The ways in which tools write `path`, always in the same order.
pub fn spellings(path: &Path) -> Vec<String> {
    vec![path.to_string_lossy().into_owned()]
}

/// The ways in which a user asks Rein to stop.
pub fn interrupts() -> io::Result<[Signal; 2]> {
    Ok([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?])
}

/// From now on, the closing of the terminal does not end the process.
pub fn outlive_hangup() -> io::Result<()> {
    signal(SignalKind::hangup()).map(drop)
}

/// What it creates, only its owner can read.
pub fn private_file_options() -> OpenOptions {
    let mut options = File::options();
    options.mode(0o600);
    options
}

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(folder)
}

/// Removes anything but a real folder.
pub fn remove_file(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}

/// Of a file or a folder, even a read-only one.
pub fn set_modified(path: &Path, modified: SystemTime) -> io::Result<()> {
    File::open(path)?.set_modified(modified)
}

/// Since 1970. Unlike the time of modification, this cannot be set back by `cp -p` or an archive.
pub fn change_time(metadata: &Metadata) -> Option<Duration> {
    Some(Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?))
}

pub fn inode(metadata: &Metadata) -> u64 {
    metadata.ino()
}

/// Gives a folder's owner full access to it.
pub fn open_up(folder: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.mode() & 0o700 == 0o700 {
        return Ok(());
    }
    fs::set_permissions(folder, fs::Permissions::from_mode(metadata.mode() | 0o700))
}

/// As far as this user may.
pub fn copy_owner(file: &File, from: &Metadata) {
    _ = fchown(file, None, Some(from.gid()));
    _ = fchown(file, Some(from.uid()), None);
}

pub fn mode(metadata: &Metadata) -> Option<u32> {
    Some(metadata.mode() & 0o777)
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(fs::Permissions::from_mode(mode))
}

/// The space that this user can still fill on the file system of `path`.
pub fn free_bytes(path: &Path) -> Option<u64> {
    let space = rustix::fs::statvfs(path).ok().filter(|it| it.f_blocks > 0)?;
    Some(space.f_bavail.saturating_mul(space.f_frsize))
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o111 != 0
}

/// Whether it belongs to another user or group.
pub fn is_foreign(metadata: &Metadata) -> bool {
    static OWN: LazyLock<(u32, u32)> = LazyLock::new(|| (geteuid().as_raw(), getegid().as_raw()));
    (metadata.uid(), metadata.gid()) != *OWN
}

/// A command and its descendants, which end when this is dropped or Rein ends.
///
/// Its leader ends it when a pipe from Rein closes, which the kernel does even after a `kill -9`.
pub struct ProcessGroup {
    _leader: Child,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        let mut leader = Command::new("sh");
        leader.args(["-c", "read line; kill -s KILL 0"]).process_group(0);
        let leader =
            leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let id = leader.id().ok_or_else(|| io::Error::other("sh ended at once"))?;
        Ok((Self { _leader: leader }, command.process_group(id.cast_signed()).spawn()?))
    }
}
