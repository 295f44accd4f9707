//! `rein completions`, `rein man` and `rein schema`: what other programs read about Rein.
//!
//! Invariant: each is made from the types that parse the command line and the settings, and needs
//! neither a project nor a home folder.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use schemars::generate::SchemaSettings;
use schemars::transform::RestrictFormats;
use serde_json::json;

use super::arguments::{Arguments, Reference};
use super::options::Common;
use super::report;
use crate::config::Settings;

pub fn print(reference: &Reference, common: &Common) -> Result<ExitCode> {
    let text = match reference {
        Reference::Completions { shell } => completions(*shell)?,
        Reference::Man => man_page()?,
        Reference::Schema => schema()?,
    };
    if common.json && !matches!(reference, Reference::Schema) {
        report::json(&json!({ "text": text }));
    } else {
        // These go into files, and a full disk must not leave half of one unnoticed.
        match io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            written => written?,
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn completions(shell: Shell) -> Result<String> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "rein", &mut script);
    Ok(String::from_utf8(script)?)
}

/// Draft 7 is the newest that editors' TOML and JSON servers all read.
fn schema() -> Result<String> {
    let settings = SchemaSettings::draft07().with_transform(RestrictFormats::default());
    let schema = settings.into_generator().into_root_schema_for::<Settings>();
    Ok(serde_json::to_string_pretty(&schema)? + "\n")
}

/// One page for all commands, where the library would make a page for each.
fn man_page() -> Result<String> {
    let rein = Arguments::command().disable_help_subcommand(true);
    let man = Man::new(rein.clone());
    // A date would make each build of the page differ.
    let mut page = format!(".TH REIN 1 \"\" \"rein {}\"\n", env!("CARGO_PKG_VERSION"));
    page += &format!(".SH NAME\n{}", body(&man, Man::render_name_section)?);
    page += &format!(".SH SYNOPSIS\n{}\n", usage(rein.clone()));
    page += &format!(".SH DESCRIPTION\n{}", body(&man, Man::render_description_section)?);
    page += &format!(".SH OPTIONS\n{}.SH COMMANDS\n", body(&man, Man::render_options_section)?);
    for command in rein.get_subcommands() {
        let name = format!("rein {}", command.get_name());
        let command = command.clone().bin_name(name).disable_help_flag(true);
        page += &format!(".SS {}\n", usage(command.clone()));
        let man = Man::new(command);
        page += &body(&man, Man::render_description_section)?;
        page += &body(&man, Man::render_options_section)?;
    }
    Ok(page + include_str!("man_page_end.roff"))
}

fn usage(mut command: Command) -> String {
    command.render_usage().to_string().trim_start_matches("Usage: ").replace('-', "\\-")
}

/// A section without its heading, and in plain roff that needs none of the library's preamble.
fn body(man: &Man, render: fn(&Man, &mut dyn Write) -> io::Result<()>) -> Result<String> {
    let mut section = Vec::new();
    render(man, &mut section)?;
    let section = String::from_utf8(section)?.replace(r"\*(Aq", r"\(aq");
    let lines = section.split_inclusive('\n').skip_while(|line| !line.starts_with(".SH"));
    Ok(lines.filter(|line| !line.starts_with(".SH") && *line != ".br\n").collect())
}
