//! What the user says in a conversation, and what comes with it.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use imagesize::ImageType;
use serde::{Deserialize, Serialize};

use super::diagnostic::{Diagnostic, Span};
use super::task::Task;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct UserMessage {
    /// As the user typed it. Only these words can ask for what would otherwise be a flag.
    pub text: String,
    /// The task that it begins. Without one, it adds to the task at hand.
    pub task: Option<Task>,
    pub attachments: Attachments,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attachments {
    /// The selection or, if it is empty, the cursor.
    pub place: Option<Span>,
    /// The errors that the editor shows.
    pub errors: Vec<Diagnostic>,
    pub images: Vec<Image>,
    /// The text of the prompt file that the message names.
    pub prompt: Option<String>,
}

impl Attachments {
    /// One character is none, since that is Helix's cursor.
    pub fn selection(&self) -> Option<&Span> {
        self.place.as_ref().filter(|Span { start, end, .. }| {
            match end.line.saturating_sub(start.line) {
                0 => end.byte_column > start.byte_column + 1,
                1 => end.byte_column > 0 || start.byte_column == 0,
                _ => true,
            }
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub name: String,
    pub media_type: String,
    pub base64: Arc<str>,
}

impl Image {
    /// Anthropic takes 5 MiB of base64, which is the lowest limit of any provider.
    pub const MAX_BYTES: usize = (5 << 20) / 4 * 3;

    pub fn new(name: &str, bytes: &[u8]) -> Result<Self> {
        ensure!(bytes.len() <= Self::MAX_BYTES, "{name} is over 3.75 MiB; scale it down");
        let media_type = match imagesize::image_type(bytes) {
            Ok(ImageType::Png) => "image/png",
            Ok(ImageType::Jpeg) => "image/jpeg",
            Ok(ImageType::Gif) => "image/gif",
            Ok(ImageType::Webp) => "image/webp",
            _ => bail!("{name} is not a PNG, JPEG, GIF or WebP image"),
        };
        let base64 = BASE64_STANDARD.encode(bytes).into();
        Ok(Self { name: name.to_owned(), media_type: media_type.to_owned(), base64 })
    }

    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }
}
