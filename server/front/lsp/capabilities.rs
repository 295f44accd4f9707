//! What the client can do, settled once as plain fields.

use anyhow::{Context, Result};
use ls_types::{InitializeParams, PositionEncodingKind, ResourceOperationKind};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::text::Encoding;

const ENCODINGS: [(PositionEncodingKind, Encoding); 3] = [
    (PositionEncodingKind::UTF8, Encoding::Utf8),
    (PositionEncodingKind::UTF16, Encoding::Utf16),
    (PositionEncodingKind::UTF32, Encoding::Utf32),
];

#[derive(Default)]
pub struct Capabilities {
    pub encoding: Encoding,
    pub apply_edit: bool,
    pub document_changes: bool,
    pub file_operations: Vec<ResourceOperationKind>,
    pub message_requests: bool,
    pub progress: bool,
    pub options: Options,
}

/// The `initializationOptions`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub rein: Option<Map<String, Value>>,
    pub preview: Preview,
    pub events: bool,
    pub input: bool,
    pub chat: bool,
    /// The client sends `rein/diagnostics`.
    pub diagnostics: bool,
    pub trusted: Option<bool>,
}

#[derive(Default, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preview {
    #[default]
    Diff,
    Native,
    Client,
}

impl Capabilities {
    pub fn new(params: &InitializeParams) -> Result<Self> {
        let client = params.capabilities.clone();
        let offered = client.general.and_then(|it| it.position_encodings).unwrap_or_default();
        let known = |kind| ENCODINGS.into_iter().find(|it| it.0 == kind).map(|it| it.1);
        let (workspace, window) =
            (client.workspace.unwrap_or_default(), client.window.unwrap_or_default());
        let edit = workspace.workspace_edit.unwrap_or_default();
        let file_operations = edit.resource_operations.unwrap_or_default();
        let options = params.initialization_options.clone().map(serde_json::from_value).transpose();
        Ok(Self {
            encoding: offered.into_iter().find_map(known).unwrap_or_default(),
            apply_edit: workspace.apply_edit == Some(true),
            // Neovim advertises only the file operations, which imply the rest.
            document_changes: edit.document_changes == Some(true) || !file_operations.is_empty(),
            file_operations,
            message_requests: window.show_message.is_some(),
            progress: window.work_done_progress == Some(true),
            options: options
                .context("bad initializationOptions (settings go under the key `rein`)")?
                .unwrap_or_default(),
        })
    }

    pub fn encoding_kind(&self) -> Option<PositionEncodingKind> {
        ENCODINGS.into_iter().find(|it| it.1 == self.encoding).map(|it| it.0)
    }

    pub fn is_trusted(&self) -> bool {
        self.options.trusted != Some(false)
    }
}
