//! What a package's manifest says that bears on writing its code: versions, and dependencies.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

use super::files::{entries, nearest_with, read_data, skim, strings};
use super::javascript;
use crate::context::Dependencies;
use crate::context::syntax::Language;
use crate::shadow::View;
use crate::text::words;

const MAX_DEPENDENCIES: usize = 12;

#[derive(Default)]
pub struct Summary {
    /// Such as "Rust edition 2021".
    pub versions: Vec<String>,
    /// Those that the code at hand names, each with its version and where its source is.
    pub dependencies: Vec<String>,
    /// The manifest in which a new dependency is declared, if Rein can then download it.
    pub manifest_for_new: Option<String>,
}

type Reader = fn(&View, &Path, &dyn Fn(&str) -> bool) -> Summary;

/// For the package of `path`. `code` is the text at hand.
pub fn summary(view: &View, path: &Path, code: &str) -> Option<Summary> {
    let (name, read): (_, Reader) = match Language::of(path).map(|it| it.name) {
        Some("rust") => ("Cargo.toml", of_crate),
        Some("python") => ("pyproject.toml", of_python),
        Some("javascript" | "typescript" | "tsx") => (javascript::MANIFEST, of_npm),
        Some("go") => ("go.mod", of_go),
        Some("java") => ("pom.xml", of_maven),
        _ => return None,
    };
    let named: HashSet<_> = words(code).map(str::to_lowercase).collect();
    let is_named = |name: &str| {
        named.contains(&name.to_lowercase().replace('-', "_"))
            || name.contains(['-', '/']) && code.contains(name)
    };
    let mut summary = read(view, &nearest_with(view, path, &[name])?.join(name), &is_named);
    summary.dependencies.truncate(MAX_DEPENDENCIES);
    Some(summary)
}

fn of_crate(view: &View, manifest: &Path, is_named: &dyn Fn(&str) -> bool) -> Summary {
    let folders = || manifest.ancestors().skip(1);
    let tables = Vec::from_iter(
        folders().filter_map(|it| view.skim(&it.join("Cargo.toml"))?.parse::<toml::Table>().ok()),
    );
    let all = Vec::from_iter(tables.iter().filter_map(|it| serde_json::to_value(it).ok()));
    let own = read_data(view, manifest);
    let inherited = |table: &str, key: &str| {
        all.iter().map(|it| &it["workspace"][table][key]).find(|it| !it.is_null())
    };
    let setting =
        |key| own["package"][key].as_str().or_else(|| inherited("package", key)?.as_str());
    let mut versions = vec![format!("Rust edition {}", setting("edition").unwrap_or("2015"))];
    versions.extend(setting("rust-version").map(|it| format!("it must build with Rust {it}")));
    let (installed, lock) = (
        Dependencies::find(view.root()),
        folders().find_map(|it| view.skim(&it.join("Cargo.lock"))),
    );
    let describe = |(name, entry): (&String, &Value)| {
        let entry = if entry["workspace"] == true {
            inherited("dependencies", name).unwrap_or(entry)
        } else {
            entry
        };
        let source = installed.crate_folder(
            &tables,
            lock.as_deref().unwrap_or_default(),
            &name.replace('-', "_"),
        );
        format!(
            "{name} = {entry}{}",
            source.map(|it| format!(", source in {}", it.display())).unwrap_or_default()
        )
    };
    let declared =
        ["dependencies", "dev-dependencies"].into_iter().flat_map(|it| entries(&own[it]));
    let dependencies = declared.filter(|it| is_named(it.0)).map(describe).collect();
    Summary { versions, dependencies, manifest_for_new: Some(manifest.display().to_string()) }
}

fn of_python(view: &View, manifest: &Path, is_named: &dyn Fn(&str) -> bool) -> Summary {
    let data = read_data(view, manifest);
    let poetry = &data["tool"]["poetry"]["dependencies"];
    let version = data["project"]["requires-python"].as_str().or(poetry["python"].as_str());
    let mut dependencies =
        Vec::from_iter(strings(&data["project"]["dependencies"]).map(str::to_owned));
    dependencies.extend(
        entries(poetry).filter(|it| it.0 != "python").map(|(name, it)| format!("{name} {it}")),
    );
    dependencies.retain(|it| {
        it.split(|it: char| !it.is_alphanumeric() && !"-_".contains(it))
            .next()
            .is_some_and(is_named)
    });
    let installed = Dependencies::find(view.root()).site_packages.into_iter().take(1);
    dependencies.extend(Vec::from_iter(
        installed
            .filter(|_| !dependencies.is_empty())
            .map(|it| format!("their source is in {}", it.display())),
    ));
    Summary {
        versions: Vec::from_iter(version.map(|it| format!("Python {it}"))),
        dependencies,
        manifest_for_new: None,
    }
}

fn of_npm(view: &View, manifest: &Path, is_named: &dyn Fn(&str) -> bool) -> Summary {
    let data = read_data(view, manifest);
    let installed = |name: &str| {
        let mut folders = manifest.ancestors().skip(1).map(|it| it.join("node_modules").join(name));
        folders.find_map(|it| {
            Some((javascript::manifest(view, &it)["version"].as_str()?.to_owned(), it))
        })
    };
    let mut versions = Vec::from_iter((data["type"] == "module").then(|| "ES modules".to_owned()));
    versions.extend(data["engines"]["node"].as_str().map(|it| format!("Node {it}")));
    versions.extend(installed("typescript").map(|it| format!("TypeScript {}", it.0)));
    let describe = |(name, wanted): (&String, &Value)| match installed(name) {
        Some((version, folder)) => format!("{name} {version}, source in {}", folder.display()),
        None => format!("{name} {wanted}, which is not installed"),
    };
    let declared =
        ["dependencies", "devDependencies"].into_iter().flat_map(|it| entries(&data[it]));
    Summary {
        versions,
        dependencies: declared.filter(|it| is_named(it.0)).map(describe).collect(),
        manifest_for_new: None,
    }
}

fn of_go(view: &View, manifest: &Path, is_named: &dyn Fn(&str) -> bool) -> Summary {
    let (text, installed) = (skim(view, manifest), Dependencies::find(view.root()));
    let version = text.lines().find_map(|it| it.strip_prefix("go "));
    let describe = |line: &str| {
        let (module, version) = line
            .trim()
            .trim_start_matches("require ")
            .split_once(" v")
            .filter(|it| is_named(it.0))?;
        let source =
            installed.go_folder(&text, module).map(|it| format!(", source in {}", it.display()));
        Some(format!("{module} v{version}{}", source.unwrap_or_default()))
    };
    Summary {
        versions: Vec::from_iter(version.map(|it| format!("Go {}", it.trim()))),
        dependencies: text.lines().filter_map(describe).collect(),
        manifest_for_new: Some(manifest.display().to_string()),
    }
}

fn of_maven(view: &View, manifest: &Path, is_named: &dyn Fn(&str) -> bool) -> Summary {
    let text = skim(view, manifest);
    let Ok(document) = roxmltree::Document::parse(&text) else { return Summary::default() };
    let named = |name: &'static str| document.descendants().filter(move |it| it.has_tag_name(name));
    let tags =
        ["maven.compiler.release", "maven.compiler.source", "java.version", "release", "source"];
    let version =
        tags.into_iter().flat_map(named).filter_map(|it| it.text()).find(|it| !it.contains('$'));
    let describe = |dependency: roxmltree::Node| {
        let part = |name| dependency.children().find(|it| it.has_tag_name(name))?.text();
        let (group, artifact) = (part("groupId")?, part("artifactId")?);
        is_named(artifact)
            .then(|| format!("{group}:{artifact} {}", part("version").unwrap_or_default()))
    };
    let dependencies = named("dependency").filter_map(describe).collect();
    Summary {
        versions: Vec::from_iter(version.map(|it| format!("Java {it}"))),
        dependencies,
        manifest_for_new: None,
    }
}
