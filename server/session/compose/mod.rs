//! Turns what the user types into a message: its slash command, its prompt file and its images.

mod complete;
pub mod prompts;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::config::as_spelt_on_disk;
use crate::run::{Attachments, Goal, Image, Scope, Task, UserMessage};
use crate::shadow::Secrets;
use crate::text;
use complete::COMMANDS;
pub use complete::{Completions, complete};

const MAX_MESSAGE_BYTES: usize = 1 << 20;
const MAX_IMAGES: usize = 5;
const IMAGE_EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];

/// The name after the slash, and the rest. A path such as `/etc/hosts` is no command.
pub fn slash_command(text: &str) -> Option<(&str, &str)> {
    let typed = text.trim().strip_prefix('/')?;
    let (name, rest) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
    prompts::is_name(name).then_some((name, rest.trim()))
}

/// A front end's `own` commands, those that every front end has, and the prompts, each with what it does.
pub fn commands(root: &Path, own: &[(&str, &str)]) -> Vec<(String, String)> {
    let built_in = own.iter().chain(&COMMANDS).map(|it| (it.0.to_owned(), it.1.to_owned()));
    let prompts =
        prompts::all(root).into_iter().filter(|it| own.iter().all(|own| own.0 != it.name));
    built_in.chain(prompts.map(|it| (it.name.clone(), it.description()))).collect()
}

pub fn message(root: &Path, text: &str, mut attachments: Attachments) -> Result<UserMessage> {
    ensure!(
        text.len() <= MAX_MESSAGE_BYTES,
        "the message is over 1 MiB; name files with @path instead"
    );
    ensure!(!text.trim().is_empty(), "the message is empty");
    let mut task = None;
    match slash_command(text) {
        Some(("fix", arguments)) => task = Some(fix(arguments, &attachments)?),
        Some((name, arguments)) => {
            let all = prompts::all(root);
            let Some(prompt) = all.iter().find(|it| it.name == name) else {
                let names =
                    COMMANDS.iter().map(|it| it.0).chain(all.iter().map(|it| it.name.as_str()));
                bail!("unknown command /{name}; use one of /{}", Vec::from_iter(names).join(", /"));
            };
            attachments.prompt = Some(prompt.text(arguments)?);
        }
        None => {}
    }
    Ok(UserMessage {
        text: text.trim().to_owned(),
        task,
        attachments: with_images(root, text, attachments)?,
    })
}

/// Adds the images that `text` names with `@`. One may lie outside the project, so `text` must be
/// what the user has typed.
pub fn with_images(root: &Path, text: &str, mut attachments: Attachments) -> Result<Attachments> {
    for name in
        text::mentions(text).filter(|name| has_image_name(Path::new(name))).take(MAX_IMAGES + 1)
    {
        attachments.images.extend(read_image(root, &name)?);
    }
    ensure!(
        attachments.images.len() <= MAX_IMAGES,
        "a message can have at most {MAX_IMAGES} images"
    );
    Ok(attachments)
}

fn fix(arguments: &str, attachments: &Attachments) -> Result<Task> {
    let scope = attachments
        .place
        .as_ref()
        .map_or(Scope::Package("".into()), |it| Scope::File(it.path.clone()));
    let command = arguments.strip_prefix("--check").filter(|it| it.starts_with([' ', '=']));
    ensure!(
        arguments.is_empty() || command.is_some(),
        "/fix takes only `--check COMMAND`; to say more, send a message without the slash"
    );
    Ok(Task::Fix { scope, goal: command.map(|it| Goal::typed(&it[1..], "".into())).transpose()? })
}

fn has_image_name(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| IMAGE_EXTENSIONS.iter().any(|known| it.eq_ignore_ascii_case(known)))
}

/// A file that the project lacks may be one that the user wants made.
fn read_image(root: &Path, name: &str) -> Result<Option<Image>> {
    let path = match name.strip_prefix("~/") {
        Some(rest) => etcetera::home_dir()?.join(rest),
        None => root.join(name),
    };
    let path = as_spelt_on_disk(&path);
    if !path.is_file() {
        ensure!(path.starts_with(root), "@{name} matches no file");
        return Ok(None);
    }
    ensure!(
        !Secrets::of_files(root).is_secret_file(&path),
        "@{name} may contain secrets, so Rein does not send it to the model"
    );
    let mut bytes = Vec::new();
    let read = File::open(&path)
        .and_then(|it| it.take(Image::MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {name}"))?;
    Image::new(&path.file_name().unwrap_or_default().to_string_lossy(), &bytes).map(Some)
}
