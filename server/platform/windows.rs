//! Windows. `unix.rs` says what each name is for.

use std::ffi::OsString;
use std::fs::{self, File, Metadata, OpenOptions};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::{FileTypeExt, OpenOptionsExt, symlink_dir, symlink_file};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{io, ptr};

use tokio::process::{Child, Command};
use tokio::signal::windows::{CtrlC, ctrl_c};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_WRITE_ATTRIBUTES, GetDiskFreeSpaceExW,
};
use windows_sys::Win32::System::JobObjects as jobs;

pub const KEYBOARD: &str = "CONIN$";
pub const NULL_DEVICE: &str = "NUL";
pub const PYTHON_PROGRAMS: &str = "Scripts";
/// `python3` is in no virtual environment, and is often a stub that opens the Store.
pub const PYTHON_NAMES: &[&str] = &["python", "python3"];
pub const TARGET_ENV: &str = "msvc";
pub const BASIC_VARIABLES: &[&str] = &[
    "PATH",
    "PATHEXT",
    "COMSPEC",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "PROGRAMFILES",
    "USERNAME",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "TEMP",
    "TMP",
];

/// `Path` and `PATH` are one variable.
pub fn variables() -> impl Iterator<Item = (OsString, OsString)> {
    std::env::vars_os().map(|(name, value)| (name.to_ascii_uppercase(), value))
}

/// Git for Windows has one, which it leaves off `PATH`. The `bash` on `PATH` is often WSL's.
pub fn shell(name: &str) -> OsString {
    let git = which::which("git").map(|git| super::paths::real_path(&git)).unwrap_or_default();
    let folders = git.ancestors().skip(2).take(2);
    let mut shells = folders.map(|it| it.join("bin").join(name).with_extension("exe"));
    shells.find(|it| it.is_file()).map_or_else(|| name.into(), Into::into)
}

/// As it is, inside JSON, and with forward slashes.
pub fn spellings(path: &Path) -> Vec<String> {
    [r"\", r"\\", "/"].map(|it| path.to_string_lossy().replace('\\', it)).into()
}

pub fn interrupts() -> io::Result<[CtrlC; 1]> {
    Ok([ctrl_c()?])
}

/// Windows ends a process whose console closes, whatever it does.
pub fn outlive_hangup() -> io::Result<()> {
    Ok(())
}

/// What lies in the user's profile is private already.
pub fn private_file_options() -> OpenOptions {
    File::options()
}

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}

/// Only Developer Mode lets a user make links. Without it, a junction or a copy stands in.
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    let (target, link) = (target.as_ref(), link.as_ref());
    let absolute = link.with_file_name(target);
    if absolute.is_dir() {
        symlink_dir(target, link).or_else(|_| junction::create(&absolute, link))
    } else {
        symlink_file(target, link).or_else(|_| fs::copy(&absolute, link).map(drop))
    }
}

pub fn remove_file(path: &Path) -> io::Result<()> {
    match path.symlink_metadata()?.file_type().is_symlink_dir() {
        true => fs::remove_dir(path),
        false => fs::remove_file(path),
    }
}

pub fn set_modified(path: &Path, modified: SystemTime) -> io::Result<()> {
    let mut options = File::options();
    options.access_mode(FILE_WRITE_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    options.open(path)?.set_modified(modified)
}

/// The standard library tells neither this nor an inode here, so the time of modification serves.
pub fn change_time(metadata: &Metadata) -> Option<Duration> {
    metadata.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()
}

pub fn inode(_: &Metadata) -> u64 {
    0
}

pub fn open_up(_: &Path, _: &Metadata) -> io::Result<()> {
    Ok(())
}

pub fn copy_owner(_: &File, _: &Metadata) {}

pub fn mode(_: &Metadata) -> Option<u32> {
    None
}

pub fn set_mode(_: &File, _: u32) -> io::Result<()> {
    Ok(())
}

pub fn free_bytes(path: &Path) -> Option<u64> {
    let (name, mut bytes) = (Vec::from_iter(path.as_os_str().encode_wide().chain([0])), 0);
    // SAFETY: the name ends with a null, and the two results that are not wanted may be null.
    let has_succeeded =
        unsafe { GetDiskFreeSpaceExW(name.as_ptr(), &mut bytes, ptr::null_mut(), ptr::null_mut()) };
    (has_succeeded != 0).then_some(bytes)
}

pub fn is_root() -> bool {
    false
}

pub fn is_executable(_: &Metadata) -> bool {
    false
}

pub fn is_foreign(_: &Metadata) -> bool {
    false
}

/// A job object, which the system ends when its last handle closes.
pub struct ProcessGroup(OwnedHandle);

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        let group = Self::new()?;
        let child = command.spawn()?;
        child.raw_handle().into_iter().for_each(|process| group.adopt(process));
        Ok((group, child))
    }

    pub fn new() -> io::Result<Self> {
        // SAFETY: both arguments are optional.
        let job = unsafe { jobs::CreateJobObjectW(ptr::null(), ptr::null()) };
        if job.is_null() {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the handle is new, and nothing else owns it.
        let group = Self(unsafe { OwnedHandle::from_raw_handle(job) });
        let mut limits = jobs::JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = jobs::JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (kind, size) = (jobs::JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: `limits` is the structure that `kind` names, and `size` is its size.
        match unsafe { jobs::SetInformationJobObject(job, kind, (&raw const limits).cast(), size) }
        {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(group),
        }
    }

    /// What the process starts from now on is in the group too. One that has ended is left out.
    pub fn adopt(&self, process: RawHandle) {
        // SAFETY: the system checks both handles.
        unsafe { jobs::AssignProcessToJobObject(self.0.as_raw_handle(), process) };
    }
}
