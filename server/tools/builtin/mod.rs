//! The tools that work on the project, one to a file.

mod ask_user;
mod delete_file;
mod edit_file;
mod find_references;
mod find_symbol;
mod list_dir;
mod read_file;
mod read_output;
mod rename_symbol;
mod run_command;
mod search;
mod task_notes;
mod write_file;

use super::tool::Tool;

pub fn all() -> Vec<Tool> {
    vec![
        read_file::tool(),
        list_dir::tool(),
        search::tool(),
        find_symbol::tool(),
        find_references::tool(),
        edit_file::tool(),
        rename_symbol::tool(),
        write_file::tool(),
        delete_file::tool(),
        run_command::tool(),
        read_output::tool(),
        task_notes::tool(),
        ask_user::tool(),
    ]
}
