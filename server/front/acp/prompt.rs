//! Turns the blocks of a prompt into a message.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Url;
use serde_json::Value;

use super::client::code_block;
use crate::platform;
use crate::run::{Attachments, Image, Scope, Task, UserMessage};
use crate::session::compose;
use crate::shadow::Secrets;
use crate::text;

const MAX_EMBEDDED_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct Prompt {
    /// What the user has typed, with each attached file of the project as `@path`.
    pub text: String,
    /// The project's files that it attaches or mentions.
    pub files: Vec<PathBuf>,
    /// Attached text that is no whole file of the project. It is kept out of `text`, because only
    /// the user's own words can ask for what would be a flag.
    embedded: String,
    images: Vec<Image>,
}

pub fn read(root: &Path, blocks: &[Value]) -> Result<Prompt> {
    let mut prompt = Prompt::default();
    for (index, block) in blocks.iter().enumerate() {
        let resource = if block["type"] == "resource" { &block["resource"] } else { block };
        let field = |key: &str| {
            resource[key].as_str().with_context(|| format!("a block of the prompt has no `{key}`"))
        };
        match block["type"].as_str().unwrap_or_default() {
            "text" if index > 0 && blocks[index - 1]["type"] == "text" => {
                let text = field("text")?;
                // Some clients put context of their own before what the user has typed.
                match compose::slash_command(text) {
                    Some(_) => text.clone_into(&mut prompt.text),
                    None => prompt.text += &format!("\n\n{text}"),
                }
            }
            "text" => prompt.text += field("text")?,
            "image" => {
                let bytes =
                    BASE64_STANDARD.decode(field("data")?).context("an image is not base64")?;
                prompt.images.push(Image::new("image", &bytes)?);
            }
            "resource" | "resource_link" => {
                prompt.attach(root, field("uri")?, field("text").ok())?
            }
            other => {
                bail!("Rein accepts text, images and files, but not `{}`", text::cut(other, 40))
            }
        }
    }
    let mentioned = text::mentions(&prompt.text)
        .map(|it| PathBuf::from(it.split(':').next().unwrap_or_default()));
    prompt.files.extend(
        mentioned
            .filter_map(|it| inside(root, &root.join(it)))
            .filter(|it| root.join(it).is_file()),
    );
    Ok(prompt)
}

impl Prompt {
    pub fn into_message(self, root: &Path) -> Result<UserMessage> {
        let Self { mut text, files, embedded, images } = self;
        // `/fix @path` means that file.
        let file = files.first().filter(|file| {
            let mention = text::as_mention(&file.to_string_lossy());
            compose::slash_command(&text) == Some(("fix", &mention))
        });
        if let (None, Some(("fix", words))) = (file, compose::slash_command(&text)) {
            ensure!(!words.starts_with('@'), "{words} is not a file in this project");
        }
        file.inspect(|_| "/fix".clone_into(&mut text));
        let mut message =
            compose::message(root, &text, Attachments { images, ..Attachments::default() })?;
        if let Some(file) = file {
            message.task = Some(Task::Fix { scope: Scope::File(file.clone()), goal: None });
        } else if !embedded.is_empty() && message.task.is_none() {
            let words = message.attachments.prompt.take().unwrap_or(message.text.clone());
            message.attachments.prompt = Some(words + &embedded);
        }
        Ok(message)
    }

    fn attach(&mut self, root: &Path, uri: &str, content: Option<&str>) -> Result<()> {
        let url = Url::parse(uri).ok();
        let path =
            url.as_ref().filter(|it| it.scheme() == "file").and_then(|it| it.to_file_path().ok());
        ensure!(
            !path.as_ref().is_some_and(|it| Secrets::of_files(root).is_secret_file(it)),
            "{uri} may contain secrets, so Rein does not send it to the model"
        );
        let own = path.and_then(|it| inside(root, &it));
        let name =
            own.as_ref().map_or(uri.to_owned(), |it| text::as_mention(&it.to_string_lossy()));
        let space =
            if self.text.is_empty() || self.text.ends_with(char::is_whitespace) { "" } else { " " };
        self.text += &format!("{space}{name} ");
        // A fragment marks a selection.
        let is_whole_file = own.is_some() && url.is_some_and(|it| it.fragment().is_none());
        self.files.extend(own);
        content.filter(|_| !is_whole_file).map_or(Ok(()), |it| self.embed(&name, it))
    }

    fn embed(&mut self, source: &str, content: &str) -> Result<()> {
        self.embedded +=
            &format!("\n\nThe user attached this, from {source}:\n{}", code_block(content));
        ensure!(
            self.embedded.len() <= MAX_EMBEDDED_BYTES,
            "the attached text is over 256 KiB; attach less"
        );
        Ok(())
    }
}

fn inside(root: &Path, path: &Path) -> Option<PathBuf> {
    let real = platform::real_path(&platform::normalize(path));
    Some(real.strip_prefix(root).ok()?.to_owned()).filter(|it| !it.as_os_str().is_empty())
}
