//! Chooses the strongest sandbox and the kind of shadow that work here, by trying them.

use std::path::Path;
use std::{env, fmt};

use anyhow::{Result, bail};

use super::area::Area;
use super::files;
use super::sandbox::{self, Mount, Plan, Sandbox, Source};
use super::scan::Scan;
use crate::config::folders;
use crate::platform;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Overlay,
    Copy,
}

/// What is in force for a project. It displays as one line, with the reason.
#[derive(Debug, Clone)]
pub struct Isolation {
    pub sandbox: Sandbox,
    pub kind: Kind,
    /// Why this is not an overlay in namespaces.
    pub reason: Option<String>,
    /// Caches can have overlays, whether or not the project does.
    pub(super) can_overlay: bool,
}

impl Isolation {
    /// Whether a command can set up a sandbox of its own. Root cannot map its own id without the
    /// capabilities that it has lost, and Landlock refuses every mount.
    pub fn can_nest(&self) -> bool {
        match self.sandbox {
            Sandbox::Namespaces => !platform::is_root(),
            Sandbox::Landlock => false,
            Sandbox::None => true,
        }
    }

    pub(super) fn choose(area: &Area) -> Result<Self> {
        let forced_copy = forced("REIN_SHADOW", &["overlay", "copy"])? == "copy";
        let strongest = forced("REIN_SANDBOX", &["namespaces", "landlock", "none"])?;
        let copy = |sandbox, reason| Self {
            sandbox,
            kind: Kind::Copy,
            reason: Some(reason),
            can_overlay: false,
        };
        if !sandbox::IS_AVAILABLE {
            return Ok(copy(Sandbox::None, "the sandbox needs Linux".to_owned()));
        }
        let mut reason = format!("REIN_SANDBOX={strongest} is set");
        if strongest == "namespaces" {
            let has_foreign_files =
                !forced_copy && Scan::new(area, &Scan::default()).has_foreign_files;
            let overlay = probe(Sandbox::Namespaces, Some(&area.top), has_foreign_files);
            let Err(error) = overlay else {
                let reason = forced_copy.then(|| "REIN_SHADOW=copy is set".to_owned());
                let kind = if forced_copy { Kind::Copy } else { Kind::Overlay };
                return Ok(Self { sandbox: Sandbox::Namespaces, kind, reason, can_overlay: true });
            };
            match probe(Sandbox::Namespaces, None, false) {
                Ok(()) => return Ok(copy(Sandbox::Namespaces, format!("no overlay: {error:#}"))),
                Err(error) => reason = format!("no namespaces: {error:#}"),
            }
        }
        if strongest != "none" {
            match probe(Sandbox::Landlock, None, false) {
                Ok(()) => return Ok(copy(Sandbox::Landlock, reason)),
                Err(error) => reason += &format!("; no Landlock: {error:#}"),
            }
        }
        Ok(copy(Sandbox::None, reason))
    }
}

/// The first choice is the default.
fn forced(variable: &str, choices: &[&'static str]) -> Result<&'static str> {
    let value = env::var_os(variable).unwrap_or_default();
    match choices.iter().find(|choice| value.is_empty() || value == **choice) {
        Some(choice) => Ok(choice),
        None => bail!("{variable} is {value:?}; set it to one of: {}", choices.join(", ")),
    }
}

/// Sets a sandbox up, and runs nothing in it.
fn probe(sandbox: Sandbox, lower: Option<&Path>, has_foreign_files: bool) -> Result<()> {
    let trial = folders::scratch("trials")?;
    let scratch = trial.path();
    let mut mounts = Vec::new();
    if let Some(lower) = lower {
        let (upper, work) = (scratch.join("upper"), scratch.join("work"));
        std::fs::create_dir_all(upper.join("opaque"))?;
        sandbox::ensure_overlay_fits(lower, &upper.join("opaque"))?;
        mounts.push(Mount { path: lower.to_owned(), source: Source::Overlay { upper, work } });
    }
    let tried =
        sandbox::probe(&Plan { mounts, has_foreign_files, ..Plan::empty(sandbox, scratch) });
    files::remove(scratch)?;
    tried
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if *self == Self::Overlay { "overlay" } else { "copy" })
    }
}

impl fmt::Display for Isolation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let sandbox = match self.sandbox {
            Sandbox::Namespaces => "in namespaces",
            Sandbox::Landlock => "under Landlock and seccomp",
            Sandbox::None => "with no sandbox",
        };
        write!(formatter, "{} {sandbox}", self.kind)?;
        self.reason.iter().try_for_each(|reason| write!(formatter, " ({reason})"))
    }
}
