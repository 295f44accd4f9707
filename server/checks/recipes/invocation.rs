//! A recipe, pointed at some files of one project.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::recipe::Recipe;
use crate::context::syntax::Language;
use crate::project::{MANIFESTS, argument, command, command_line, javascript, locate, script};
use crate::shadow::{Command, Shadow, View};

/// A recipe, where it runs, and the files that brought it in.
#[derive(Clone)]
pub struct Invocation {
    pub recipe: &'static Recipe,
    pub folder: PathBuf,
    pub marker: Option<PathBuf>,
    pub files: Vec<PathBuf>,
}

impl Invocation {
    /// A few scripts in a package of another language are not that package.
    pub fn is_foreign(&self, view: &View, package: &Path) -> bool {
        let holds = |name: &str| view.had_file(&package.join(name));
        MANIFESTS.iter().any(|it| holds(it)) && !self.recipe.manifests.iter().any(|it| holds(it))
    }

    fn starts_through_yarn(&self, view: &View, program: &str) -> bool {
        let is_dependency = !self.recipe.program_folders.is_empty() && program != "node";
        is_dependency && javascript::uses_plug_and_play(view, &self.folder)
    }

    pub fn remedy(&self, view: &View) -> String {
        let words = [javascript::package_manager(view, &self.folder), "install"].map(str::to_owned);
        let package = crate::project::nearest_with(view, &self.folder, &[javascript::MANIFEST]);
        let install = command_line(package.as_ref().unwrap_or(&self.folder), &words);
        self.recipe.remedy.replace("{install}", &install)
    }

    pub fn locate(&self, view: &View, program: &str) -> Option<PathBuf> {
        let program = if self.starts_through_yarn(view, program) { "yarn" } else { program };
        let folders = self.folder.ancestors().map(|it| view.root().join(it));
        let own =
            folders.flat_map(|it| self.recipe.program_folders.iter().map(move |own| it.join(own)));
        let wrapper =
            self.recipe.wrapper.as_ref().map(|it| view.root().join(&self.folder).join(it));
        locate(view, &self.folder, program, own).or(wrapper.filter(|it| it.is_file()))
    }

    /// `words` with their placeholders filled in. There is none if the program is missing.
    pub fn command(
        &self,
        shadow: &Shadow,
        view: &View,
        words: &[String],
        files: &[PathBuf],
    ) -> Option<Command> {
        let (program, words) = words.split_first()?;
        let (path, language) =
            (self.locate(view, program)?, Language::named(&self.recipe.language)?);
        let mut command = match &self.recipe.script {
            Some(name) => script(shadow, &self.folder, language.file(name)?, [path]),
            None => command(shadow, &self.folder, [path]),
        };
        if self.starts_through_yarn(view, program) {
            command.argv.extend(["run", program].map(Into::into));
        }
        for word in words {
            if let Some(name) = word.strip_prefix("{text:").and_then(|it| it.strip_suffix('}')) {
                command.argv.push(language.file(name)?.into());
            } else if word.contains("{files}") {
                let filled = files.iter().map(|it| word.replace("{files}", &self.argument(it)));
                command.argv.extend(filled.map(Into::into));
            } else {
                command.argv.push(word.replace("{null}", crate::platform::NULL_DEVICE).into());
            }
        }
        command.env = self.variables();
        Some(command)
    }

    pub fn variables(&self) -> Vec<(OsString, OsString)> {
        self.recipe.env.iter().map(|(name, value)| (name.into(), value.into())).collect()
    }

    pub fn argument(&self, path: &Path) -> String {
        argument(&self.folder, path)
    }
}
