//! The format of `queries/<language>/servers.toml`, and which of its servers a project has.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::context::syntax::Language;
use crate::project::{javascript, locate, python};
use crate::shadow::View;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    /// The best comes first.
    server: Vec<Description>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    pub command: Vec<String>,
    /// The server is started anew once a file of such a name has changed.
    pub manifests: Vec<String>,
    /// Its `initializationOptions`.
    #[serde(default)]
    pub options: Value,
    /// Without this, it is taken to hold its answers back until it has loaded the project.
    pub ready: Option<Signal>,
}

/// The notification by which a server says that it has loaded the project.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signal {
    pub method: String,
    pub field: String,
    pub value: Value,
}

/// The servers for the language of `path` that are installed, each with its program.
pub fn installed(view: &View, path: &Path) -> Vec<(Description, PathBuf)> {
    let Some(text) = Language::of(path).and_then(|it| it.file("servers.toml")) else {
        return Vec::new();
    };
    let file: File = toml::from_str(text).unwrap_or_else(|error| panic!("servers.toml: {error}"));
    let folder = path.parent().unwrap_or(path);
    let with_program =
        |it: Description| find_program(view, folder, &it.command[0]).map(|program| (it, program));
    file.server.into_iter().filter_map(with_program).collect()
}

/// The project's own copy, or else the one on PATH.
pub fn find_program(view: &View, folder: &Path, program: &str) -> Option<PathBuf> {
    let environment = python::Environment::find(view, folder);
    locate(
        view,
        folder,
        program,
        environment.programs().chain(javascript::program_folders(view, folder)),
    )
}

pub fn share_a_server(one: &Path, other: &Path) -> bool {
    let servers = |path| Language::of(path)?.file("servers.toml");
    servers(one) == servers(other)
}

/// The protocol's name for the file's language, which for most is the extension.
pub fn language_id(path: &Path) -> &str {
    match path.extension().and_then(|it| it.to_str()).unwrap_or_default() {
        "tsx" => "typescriptreact",
        "jsx" => "javascriptreact",
        "sh" | "bash" => "shellscript",
        "rb" => "ruby",
        "cs" => "csharp",
        "hs" => "haskell",
        "kt" => "kotlin",
        "md" => "markdown",
        "yml" => "yaml",
        extension => Language::of(path).map_or(extension, |it| it.name),
    }
}
