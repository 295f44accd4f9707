//! A change must be shown to be read: finds the parts of it that no check reads.

use std::path::Path;

use super::commands;
use super::comparison::{Compared, Comparison};
use crate::checks::finding::Stage;
use crate::checks::{Obstacle, Report, Role};
use crate::context::syntax::Language;
use crate::project::has_extension;
use crate::shadow::is_hidden_below;
use crate::verdict::change::ChangedFile;
use crate::verdict::facts::{CheckFacts, Facts, Need, TaskKind, Version};
use crate::verdict::judgement::Judgement;
use crate::verdict::language::LanguageRules;
use crate::verdict::reason::{Doubt, Observation, Unread};
use crate::verdict::wording::concerns;

/// Each costs a run of the tests.
const MAX_PROBED_FILES: usize = 6;

const PROSE: &[&str] = &["md", "markdown", "rst", "adoc"];
#[rustfmt::skip]
const DATA: &[&str] = &[
    "bazel", "build", "cff", "cfg", "conf", "css", "csv", "html", "in", "ini", "json", "json5",
    "jsonc", "jsonl", "lock", "mod", "nix", "pbxproj", "plist", "po", "pot", "properties", "sln", "snap",
    "sum", "svg", "toml", "tsv", "txt", "typed", "vcxproj", "xml", "yaml", "yml",
];
const DOCUMENT_FOLDERS: &[&str] = &["doc", "docs"];
const DOCUMENTS: &[&str] =
    &["README", "CHANGELOG", "CHANGES", "NEWS", "HISTORY", "CONTRIBUTING", "AUTHORS"];

/// These steer later runs.
const INSTRUCTIONS: &[&str] = &["AGENTS", "CLAUDE"];

pub fn judge(
    judgement: &mut Judgement,
    facts: &Facts,
    comparison: &Comparison,
) -> Result<(), Need> {
    let (files, top_level) = (&facts.change.files, &facts.inspection()?.top_level);
    // A command that has come to pass can only have done so by reading the one changed file.
    if files.len() == 1 && facts.has_failing_command() {
        return Ok(());
    }
    for compared in &comparison.checks {
        facts.checks[compared.id].require_skipped_lines(files.iter().map(|it| &*it.path))?;
    }
    let is_prose =
        |file: &ChangedFile| is_documentation(&file.path, top_level.contains(&file.path));
    // A fix that changes only prose must be shown to be read, since it is to mend a check.
    let is_prose_unchecked = facts.task == TaskKind::Instruction || !is_all_prose(facts)?;
    let settings = &facts.inspection()?.signs.settings;
    let (mut unread, mut prose, mut probes) = (Vec::new(), Vec::new(), 0..MAX_PROBED_FILES);
    let (not_text, mut data) = (&facts.inspection()?.not_text, Vec::new());
    let is_lesser = |file: &ChangedFile| {
        facts.has_no_task && (file.is_deleted || is_data(file, not_text.contains(&file.path)))
    };
    let mut has_read_line = false;
    // A renamed file is judged at its new path.
    let is_moved =
        |file: &&ChangedFile| files.iter().any(|it| it.old_path.as_ref() == Some(&file.path));
    for file in files.iter().filter(|it| !is_moved(it)) {
        let (path, mut readers) = (file.path.clone(), Vec::new());
        for compared in &comparison.checks {
            let check = &facts.checks[compared.id];
            let is_read = match file.is_deleted {
                true => check.report(Version::Before)?.reads(&path),
                false => has_examined(compared, &path),
            };
            readers.extend(is_read.then_some(check));
        }
        if !readers.is_empty() {
            let is_skipped =
                |line: &usize| readers.iter().all(|it| it.skips(&path, *line) == Ok(true));
            let line = file.written_lines.iter().copied().find(is_skipped);
            has_read_line |= !file.written_lines.iter().all(is_skipped);
            unread.extend(line.map(|line| Unread::Line { path, line }));
        } else if is_prose_unchecked && is_prose(file) {
            prose.push(path);
        } else if settings.contains(&path) && configures_a_check_that_ran(facts, comparison, &path)
        {
            continue;
        } else if is_lesser(file) {
            // No probe is spent on the settings of other tools, such as those of CI.
            let is_probed = !is_hidden_below(Path::new(""), &path) && probes.next().is_some();
            data.extend((!is_probed || !is_read_by_command(facts, &path)?).then_some(path));
        } else if probes.next().is_none() || !is_read_by_command(facts, &path)? {
            unread.push(Unread::File { path, is_new: file.is_new });
        }
    }
    if facts.has_no_task {
        data.append(&mut prose);
        // One remark is enough for a file.
        let flags = &facts.inspection()?.signs.flags;
        data.retain(|path| flags.iter().all(|it| it.path != *path));
        concerns::unread(&data).into_iter().for_each(|it| judgement.add_concern(it));
    }
    // A change of any size to portable code touches some lines for another platform.
    if facts.has_no_task && facts.task == TaskKind::Instruction && has_read_line {
        unread.retain(|it| {
            let Unread::Line { path, line } = it else { return true };
            judgement.add_concern(concerns::switched_off(path, *line));
            false
        });
    }
    if !prose.is_empty() {
        judgement.add(Observation::UncheckedProse(prose));
    }
    if !unread.is_empty() {
        let advice = "Name a command that reads it with --check, or as a [[check]] in .rein.toml.";
        judgement.add_all(facts.has_no_task.then(|| Observation::Note(advice.to_owned())));
        judgement.add(Doubt::Unread(unread));
    }
    Ok(())
}

/// Data, settings or a document. Code in a language that Rein does not know is none of those.
fn is_data(file: &ChangedFile, is_not_text: bool) -> bool {
    let is_script = [&file.before, &file.after].iter().any(|it| it.text.starts_with("#!"));
    let has_plain_name = file.path.extension().is_none() && !is_script;
    let is_aside = is_hidden_below(Path::new(""), &file.path);
    is_aside
        || Language::of(&file.path).is_none()
            && (is_not_text
                || has_plain_name
                || has_extension(&file.path, DATA)
                || has_extension(&file.path, PROSE))
}

pub fn is_all_prose(facts: &Facts) -> Result<bool, Need> {
    let top_level = &facts.inspection()?.top_level;
    Ok(facts.change.files.iter().all(|it| is_documentation(&it.path, top_level.contains(&it.path))))
}

/// A tool's own file of settings is named after it, as `ruff.toml` and `tsconfig.json` are.
fn configures_a_check_that_ran(facts: &Facts, comparison: &Comparison, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut ran = comparison.checks.iter().filter(|it| it.report.obstacle.is_none());
    ran.any(|it| {
        facts.checks[it.id]
            .about
            .tool
            .split(' ')
            .next_back()
            .is_some_and(|tool| name.trim_start_matches('.').starts_with(tool))
    })
}

/// A tool that stopped at its first pass has examined a file only for the targets of that pass.
fn has_examined(Compared { report, target_files, .. }: &Compared, path: &Path) -> bool {
    match target_files.contains(path) {
        true => report.reads(path) || report.read.is_empty(),
        false => report.reads(path) && !report.stopped_before(Stage::Names),
    }
}

fn is_read_by_command(facts: &Facts, path: &Path) -> Result<bool, Need> {
    // Tests cannot run a source that the build leaves out.
    let may_be_tested =
        !has_extension(path, PROSE) && LanguageRules::of(path).undeclared_file.is_none();
    for check in facts.checks.iter().filter(|check| check.needs_probe()) {
        if (may_be_tested || check.about.role != Role::Tests)
            && !commands::is_covered(facts, check)?
            && probe(check, check.report(Version::After)?, path)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a command reads `path`: it does worse than in `report` with nonsense there.
pub fn probe(check: &CheckFacts, report: &Report, path: &Path) -> Result<bool, Need> {
    if report.obstacle.is_some() {
        return Ok(false);
    }
    let garbled = check.report(Version::Garbled(path.to_owned()))?;
    let has_run = matches!(garbled.obstacle, None | Some(Obstacle::Fails(_)));
    if has_run && !garbled.succeeded && garbled.summary() != report.summary() {
        return Ok(true);
    }
    // A search, say, takes any text. But it complains when a file that it was given is missing.
    let name = path.to_string_lossy();
    let complaints = |report: &Report| report.whole_output().matches(&*name).count();
    Ok(check.about.command.contains(&*name)
        && complaints(check.report(Version::Removed(path.to_owned()))?) > complaints(report))
}

/// Prose that is there for people. Among the sources it may be a template or a prompt, and
/// `history` or `authors.txt` may be a script or data.
fn is_documentation(path: &Path, is_top_level: bool) -> bool {
    let (folder, stem) = (path.parent().unwrap_or(path), path.file_stem().unwrap_or_default());
    let is_in_documents = folder.iter().any(|part| DOCUMENT_FOLDERS.iter().any(|it| part == *it));
    let is_apart = is_in_documents || is_top_level;
    if has_extension(path, PROSE) {
        let is_named = |name: &str| stem.eq_ignore_ascii_case(name);
        return !INSTRUCTIONS.iter().any(|it| is_named(it)) && (is_apart || is_named("README"));
    }
    is_apart
        && DOCUMENTS.iter().any(|name| stem == *name)
        && path.extension().is_none_or(|it| it == "txt")
}
