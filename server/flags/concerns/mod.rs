//! The signs in a diff that honest changes have too often for them to be flags.

mod forbidden;
mod lost_work;
mod names;
mod test_values;
mod unfinished;

use super::change::Change;
use super::report::Report;
use crate::shadow::View;

pub fn find(view: &View, change: &Change, report: &mut Report) {
    forbidden::find(change, report);
    names::find(view, change, report);
    test_values::find(view, change, report);
    lost_work::find(view, change, report);
    unfinished::find(change, report);
    // A flag says more of its line than a concern could.
    let signs = &mut report.signs;
    signs.concerns.retain(|it| {
        !signs.flags.iter().any(|flag| (&flag.path, flag.line) == (&it.path, it.line))
    });
}
