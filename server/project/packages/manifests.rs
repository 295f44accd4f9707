//! Reads each ecosystem's manifest. Cargo's workspaces come from `cargo metadata` instead.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::package::Package;
use crate::project::automation::read_yaml;
use crate::project::files::{entries, from_root, read_data, skim, strings};
use crate::project::steps::steps;
use crate::shadow::View;

pub fn read(view: &View, manifest: &Path) -> Option<Package> {
    let (folder, name) = (manifest.parent()?, manifest.file_name()?.to_str()?);
    let is_first_of =
        |names: &[&str]| names.iter().find(|it| view.had_file(&folder.join(it))) == Some(&name);
    let package = match name {
        "package.json" => javascript(view, folder),
        "tsconfig.json" => typescript(view, folder),
        "Cargo.toml" => cargo(view, folder),
        "go.mod" => go_module(view, folder),
        "go.work" => go_workspace(view, folder),
        _ if is_first_of(PYTHON_MANIFESTS) => python(view, folder),
        _ => return None,
    };
    Some(Package { manifest: manifest.to_owned(), ..package })
}

pub fn is_manifest_name(path: &Path) -> bool {
    let others = ["package.json", "tsconfig.json", "go.mod", "go.work", "Cargo.toml"];
    path.file_name().is_some_and(|name| others.iter().chain(PYTHON_MANIFESTS).any(|it| name == *it))
}

const WORKSPACE_RUNNERS: &[&str] = &["npm", "pnpm", "yarn", "bun", "lerna", "nx", "turbo"];

const PYTHON_MANIFESTS: &[&str] =
    &["pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements.txt"];

fn python(view: &View, folder: &Path) -> Package {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        let starts = r"^\s*(?:-e\s+|--editable[ =])?|file:(?://)?(?:/?\$\{PROJECT_ROOT\}/|\{root:uri\}/)?|\{root:uri\}/";
        Regex::new(&format!(r"(?:{starts})(\.\.?/[^\s\[#;]*|\.\.)|(?:ROOT\}}|uri\}})/([^\s\[#;]+)"))
            .expect("the pattern is valid")
    });
    let [settings, pipfile] =
        ["pyproject.toml", "Pipfile"].map(|it| read_data(view, &folder.join(it)));
    let (project, tool) = (&settings["project"], &settings["tool"]);
    let groups = [
        &project["optional-dependencies"],
        &settings["dependency-groups"],
        &tool["pdm"]["dev-dependencies"],
    ];
    let lists = groups.into_iter().flat_map(entries).map(|it| it.1);
    let lists = lists.chain([&project["dependencies"], &tool["uv"]["dev-dependencies"]]);
    let files = ["requirements.txt", "requirements-dev.txt"].map(|it| skim(view, &folder.join(it)));
    let requirements: Vec<_> =
        lists.flat_map(strings).chain(files.iter().flat_map(|it| it.lines())).collect();

    let poetry = &tool["poetry"];
    let tables = entries(&poetry["group"]).map(|it| &it.1["dependencies"]);
    let tables = tables.chain([
        &poetry["dependencies"],
        &poetry["dev-dependencies"],
        &tool["uv"]["sources"],
    ]);
    let tables: Vec<_> =
        tables.chain([&pipfile["packages"], &pipfile["dev-packages"]]).flat_map(entries).collect();

    let in_requirements =
        requirements.iter().filter_map(|it| Some(PATH.captures(it)?.extract::<1>().1[0]));
    let paths = tables.iter().filter_map(|it| it.1["path"].as_str()).chain(in_requirements);
    let workspace = &tool["uv"]["workspace"];
    let excluded = strings(&workspace["exclude"]).map(|it| format!("!{it}"));
    Package {
        ecosystem: "Python",
        name: python_name(project["name"].as_str().or(poetry["name"].as_str()).unwrap_or_default()),
        required_names: requirements
            .iter()
            .copied()
            .chain(tables.iter().map(|it| &**it.0))
            .map(python_name)
            .collect(),
        required_folders: paths.map(|it| from_root(view, folder, it)).collect(),
        members: strings(&workspace["members"]).map(str::to_owned).chain(excluded).collect(),
        ..Package::default()
    }
}

/// The name that a requirement starts with, in the form in which pip compares names.
pub fn python_name(requirement: &str) -> String {
    let mut parts =
        requirement.trim().split(|it: char| !it.is_alphanumeric() && !"-_.".contains(it));
    parts.next().unwrap_or_default().to_lowercase().replace(['_', '.'], "-")
}

fn javascript(view: &View, folder: &Path) -> Package {
    let manifest = read_data(view, &folder.join("package.json"));
    let keys = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
    let dependencies: Vec<_> = keys.iter().flat_map(|key| entries(&manifest[key])).collect();
    let versions = || dependencies.iter().filter_map(|it| it.1.as_str());
    let paths = versions().filter_map(|version| {
        let path = ["file:", "link:", "portal:"].iter().find_map(|it| version.strip_prefix(it));
        path.or(Some(version.trim_start_matches("workspace:")).filter(|it| it.starts_with('.')))
    });
    // As in `"alias": "workspace:core@*"`.
    let aliased =
        versions().filter_map(|it| Some(it.strip_prefix("workspace:")?.rsplit_once('@')?.0));
    let pnpm = read_yaml(view, &folder.join("pnpm-workspace.yaml"));
    let lists: [&Value; 3] =
        [&manifest["workspaces"], &manifest["workspaces"]["packages"], &pnpm["packages"]];
    Package {
        ecosystem: "JavaScript",
        name: manifest["name"].as_str().unwrap_or_default().to_owned(),
        required_names: dependencies
            .iter()
            .map(|it| &**it.0)
            .chain(aliased)
            .map(str::to_owned)
            .collect(),
        required_folders: paths.map(|it| from_root(view, folder, it)).collect(),
        has_test_script: lists.iter().any(|it| it.is_array())
            && steps(view, folder, "npm test")
                .iter()
                .any(|it| !WORKSPACE_RUNNERS.contains(&&*it.words[0])),
        members: lists.into_iter().flat_map(strings).map(str::to_owned).collect(),
        ..Package::default()
    }
}

fn cargo(view: &View, folder: &Path) -> Package {
    let manifest = read_data(view, &folder.join("Cargo.toml"));
    let tables = ["dependencies", "dev-dependencies", "build-dependencies"].map(|it| &manifest[it]);
    let paths = tables.into_iter().flat_map(entries).filter_map(|it| it.1["path"].as_str());
    Package {
        ecosystem: "Rust",
        name: manifest["package"]["name"].as_str().unwrap_or_default().to_owned(),
        required_folders: paths.map(|it| from_root(view, folder, it)).collect(),
        ..Package::default()
    }
}

fn typescript(view: &View, folder: &Path) -> Package {
    let settings = read_data(view, &folder.join("tsconfig.json"));
    let references = settings["references"].as_array().into_iter().flatten();
    let referenced = references.filter_map(|it| it["path"].as_str()).map(|path| {
        let path = from_root(view, folder, path);
        if view.root().join(&path).is_dir() { path } else { path.with_file_name("") }
    });
    Package {
        ecosystem: "TypeScript",
        required_folders: referenced.collect(),
        ..Package::default()
    }
}

fn go_module(view: &View, folder: &Path) -> Package {
    let text = skim(view, &folder.join("go.mod"));
    let first_words = |directive| {
        directives(&text, directive).filter_map(|it| it.split_whitespace().next()).map(unquoted)
    };
    let replaced =
        directives(&text, "replace").filter_map(|it| Some(unquoted(it.split_once("=>")?.1)));
    Package {
        ecosystem: "Go",
        name: first_words("module").next().unwrap_or_default().to_owned(),
        required_names: first_words("require").map(str::to_owned).collect(),
        required_folders: replaced
            .filter(|it| it.starts_with('.'))
            .map(|it| from_root(view, folder, it))
            .collect(),
        ..Package::default()
    }
}

fn go_workspace(view: &View, folder: &Path) -> Package {
    let text = skim(view, &folder.join("go.work"));
    let members = directives(&text, "use").map(|it| unquoted(it).to_owned());
    Package { ecosystem: "Go", members: members.collect(), ..Package::default() }
}

/// Go allows quotes around any name or path.
fn unquoted(word: &str) -> &str {
    word.trim().trim_matches(['"', '`'])
}

/// The rest of each `NAME rest` line, and each line of a `NAME ( … )` block.
fn directives<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let mut is_in_block = false;
    text.lines().filter_map(move |line| {
        let line = line.split("//").next()?.trim();
        let rest = if is_in_block { line } else { line.strip_prefix(name)?.trim() };
        is_in_block = (is_in_block || rest == "(") && rest != ")";
        (!["", "(", ")"].contains(&rest)).then_some(rest)
    })
}
