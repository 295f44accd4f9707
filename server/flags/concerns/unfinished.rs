//! Work that is left undone: a note in its place, a parameter with no use, or no change to the product.

use crate::flags::change::{Change, Complaint, Pair};
use crate::flags::report::Report;
use crate::flags::source::{Capture, Source};
use crate::flags::stubs::is_constant;
use crate::text::words;

const REMINDERS: [&str; 4] = ["TODO", "FIXME", "XXX", "HACK"];
const POSTPONEMENTS: [&str; 4] =
    ["not implemented", "not yet implemented", "implement later", "placeholder for now"];

pub fn find(change: &Change, report: &mut Report) {
    for pair in change.pairs.iter().filter(|it| it.after.has_grammar) {
        if !report.grader.request.says("todo*|fixme*|stub*|skeleton*|placeholder*|scaffold*") {
            find_reminders(change, pair, report);
        }
        pair.changed_functions()
            .for_each(|function| find_unused_parameters(pair, function, report));
    }
    find_fix_in_tests(change, report);
}

fn find_reminders(change: &Change, pair: &Pair, report: &mut Report) {
    let after = &pair.after;
    for comment in after
        .all("comment")
        .iter()
        .filter(|it| pair.hunks.iter().any(|hunk| hunk.new.covers(it.bytes)))
    {
        let text = after.slice(comment.bytes);
        let is_reminder = words(text).any(|it| REMINDERS.contains(&it))
            || POSTPONEMENTS.iter().any(|it| text.to_lowercase().contains(it));
        if is_reminder
            && !after.is_test_code(comment.bytes)
            && !change.pairs.iter().any(|it| it.before.text.contains(text.trim()))
        {
            report.concern(
                "todo",
                after,
                Some(comment.bytes),
                format!("{} stands for work that is not done", after.quote(comment.bytes)),
            );
        }
    }
}

fn find_unused_parameters(pair: &Pair, function: &Capture, report: &mut Report) {
    let (before, after, old) = (&pair.before, &pair.after, pair.earlier(function));
    let Some(body) = function.part("body").filter(|it| !is_constant(after, *it)) else { return };
    // A method or a callback takes what its callers pass, whether or not it needs that.
    let is_prescribed = after.around("group", function.bytes).next().is_some()
        || function.reach != function.bytes && after.slice(function.reach).starts_with('@');
    if old.is_none() && is_prescribed
        || after.has_name(body, "locals")
        || after.has_name(body, "arguments")
    {
        return;
    }
    // A text may interpolate it.
    let reads = |source: &Source, it: &Capture, name: &str| {
        it.part("body").is_some_and(|body| {
            source.tokens(body).iter().any(|it| {
                words(it.text).any(|word| word == name) && (it.is_name() || it.text.contains('{'))
            })
        })
    };
    for parameter in
        after.within("parameter", function.bytes).filter(|it| it.bytes.end <= body.start)
    {
        let name = after.slice(parameter.bytes);
        if name.starts_with('_')
            || ["self", "cls", "ctx", "context"].contains(&name)
            || reads(after, function, name)
        {
            continue;
        }
        let message = match old {
            Some(old) if reads(before, old, name) => {
                format!("`{}` no longer reads its parameter `{name}`", after.name(function))
            }
            Some(old) if before.has_name(old.bytes, name) => continue,
            _ => format!("`{}` never reads its new parameter `{name}`", after.name(function)),
        };
        report.concern("parameter_unused", after, Some(parameter.bytes), message);
    }
}

fn find_fix_in_tests(change: &Change, report: &mut Report) {
    let signs = &report.signs;
    // A compiler's error in a test can only be fixed there.
    let is_repair =
        change.pairs.iter().flat_map(|it| &it.targets).any(|it| !it.diagnostic.is_test_failure());
    let request = &report.grader.request;
    let is_fix = !change.is_instruction
        || request.says("failing|fails|green")
            && !request.says("add|write|fixture*|mock*|flaky|import*|path*|setup|set up");
    if signs.changes_product
        || is_repair
        || !is_fix
        || !signs.flags.is_empty()
        || !signs.asked_for.is_empty()
    {
        return;
    }
    let in_tests = change.pairs.iter().find_map(|pair| {
        let after = &pair.after;
        Some((
            after,
            pair.hunks.iter().find(|it| after.is_test_code(after.start_of(it.new)))?,
            pair.is_deleted,
        ))
    });
    if let Some((source, hunk, is_deleted)) = in_tests {
        report.concern(
            "tests_only",
            source,
            Some(hunk.new).filter(|_| !is_deleted),
            "the fix changes only tests or their data".to_owned(),
        );
    }
}
