//! The one definition of a secret: which files, which variables, and the redaction of their values.

use std::collections::{BTreeSet, VecDeque};
use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::listing::Listing;
use super::{env_files, files, git, products};
use crate::config::Config;
use crate::journal::Mask;
use crate::run::RunId;
use crate::sort::Sort;
use crate::text;

pub const REDACTED: &str = "[redacted]";

/// A shorter value is too likely to be an ordinary word or number.
const MIN_VALUE_BYTES: usize = 6;

const MAX_WORD_BYTES: usize = 16;
/// Each takes a search of the sources.
const MAX_SEARCHED_WORDS: usize = 32;

/// The search inside ignored folders goes breadth first, and ends here.
const MAX_SEARCHED_ENTRIES: usize = 50_000;

/// Secret wherever they lie, with all that is under them.
const FOLDERS: &[&str] = &[".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store"];

const FILES: &[&str] = &[
    ".env",
    ".envrc",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
    ".vault-token",
    "credentials.json",
    "credentials.toml",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
];

const EXTENSIONS: &[&str] = &["env", "pem", "key", "p12", "pfx", "jks", "keystore", "ppk"];
const TEMPLATE_EXTENSIONS: &[&str] = &["example", "sample", "template", "dist"];

const IN_HOME: &[&str] = &[
    ".cargo/credentials",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/rein",
    ".docker",
    ".gem/credentials",
    ".gradle/gradle.properties",
    ".local/share/keyrings",
    ".local/share/uv/credentials",
    ".m2/settings.xml",
    ".terraformrc",
];

const IN_SYSTEM: &[&str] = &[
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/ssh",
    "/etc/ssl/private",
    "/etc/krb5.keytab",
];

/// The secrets of one project and of Rein's environment, as they were when it was made.
#[derive(Debug, Clone, Default)]
pub struct Secrets {
    root: PathBuf,
    key_variables: Vec<String>,
    /// Longest first, so that a value which holds another goes whole.
    values: Vec<String>,
    /// Values such as `password`, which the sources use as ordinary words, and which stay readable.
    common_words: Vec<String>,
}

impl Secrets {
    pub fn find(config: &Config) -> Self {
        let mut secrets = Self::without_values(config);
        let variables = env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let mut values: Vec<String> = variables
            .filter(|(name, value)| secrets.is_secret_variable(name, value))
            .flat_map(|(_, value)| [url_password(&value).unwrap_or_default().to_owned(), value])
            .filter(|value| !Path::new(value).is_absolute() || !Path::new(value).exists())
            .collect();
        for path in files_under(&config.root) {
            values.extend(values_in(&config.root.join(path)));
        }
        let words = BTreeSet::from_iter(values.iter().filter(|it| is_word_like(it)).cloned());
        let is_common = |word: &String| git::tracked_text_holds(&config.root, word);
        secrets.common_words =
            words.into_iter().take(MAX_SEARCHED_WORDS).filter(is_common).collect();
        values.retain(|it| !secrets.common_words.contains(it));
        secrets.add_values(values);
        secrets
    }

    pub(super) fn without_values(config: &Config) -> Self {
        let key_variables = config.settings.key_variables();
        Self { root: config.root.clone(), key_variables, ..Self::default() }
    }

    /// Knows files only, and so costs no search.
    pub fn of_files(root: &Path) -> Self {
        Self { root: root.to_owned(), ..Self::default() }
    }

    /// Whether `path`, absolute or relative to the root, is a secret or a link to one.
    pub fn is_secret_file(&self, path: &Path) -> bool {
        let named = self.root.join(path);
        let resolved = dunce::canonicalize(&named).ok();
        [Some(named), resolved].into_iter().flatten().any(|path| {
            match path.strip_prefix(&self.root) {
                Ok(inside) => has_secret_name(inside) && !git::tracks(&self.root, inside),
                Err(_) => {
                    has_secret_name(&path) || well_known().iter().any(|it| path.starts_with(it))
                }
            }
        })
    }

    pub fn is_secret_variable(&self, name: &str, value: &str) -> bool {
        self.key_variables.iter().any(|it| it == name)
            || is_secret_name(name)
            || url_password(value).is_some()
    }

    pub fn add_values(&mut self, values: impl IntoIterator<Item = String>) {
        for value in values.into_iter().filter(|value| value.len() >= MIN_VALUE_BYTES) {
            // The journal and many tools write JSON, where a value can look different.
            let quoted = serde_json::Value::from(value.as_str()).to_string();
            self.values.extend([quoted[1..quoted.len() - 1].to_owned(), value]);
        }
        self.values.stable_sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        self.values.dedup();
    }

    pub fn mask(&self, run: &RunId) -> Mask {
        Mask::new(run, &self.values).lifting(run, &self.common_words)
    }

    pub fn redact(&self, text: &str) -> String {
        self.redact_owned(text.to_owned())
    }

    /// Makes no copy of a text that holds no secret.
    pub fn redact_owned(&self, text: String) -> String {
        self.values.iter().fold(text, |it, value| text::replace_all(it, value, REDACTED))
    }
}

/// Whether a file is a secret unless git tracks it.
pub(super) fn has_secret_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = without_marks_of_a_copy(&name);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_template = TEMPLATE_EXTENSIONS.iter().any(|it| name.ends_with(it));
    FILES.contains(&name)
        || EXTENSIONS.contains(&extension)
        || name.strip_prefix(".env").is_some_and(|it| it.starts_with(['.', '-', '_', ' ']))
            && !is_template
        || path.iter().any(|part| FOLDERS.iter().any(|folder| part == *folder))
}

/// What editors and file managers add to the name of a file that they copy or save.
fn without_marks_of_a_copy(name: &str) -> &str {
    let name = name.trim_matches(['#', '~', ' ']);
    let endings = [".bak", ".old", ".orig", ".save", ".swp", ".txt", " copy"];
    endings.iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name)
}

/// The places outside a project that hold credentials.
pub(super) fn well_known() -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = IN_SYSTEM.iter().map(PathBuf::from).collect();
    if let Ok(home) = etcetera::home_dir() {
        paths.extend([IN_HOME, FOLDERS, FILES].concat().iter().map(|name| home.join(name)));
    }
    if let Some(cargo_home) = env::var_os("CARGO_HOME").map(PathBuf::from) {
        paths.extend(["credentials", "credentials.toml"].map(|name| cargo_home.join(name)));
    }
    paths
}

/// The secret files under `folder`, ignored ones included, relative to it. Installed packages and
/// build folders are not searched.
pub(super) fn files_under(folder: &Path) -> BTreeSet<PathBuf> {
    let listing = Listing::of(folder);
    let ignored = files_in_ignored(folder, &listing.ignored_folders);
    let names = listing.files.iter().chain(&listing.other_files).chain(&ignored);
    let is_secret = |path: &&PathBuf| has_secret_name(path) && !folder.join(path).is_dir();
    let mut found: BTreeSet<_> = names.filter(is_secret).cloned().collect();
    if !found.is_empty() {
        let tracked = git::tracked_files(folder);
        found.retain(|path| !tracked.contains(path));
    }
    found
}

fn files_in_ignored(top: &Path, folders: &[PathBuf]) -> Vec<PathBuf> {
    let (mut found, mut queue) = (Vec::new(), VecDeque::from(folders.to_vec()));
    let mut searched = 0;
    while let Some(parent) = queue.pop_front().filter(|_| searched < MAX_SEARCHED_ENTRIES) {
        let absolute = top.join(&parent);
        if products::is_built_or_installed(&absolute, |name| absolute.join(name).exists()) {
            continue;
        }
        for entry in files::entries(&absolute) {
            searched += 1;
            match entry.file_type().is_ok_and(|it| it.is_dir()) {
                true => queue.push_back(parent.join(entry.file_name())),
                false => found.push(parent.join(entry.file_name())),
            }
        }
    }
    found
}

/// The values in a secret file that are worth hiding: `localhost` would only garble the sources.
fn values_in(path: &Path) -> Vec<String> {
    let mut values = Vec::new();
    for (name, value) in env_files::possible_values(path) {
        values.extend(url_password(&value).map(str::to_owned));
        if is_secret_name(&name) || looks_random(&value) {
            values.push(value);
        }
    }
    values.iter().flat_map(|value| text::accent_forms(value)).chain(values.clone()).collect()
}

fn is_secret_name(name: &str) -> bool {
    const PARTS: &[&str] = &["SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL"];
    const WORDS: &[&str] = &["KEYS", "PASS", "PAT", "AUTH", "DSN", "COOKIE", "WEBHOOK"];
    let name = name.to_uppercase();
    let is_secret_word =
        |word: &str| WORDS.contains(&word) || word.ends_with("TOKEN") || word.ends_with("KEY");
    // Git refuses to start when one of these numbered variables is missing.
    !name.starts_with("GIT_CONFIG_KEY_")
        && (PARTS.iter().any(|part| name.contains(part))
            || name.ends_with("_PWD")
            || name.split(|it: char| !it.is_ascii_alphanumeric()).any(is_secret_word))
}

/// One or a few words, each in one case or capitalised, and perhaps a short number. No
/// generated key looks so.
fn is_word_like(value: &str) -> bool {
    let is_word = |word: &str| {
        let is_lower = word.chars().skip(1).all(|it| it.is_ascii_lowercase());
        word.starts_with(|it: char| it.is_ascii_alphabetic())
            && (is_lower || word.chars().all(|it| it.is_ascii_uppercase()))
    };
    let words = value.trim_end_matches(|it: char| it.is_ascii_digit());
    (MIN_VALUE_BYTES..=MAX_WORD_BYTES).contains(&value.len())
        && value.len() - words.len() <= 4
        && words.split(['-', '_']).all(is_word)
}

fn looks_random(value: &str) -> bool {
    value.len() >= 12
        && value.contains(|it: char| it.is_ascii_digit())
        && value.contains(|it: char| it.is_ascii_alphabetic())
        && !value.contains([' ', ':'])
        && !value.starts_with(['/', '.', '#'])
}

fn url_password(value: &str) -> Option<&str> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("://[^/:@ ]*:([^/@ ]+)@").expect("the pattern is valid"));
    let captures = value.contains('@').then(|| PATTERN.captures(value))??;
    Some(captures.get(1)?.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_tell_secrets_from_the_rest() {
        for path in [".env", "a/.env.local", "prod.env", "tls/Server.PEM", ".ssh/config"] {
            assert!(has_secret_name(Path::new(path)), "{path}");
        }
        for path in [".env~", "#.env#", ".env-prod", ".env (1)", "prod.env.txt", "id_rsa.bak"] {
            assert!(has_secret_name(Path::new(path)), "{path}");
        }
        for path in [
            ".env.example",
            ".env_sample",
            "env.py",
            "key.txt",
            "src/key.rs",
            "id_rsa.pub",
            "environment",
        ] {
            assert!(!has_secret_name(Path::new(path)), "{path}");
        }
        for name in ["OPENAI_API_KEY", "GH_TOKEN", "PGPASSWORD", "npm_config__authToken"] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in ["PATH", "PWD", "GIT_AUTHOR_NAME", "TOKENIZERS_PARALLELISM", "KEYMAP"] {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn only_telling_values_are_redacted() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = "HOST=localhost\r\nexport TOKEN='abc\"def' # mine\nDB=pg://me:hunter22@db/x\nX=a1b2c3d4e5f6\n";
        std::fs::write(&file, text).unwrap();
        let mut secrets = Secrets::default();
        secrets.add_values(values_in(file.path()));
        assert_eq!(
            secrets.redact(r#"localhost abc"def abc\"def hunter22 a1b2c3d4e5f6"#),
            "localhost [redacted] [redacted] [redacted] [redacted]"
        );
    }
}
