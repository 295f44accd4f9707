//! Tells how much of an applied change is in the user's files, after their own edits and undos.

use std::path::Path;

use jiff::Timestamp;

use super::frontend::Editor;
use crate::journal::{Extent, Write};
use crate::run::{Buffers, FileChange};
use crate::shadow::{Stamp, View};
use crate::{platform, text};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Presence {
    Whole,
    Part,
    Absent,
    /// The user has rewritten the changed lines, or the file cannot be read.
    Unknown,
    /// The disk lacks it, but an editor applied it and may still hold it in a buffer.
    NotSaved,
    /// As `NotSaved`, for only some of its files.
    PartlySaved,
}

impl Presence {
    /// The argument of a `Record::Observed`, if the files settle the matter.
    pub fn extent(self) -> Option<Option<Extent>> {
        match self {
            Self::Whole => Some(Some(Extent::Whole)),
            Self::Part => Some(Some(Extent::Part)),
            Self::Absent => Some(None),
            Self::Unknown | Self::NotSaved | Self::PartlySaved => None,
        }
    }
}

/// What, beside the disk, tells whether a file holds a change.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// This editor's open files. `may_be_unsaved`: an editor that still runs made the change.
    Files { editor: Option<&'a dyn Editor>, may_be_unsaved: bool },
    /// An editor undid the change at this time, and has ended. A file that was written since has
    /// got that undo, so whatever it holds of the change is another run's.
    UndoneAt(Timestamp),
}

pub fn of_write(root: &Path, write: &Write, source: Source) -> Presence {
    use Presence::{Absent, NotSaved, Part, PartlySaved, Unknown, Whole};
    let disk = View::new(root, Buffers::new());
    let on_disk =
        |it: &FileChange| disk.read(&it.path).map_or(Unknown, |text| in_text(it, text.as_deref()));
    let in_file = |change: &FileChange| match source {
        // Only the mode changes.
        _ if change.before == change.after => match root.join(&change.path).metadata() {
            Ok(it) if Some(platform::is_executable(&it)) == change.run_bit => Whole,
            _ => Absent,
        },
        Source::UndoneAt(time) => {
            let is_older = |it: Stamp| i128::from(it.modified_nanos) < time.as_nanosecond();
            let is_untouched = Stamp::at(&root.join(&change.path)).is_some_and(is_older);
            if is_untouched { on_disk(change) } else { Absent }
        }
        Source::Files { editor, may_be_unsaved } => {
            match editor.and_then(|it| it.shown(&change.path)) {
                Some(shown) => in_text(change, shown.as_deref()),
                None => match on_disk(change) {
                    // An editor deletes a file from the disk at once.
                    Absent if may_be_unsaved && change.after.is_some() => NotSaved,
                    presence => presence,
                },
            }
        }
    };
    let files: Vec<_> = write.proposal.changes.iter().map(in_file).collect();
    let all = |wanted: &[Presence]| files.iter().all(|presence| wanted.contains(presence));
    match () {
        () if all(&[Whole]) => Whole,
        () if all(&[Absent]) => Absent,
        () if files.contains(&Absent) || files.contains(&Part) => Part,
        () if files.contains(&NotSaved) && files.contains(&Whole) => PartlySaved,
        () if files.contains(&NotSaved) => NotSaved,
        () => Unknown,
    }
}

fn in_text(change: &FileChange, current: Option<&str>) -> Presence {
    let texts = [change.before.as_deref(), change.after.as_deref(), current];
    // An editor creates a file on the disk at once, and fills it in a buffer.
    let is_unfilled = change.before.is_none() && current == Some("");
    if current == texts[1] {
        return Presence::Whole;
    } else if current == texts[0] || is_unfilled {
        return Presence::Absent;
    }
    let [Some(before), Some(after), Some(current)] = texts.map(|it| it.map(text::normalized))
    else {
        return Presence::Unknown;
    };
    // A merge that adds nothing to the current text shows that the text has that side already.
    let [with, without] = [(&before, &after), (&after, &before)]
        .map(|(base, side)| text::merge(base, side, &current).map(|merged| merged == current));
    match (with, without) {
        (Some(true), Some(true)) => Presence::Unknown,
        (Some(true), _) => Presence::Whole,
        (_, Some(true)) => Presence::Absent,
        (Some(false), _) => Presence::Part,
        (None, _) => {
            let [made, proposed] = [&current, &after].map(|it| text::minimal_edits(&before, it));
            let is_part = made.iter().all(|edit| proposed.contains(edit));
            if is_part { Presence::Part } else { Presence::Unknown }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_found_among_the_users_own_edits() {
        let (before, after) = ("a\nb\n\n\nc\n\n\nd\n", "A\nB\n\n\nc\n\n\nD\n");
        let change = FileChange::new("f", Some(before.into()), Some(after.into()));
        let cases = [
            ("A\nB\n\n\nmine\n\n\nD\n", Presence::Whole),
            ("\u{feff}A\r\nB\r\n\r\n\r\nc\r\n\r\n\r\nD", Presence::Whole),
            ("a\nb\n\n\nmine\n\n\nd\n", Presence::Absent),
            ("A\nB\n\n\nmine\n\n\nd\n", Presence::Part),
            ("A\nb\n\n\nc\n\n\nD\n", Presence::Part),
            ("A\nmine\n\n\nc\n\n\nD\n", Presence::Unknown),
        ];
        for (current, presence) in cases {
            assert_eq!(in_text(&change, Some(current)), presence, "{current:?}");
        }
        assert_eq!(in_text(&change, None), Presence::Unknown);
    }
}
