//! A `[[check]]` that names a language server, whose diagnostics are its findings.
//!
//! Invariant: a file counts as read only if the server has reported a problem in it, be that in
//! its text or in the nonsense that it is shown afterwards.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::Value;

use super::check::{About, Check, NONSENSE, SharedCheck};
use super::finding::{Finding, Stage};
use super::recipes::CompiledLines;
use super::report::{Obstacle, Report};
use super::toolchain::{Changes, Selection, Tool, Toolchain, is_folder};
use crate::project::{command, files_under, has_extension, package_around, python, skim, text_of};
use crate::run::{Cancelled, Diagnostic, Scope, Severity, Span};
use crate::servers::{Client, Connection, Positions, ServerError, find_program, language_id};
use crate::shadow::{Command, Shadow, View};
use crate::text::{BYTE_ORDER_MARK, Lines, words};

/// In a project with no more files than this, all are opened.
const FEW_FILES: usize = 20;

const REMEDY: &str = "put it on PATH, or correct `language_server` in the [[check]]";

pub struct Servers {
    pub compiled_lines: CompiledLines,
}

impl Toolchain for Servers {
    fn for_scope(&mut self, shadow: &Shadow, view: &View, scope: &Scope) -> Result<Selection> {
        let path = match scope {
            Scope::Package(folder) => package_around(view, folder),
            _ => scope.path().to_owned(),
        };
        let checks = self.checks(shadow, view, |extensions| match is_folder(scope) {
            true => files_under(view, &path, extensions),
            false => Vec::from_iter(has_extension(&path, extensions).then(|| path.clone())),
        });
        Ok(Selection { checks, ..Selection::default() })
    }

    fn for_changes(
        &mut self,
        shadow: &Shadow,
        view: &View,
        changes: &Changes,
    ) -> Result<Vec<SharedCheck>> {
        Ok(self.checks(shadow, view, |extensions| {
            let own: Vec<_> =
                changes.files.iter().filter(|it| has_extension(it, extensions)).collect();
            let stems: Vec<_> =
                own.iter().filter_map(|it| words(it.file_stem()?.to_str()?).next()).collect();
            let mut files =
                if own.is_empty() { vec![] } else { files_under(view, Path::new(""), extensions) };
            files.retain(|file| words(&skim(view, file)).any(|word| stems.contains(&word)));
            files.into_iter().chain(own.into_iter().cloned()).collect()
        }))
    }

    fn formatter(&self, _shadow: &Shadow, _view: &View, _path: &Path) -> Option<Command> {
        None
    }

    fn tools(&self, shadow: &Shadow, view: &View) -> Vec<Tool> {
        let servers = shadow.config.settings.check.iter().flat_map(|it| &it.language_server);
        let programs = servers.filter_map(|it| shlex::split(it)?.into_iter().next());
        let tool = |name: String| Tool {
            path: find(view, &name),
            name,
            purpose: "is a language server that checks",
            is_needed: true,
            remedy: REMEDY.to_owned(),
        };
        programs.map(tool).collect()
    }
}

fn find(view: &View, program: &str) -> Option<PathBuf> {
    find_program(view, Path::new(""), program)
}

impl Servers {
    /// A check for each server that `choose`, given its extensions, has files for.
    fn checks(
        &self,
        shadow: &Shadow,
        view: &View,
        choose: impl Fn(&[&str]) -> Vec<PathBuf>,
    ) -> Vec<SharedCheck> {
        let checks = shadow.config.settings.check.iter().filter_map(|settings| {
            let command = settings.language_server.clone()?;
            let argv = shlex::split(&command)?;
            let extensions: Vec<_> =
                settings.extensions.iter().map(|it| it.trim_start_matches('.')).collect();
            let mut files = BTreeSet::from_iter(choose(&extensions));
            files.first()?;
            let all = files_under(view, Path::new(""), &extensions);
            files.extend(Some(all).filter(|all| all.len() <= FEW_FILES).into_iter().flatten());
            let tool = Path::new(argv.first()?).file_name()?.to_string_lossy().into_owned();
            let inputs = files.into_iter().collect();
            let about = About {
                tool,
                command,
                inputs,
                origin: "a [[check]]".to_owned(),
                ..About::default()
            };
            let (sources, compiled_lines) = (Mutex::default(), self.compiled_lines.clone());
            Some(Arc::new(ServerCheck { about, argv, sources, compiled_lines }) as SharedCheck)
        });
        checks.collect()
    }
}

struct ServerCheck {
    about: About,
    argv: Vec<String>,
    /// The names that it has signed its diagnostics with, which an editor shows too.
    sources: Mutex<BTreeSet<Option<String>>>,
    compiled_lines: CompiledLines,
}

impl Check for ServerCheck {
    fn about(&self) -> &About {
        &self.about
    }

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        let environment = python::Environment::find(view, Path::new(""));
        let Some(program) = find(view, &self.argv[0]) else {
            return Ok(Report::not_installed(REMEDY));
        };
        let mut command = command(shadow, Path::new(""), [program]);
        command.argv.extend(self.argv[1..].iter().map(Into::into));
        command.env = environment.variables();
        let (began, process) = (Instant::now(), shadow.spawn(view, &command)?);
        let mut client =
            Client::new(Connection::new(process, shadow.reporter.clone(), command.timeout)?);
        let broke = |words: &str| Report::blocked(Obstacle::Broke(shadow.secrets().redact(words)));
        let report = match self.collect_findings(shadow, view, &mut client) {
            Ok(report) => report,
            Err(ServerError::Cancelled) => return Err(Cancelled.into()),
            Err(ServerError::TimedOut) => Report::blocked(Obstacle::TimedOut),
            Err(ServerError::Refused(words)) => broke(&words),
            Err(ServerError::Ended) => broke(
                "it ended before it had reported; `language_server` must start a server on standard input and output",
            ),
        };
        Ok(Report { seconds: began.elapsed().as_secs_f64(), ..report })
    }

    fn is_stateless(&self) -> bool {
        false
    }

    /// Any other error in the file may be hiding it.
    fn rules_out(&self, diagnostic: &Diagnostic, report: &Report) -> bool {
        let sources = self.sources.lock();
        let is_in_the_way = |it: &Finding| it.is_error() && it.path() == diagnostic.span.path;
        diagnostic.source.is_some()
            && sources.contains(&diagnostic.source)
            && !report.findings.iter().any(is_in_the_way)
    }

    fn skipped_lines(&self, path: &Path, text: &str) -> Vec<RangeInclusive<usize>> {
        self.compiled_lines.left_out(path, text)
    }
}

impl ServerCheck {
    fn collect_findings(
        &self,
        shadow: &Shadow,
        view: &View,
        client: &mut Client,
    ) -> Result<Report, ServerError> {
        client.begin(&Value::Null, None);
        client.wait_until_ready()?;
        let is_text = |path: &&PathBuf| view.read(path).is_ok_and(|it| it.is_some());
        let files: Vec<PathBuf> = self.about.inputs.iter().filter(is_text).cloned().collect();
        for path in &files {
            let text = text_of(view, path);
            client.reopen(path, language_id(path), text.trim_start_matches(BYTE_ORDER_MARK));
        }
        let (mut report, mut quiet) = (Report::empty(), Vec::new());
        for (path, diagnostics) in files.iter().zip(self.ask(client, &files)?) {
            let found: Vec<_> = diagnostics.iter().map(|it| self.finding(view, path, it)).collect();
            if found.iter().any(Finding::is_error) {
                report.read.insert(path.clone());
            } else {
                quiet.push(path.clone());
            }
            report.findings.extend(found);
        }
        // In a copy the server names other paths than the user's, and nothing filters its pipe.
        let (seen, real) = (client.root().to_string_lossy(), view.root().to_string_lossy());
        for message in report.findings.iter_mut().map(|it| &mut it.diagnostic.message) {
            *message = shadow.secrets().redact(&message.replace(&*seen, &real));
        }
        // A server is just as quiet about a file that its settings exclude.
        quiet.iter().for_each(|path| client.replace(path, NONSENSE));
        let probed = quiet.iter().zip(self.ask(client, &quiet)?);
        report.read.extend(probed.filter(|(_, found)| !found.is_empty()).map(|it| it.0.clone()));
        report.succeeded = report.first_error().is_none();
        report.output = report.findings.iter().map(|it| format!("{}\n", it.diagnostic)).collect();
        Ok(report)
    }

    fn ask(&self, client: &mut Client, files: &[PathBuf]) -> Result<Vec<Vec<Value>>, ServerError> {
        let all = client.diagnostics(files)?;
        let sources = all.iter().flatten().map(|it| it["source"].as_str().map(str::to_owned));
        self.sources.lock().extend(sources);
        Ok(all)
    }

    fn finding(&self, view: &View, path: &Path, diagnostic: &Value) -> Finding {
        let text = text_of(view, path);
        let bytes = Positions::new(&text).bytes(&diagnostic["range"]);
        let [start, end] = [bytes.start, bytes.end].map(|it| Lines::new(&text).point(it));
        let severity = match diagnostic["severity"].as_u64() {
            Some(2) => Severity::Warning,
            Some(3 | 4) => Severity::Hint,
            _ => Severity::Error,
        };
        let source = diagnostic["source"].as_str().unwrap_or(&self.about.tool);
        let message = diagnostic["message"].as_str().unwrap_or_default();
        let mut finding = Finding::new(source, Span::reported(path, start, end), severity, message);
        finding.stage = if finding.is_error() { Stage::Types } else { Stage::Lint };
        finding.diagnostic.code = match &diagnostic["code"] {
            Value::Number(number) => Some(number.to_string()),
            code => code.as_str().map(str::to_owned),
        };
        finding
    }
}
