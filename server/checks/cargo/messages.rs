//! Reads what cargo prints under `--message-format=json`, and the compiler's dep-info.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::Target;
use cargo_metadata::diagnostic::{Applicability, Diagnostic, DiagnosticLevel, DiagnosticSpan};
use serde::Deserialize;

use crate::checks::finding::{Finding, Stage, Suggestion};
use crate::project::cargo::{MANIFEST, Workspace};
use crate::project::{from_root, text_of};
use crate::run::{Note, Severity, Span};
use crate::shadow::View;
use crate::text::{self, Edit, Lines};

/// `#![feature]` on a stable compiler.
const NEEDS_NIGHTLY: &str = "E0554";

const IMPORT_CODES: &[&str] = &["E0432", "E0463", "E0583", "E0584"];
const NAME_CODES: &[&str] = &[
    "E0252", "E0255", "E0401", "E0403", "E0404", "E0405", "E0407", "E0408", "E0411", "E0412",
    "E0416", "E0422", "E0423", "E0424", "E0425", "E0426", "E0428", "E0433", "E0434", "E0435",
    "E0531", "E0532", "E0573", "E0574", "E0603", "E0659",
];
const BORROW_CODES: &[&str] = &[
    "E0004", "E0005", "E0133", "E0373", "E0381", "E0382", "E0384", "E0499", "E0500", "E0501",
    "E0502", "E0503", "E0505", "E0506", "E0507", "E0508", "E0509", "E0510", "E0515", "E0521",
    "E0594", "E0596", "E0597", "E0621", "E0713", "E0716",
];

#[derive(Default)]
pub struct Build {
    pub findings: Vec<Finding>,
    /// The files that list what was read.
    pub dep_info: BTreeSet<PathBuf>,
    /// The crates that have errors, by name and root file.
    pub failed: BTreeSet<(String, PathBuf)>,
    pub manifests: BTreeSet<PathBuf>,
    /// A target, such as a benchmark, needs the nightly compiler. Its findings are left out.
    pub needs_nightly: bool,
    /// The code stopped the build with `compile_error!`, or the crate itself needs the nightly compiler.
    pub refuses_features: bool,
}

/// An artifact or a message. `cargo_metadata::Message` drops the manifest's path from the latter.
#[derive(Deserialize)]
struct Record {
    manifest_path: PathBuf,
    target: Target,
    message: Option<Diagnostic>,
    #[serde(default)]
    filenames: Vec<PathBuf>,
}

pub fn parse(view: &View, workspace: &Workspace, stdout: &str) -> Build {
    let records: Vec<Record> =
        stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let is_nightly =
        |record: &&Record| record.message.iter().any(|it| code(it) == Some(NEEDS_NIGHTLY));
    let nightly: Vec<_> = records.iter().filter(is_nightly).map(|it| &it.target.src_path).collect();
    let reader = Reader { view, workspace };
    let is_auxiliary =
        |it: &Record| it.target.is_bench() || it.target.is_example() || it.target.is_test();
    let mut build = Build {
        needs_nightly: !nightly.is_empty(),
        refuses_features: !records.iter().filter(is_nightly).all(is_auxiliary),
        ..Build::default()
    };
    for record in records.iter().filter(|record| !nightly.contains(&&record.target.src_path)) {
        let manifest = reader.path(&record.manifest_path);
        if manifest.is_relative() {
            build.manifests.insert(manifest);
            build.dep_info.extend(record.filenames.iter().filter_map(|it| dep_info_of(it)));
        }
        let Some(message) = &record.message else { continue };
        let Some(finding) = reader.finding(message, &record.target) else { continue };
        if finding.is_error() {
            build.failed.insert((
                record.target.name.replace('-', "_"),
                record.target.src_path.clone().into(),
            ));
            build.refuses_features |=
                message.code.is_none() && finding.diagnostic.full_text().contains("compile_error!");
        }
        // A file is compiled once for its crate, and once for that crate's tests.
        if !build.findings.iter().any(|it| it.is_same_as(&finding)) {
            build.findings.push(finding);
        }
    }
    build
}

fn dep_info_of(artifact: &Path) -> Option<PathBuf> {
    let stem = artifact.file_stem()?.to_str()?;
    if stem.starts_with("build-script-") {
        // Its folder is `PACKAGE-HASH`, or `HASH/out` in Cargo's newer layout.
        let folder = artifact.ancestors().skip(1).find(|it| !it.ends_with("out"))?;
        let hash = folder.file_name()?.to_str()?.rsplit('-').next()?;
        return Some(artifact.with_file_name(format!("{}-{hash}.d", stem.replace('-', "_"))));
    }
    Some(artifact.with_file_name(format!("{}.d", stem.strip_prefix("lib")?)))
}

/// Each file that was read has a rule of its own, with nothing after the colon.
pub fn files_in_dep_info(text: &str) -> impl Iterator<Item = String> {
    text.lines().filter_map(|line| line.strip_suffix(':')).map(|name| name.replace("\\ ", " "))
}

/// An error that cargo itself prints, about a manifest or a build script.
pub fn cargo_error(view: &View, folder: &Path, stderr: &str) -> Option<Finding> {
    let text = &stderr[stderr.find("error: ")?..];
    let message = text.lines().next()?.trim_start_matches("error: ");
    let place = text.lines().find_map(|line| line.trim_start().strip_prefix("--> "));
    let pointed = place.and_then(|place| {
        let mut parts = place.rsplitn(3, ':').skip(1);
        let line = parts.next()?.parse().ok()?;
        Some(Span::line(from_root(view, folder, parts.next()?), line))
    });
    let is_projects = ["manifest", "custom build command", "select a version", "cyclic package"];
    let is_projects = is_projects.iter().any(|words| text.contains(words));
    let span = pointed.or_else(|| is_projects.then(|| Span::line(folder.join(MANIFEST), 1)))?;
    let mut finding = Finding::new("cargo", span, Severity::Error, message);
    finding.diagnostic.rendered = Some(text.to_owned());
    finding.stage = Stage::Syntax;
    Some(finding)
}

pub fn stage(code: Option<&str>, message: &str, severity: Severity) -> Stage {
    match code {
        _ if severity != Severity::Error => Stage::Lint,
        Some(code) if IMPORT_CODES.contains(&code) => Stage::Imports,
        Some(code) if NAME_CODES.contains(&code) => Stage::Names,
        Some(code) if BORROW_CODES.contains(&code) => Stage::Borrows,
        Some("E0585" | "E0586" | "E0758" | "E0762" | "E0763" | "E0765" | "E0766") => Stage::Syntax,
        Some(code) if code.starts_with("E0") => Stage::Types,
        Some(_) => Stage::Lint,
        None if message.starts_with("cannot find") => Stage::Imports,
        None if message.contains("lifetime may not live") => Stage::Borrows,
        None => Stage::Syntax,
    }
}

fn code(message: &Diagnostic) -> Option<&str> {
    message.code.as_ref().map(|code| code.code.as_str())
}

struct Reader<'a> {
    view: &'a View,
    workspace: &'a Workspace,
}

impl Reader<'_> {
    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        from_root(self.view, &self.workspace.workspace_root, name)
    }

    fn finding(&self, message: &Diagnostic, target: &Target) -> Option<Finding> {
        let severity = match message.level {
            DiagnosticLevel::Warning => Severity::Warning,
            DiagnosticLevel::Error | DiagnosticLevel::Ice => Severity::Error,
            _ => return None,
        };
        let span = match message.spans.iter().find(|region| region.is_primary) {
            Some(region) => self.span(region),
            None if severity == Severity::Warning => return None,
            None if message.message.starts_with("aborting due to") => return None,
            None => Span::line(self.path(&target.src_path), 1),
        };
        let is_clippys = code(message).is_some_and(|code| code.starts_with("clippy::"));
        let source = if is_clippys { "clippy" } else { "rustc" };
        let mut finding = Finding::new(source, span, severity, &message.message);
        finding.stage = stage(code(message), &message.message, severity);
        finding.is_required |= is_clippys && self.workspace.configures_clippy;
        finding.diagnostic.code = code(message).map(str::to_owned);
        finding.diagnostic.rendered = message.rendered.clone();
        for part in std::iter::once(message).chain(&message.children) {
            let is_elsewhere = |it: &&DiagnosticSpan| it.suggested_replacement.is_none();
            let notes = part.spans.iter().filter(is_elsewhere).map(|region| Note {
                span: self.span(region),
                message: region.label.clone().unwrap_or_else(|| part.message.clone()),
            });
            let own = finding.diagnostic.span.clone();
            finding
                .diagnostic
                .notes
                .extend(notes.filter(|it| it.span.path.is_relative() && it.span != own));
            finding.suggestions.extend(self.suggestions(part));
        }
        Some(finding)
    }

    /// An error inside a dependency's macro is placed where the project calls it.
    fn span(&self, region: &DiagnosticSpan) -> Span {
        let mut calls =
            std::iter::successors(Some(region), |it| Some(&it.expansion.as_ref()?.span));
        let region = calls.find(|it| self.path(&it.file_name).is_relative()).unwrap_or(region);
        let path = self.path(&region.file_name);
        let text = if path.is_relative() { text_of(self.view, &path) } else { "".into() };
        if text.is_empty() {
            return Span::line(path, region.line_start);
        }
        let lines = Lines::new(&text);
        // The offsets count the file's own bytes, with its byte-order mark and carriage returns.
        let [start, end] = [region.byte_start, region.byte_end].map(|it| lines.point(it as usize));
        Span::reported(path, start, end)
    }

    /// The JSON lays a help's alternatives and their parts out in one list. Each alternative
    /// starts again at the place where the first began.
    fn suggestions(&self, help: &Diagnostic) -> Vec<Suggestion> {
        let mut alternatives: Vec<Suggestion> = Vec::new();
        for region in &help.spans {
            let Some(replacement) = &region.suggested_replacement else { continue };
            let applicability = region.suggestion_applicability.as_ref();
            let path = self.path(&region.file_name);
            if applicability == Some(&Applicability::HasPlaceholders) || path.is_absolute() {
                return Vec::new();
            }
            let ending = text::line_ending(&text_of(self.view, &path));
            let new_text = text::with_line_ending(replacement, ending);
            let byte_range = region.byte_start as usize..region.byte_end as usize;
            let edit = Edit { byte_range, new_text };
            match alternatives.last_mut() {
                Some(last) if last.edits[0].1.byte_range != edit.byte_range => {
                    last.edits.push((path, edit));
                }
                _ => alternatives.push(Suggestion {
                    title: match replacement.trim() {
                        code if code.is_empty() || code.contains('\n') => help.message.clone(),
                        code => format!("{}: `{code}`", help.message),
                    },
                    edits: vec![(path, edit)],
                    is_certain: applicability == Some(&Applicability::MachineApplicable),
                }),
            }
        }
        alternatives
    }
}
