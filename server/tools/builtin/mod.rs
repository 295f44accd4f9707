//! Rein's own tools, one to a file.

mod edit_file;
mod read_file;
mod read_output;
mod run_command;
mod search;
mod write_file;

use super::Tool;

pub fn all() -> Vec<Tool> {
    vec![
        read_file::tool(),
        search::tool(),
        edit_file::tool(),
        write_file::tool(),
        run_command::tool(),
        read_output::tool(),
    ]
}
