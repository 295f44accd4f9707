//! The commands, their output and their exit codes.

mod apply;
mod bad_input;
mod conversation;
mod doctor;
mod fix;
mod logging;
mod messages;
mod reference;
mod settings;

use crate::support::{Project, Step, edit};

/// Its one check, `sh check.sh`, passes once the greeting is right.
pub fn greeting() -> Project {
    Project::new(
        "//- greeting.txt\nhelo\n\n\n\nworld\n//- other.txt\nother\n//- check.sh\ngrep -q hello greeting.txt || { echo 'the greeting is misspelt'; exit 1; }\n",
    )
}

pub const FIX_GREETING: [&str; 3] = ["fix", "--check", "sh check.sh"];

pub fn fix_greeting<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&FIX_GREETING, flags].concat()
}

pub fn right_greeting() -> Step {
    edit("greeting.txt", "helo", "hello")
}
