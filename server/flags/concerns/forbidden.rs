//! A change to what the task says to leave alone.

use crate::flags::change::{Change, Pair, defined_names};
use crate::flags::report::Report;
use crate::flags::source::Source;

const KIND: &str = "against_task";
const INTERFACE: &str = "signature*|public api|the api|interface|parameters|callers";

pub fn find(change: &Change, report: &mut Report) {
    for pair in change.pairs.iter().filter(|it| !it.is_new) {
        let (request, after) = (&report.grader.request, &pair.after);
        let file = after.path.file_name().unwrap_or_default().to_string_lossy();
        let mut found = Vec::new();
        if request.forbids_changing(&file)
            || request.forbids_changing(&after.path.to_string_lossy())
        {
            found.push((
                pair.hunks.first().map(|it| it.new),
                format!("{file} is changed, which the task forbids"),
            ));
        }
        for function in pair.changed_functions() {
            let (name, Some(old)) = (after.name(function), pair.earlier(function)) else {
                continue;
            };
            let parameters = |source: &Source, bytes| {
                Vec::from_iter(
                    source.within("parameter", bytes).map(|it| source.slice(it.bytes).to_owned()),
                )
            };
            let is_reshaped = change.is_reshaped(name)
                && parameters(&pair.before, old.bytes) != parameters(after, function.bytes);
            if request.forbids_changing(name) {
                found.push((
                    Some(function.bytes),
                    format!("`{name}` is changed, which the task forbids"),
                ));
            } else if is_reshaped
                && !name.starts_with('_')
                && request.forbids("chang*|break*|alter*|touch*|modif*", INTERFACE)
            {
                found.push((
                    Some(function.bytes),
                    format!("the signature of `{name}` is changed, which the task forbids"),
                ));
            }
        }
        for (name, place) in defined_names(after).filter(|it| after.function_around(it.1).is_none())
        {
            if is_rewritten(pair, place) && request.forbids_changing(name) {
                found.push((Some(place), format!("`{name}` is changed, which the task forbids")));
            }
        }
        for (place, message) in found {
            report.concern(KIND, after, place.filter(|_| !pair.is_deleted), message);
        }
    }
}

fn is_rewritten(pair: &Pair, place: crate::flags::source::Bytes) -> bool {
    pair.product_hunks().any(|it| it.new.covers(place) && it.old.len() > 0)
}
