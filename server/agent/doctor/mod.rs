//! Tries each part of a set-up for real, and says what to do about any that fails.

mod finding;
mod model;
mod provider_test;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

pub use self::finding::{Finding, Health};
use self::model::{try_agent, try_model};
pub use self::provider_test::test_providers;
use super::models::{HOW_TO_NAME_A_MODEL, Models};
use crate::config::{AGENT_PREFIX, Config};
use crate::model::keys_at_hand;
use crate::project::{Project, files_under, is_support, javascript, python};
use crate::run::{Buffers, Reporter};
use crate::shadow::{Kind, Sandbox, Shadow, View};
use crate::text::list;
use crate::verify::{Checkup, Tool, Trial};

/// `folder` is relative to the root.
pub fn examine(config: &Arc<Config>, folder: &Path, reporter: &Reporter) -> Result<Vec<Finding>> {
    let mut findings = settings(config)?;
    let shadow = Arc::new(Shadow::open(config.clone(), reporter.clone())?);
    match Models::new(config) {
        Ok(Some(models)) => findings.extend(models.all().into_iter().map(|model| {
            reporter.status(format!("Trying {}", model.name()));
            match model.name().strip_prefix(AGENT_PREFIX) {
                Some(name) => {
                    try_agent(&shadow, name).unwrap_or_else(|it| Finding::broken("agent", &it))
                }
                None => try_model(config, reporter, &**model)
                    .unwrap_or_else(|it| Finding::broken("model", &it)),
            }
        })),
        Ok(None) => {
            findings.push(Finding::limited(
                "model",
                "no model is set, so Rein can only make quick fixes",
                HOW_TO_NAME_A_MODEL,
            ));
            findings.extend(keys_at_hand().into_iter().map(|(variable, provider)| {
                Finding::limited(
                    "model",
                    format!("{variable} is set, but no model uses it"),
                    format!("to use it, set the model to {provider}/NAME"),
                )
            }));
        }
        Err(error) => findings.push(Finding::broken("model", &error)),
    }
    findings.push(isolation(&shadow).unwrap_or_else(|error| Finding::broken("shadow", &error)));
    let mut checkup = Checkup::new(shadow, &View::new(&config.root, Buffers::new()), folder);
    findings.extend(packages(&checkup.project()));
    findings.extend(checkup.tools().into_iter().map(tool));
    findings.extend(checks(config, &mut checkup));
    give_each_remedy_once(&mut findings);
    reporter.ensure_running()?;
    Ok(findings)
}

/// A missing tool shows in its own finding, in its check's and in the verdict's.
fn give_each_remedy_once(findings: &mut [Finding]) {
    let mut given = BTreeSet::new();
    for finding in findings {
        for remedy in &given {
            if let Some(fact) = finding.text.strip_suffix(&format!("; {remedy}")) {
                finding.text = fact.to_owned();
            }
        }
        finding.remedy.take_if(|remedy| !given.insert(remedy.clone()));
    }
}

fn settings(config: &Config) -> Result<Vec<Finding>> {
    let trust = if config.is_trusted { "trusted" } else { "not trusted" };
    let mut findings =
        vec![Finding::fine("project", format!("{}, {trust}", config.root.display()))];
    let values = serde_json::to_value(&config.settings)?;
    for (key, origin) in &config.origins {
        // A table may hold a secret, and so may an address or a command.
        let is_plain = !values[key].is_object()
            && !values[key].is_array()
            && !["base_url", "api_key_command"].contains(&key.as_str());
        let value = if is_plain { format!(" = {}", values[key]) } else { String::new() };
        findings.push(Finding::fine("setting", format!("{key}{value}, from {origin}")));
    }
    let file = crate::config::folders::user_settings_file()?;
    findings.push(Finding::fine(
        "setting",
        format!("settings that are not listed have their defaults; set them in {}", file.display()),
    ));
    let ignored =
        |notice: &String| Finding { health: Health::Limited, ..Finding::fine("setting", notice) };
    findings.extend(config.notices.iter().map(ignored));
    Ok(findings)
}

fn isolation(shadow: &Shadow) -> Result<Finding> {
    let isolation = shadow.isolation()?;
    let text = isolation.to_string();
    let allow =
        "on Linux, allow unprivileged user namespaces, and unset REIN_SANDBOX and REIN_SHADOW";
    Ok(match (isolation.sandbox, isolation.kind) {
        (Sandbox::Namespaces, Kind::Overlay) => Finding::fine("shadow", text),
        (Sandbox::Namespaces, Kind::Copy) => {
            let remedy = "an overlay is faster than a copy; it needs Linux 5.12, project files that you own, and REIN_SHADOW unset";
            Finding::limited("shadow", text, remedy)
        }
        (Sandbox::None, _) if !shadow.config.is_trusted => {
            let remedy =
                format!("run `rein trust` to let checks run without a sandbox; or, {allow}");
            Finding { health: Health::Broken, ..Finding::limited("shadow", text, remedy) }
        }
        (Sandbox::Landlock | Sandbox::None, _) => Finding::limited("shadow", text, allow),
    })
}

fn packages(project: &Project) -> Vec<Finding> {
    let (view, packages) = (&project.view, project.packages());
    let mut findings = Vec::new();
    for package in packages.all().iter().filter(|it| !is_support(&it.manifest)) {
        let used =
            Vec::from_iter(packages.dependencies_of(package).map(|it| it.manifest.display()));
        let uses = if used.is_empty() {
            String::new()
        } else {
            format!(", which depends on {}", list(&used))
        };
        let name = if package.name.is_empty() { package.ecosystem } else { &package.name };
        findings.push(Finding::fine(
            "package",
            format!("{name}, in {}{uses}", package.manifest.display()),
        ));
    }
    let manifests = view.files(Path::new("")).into_iter().filter(|it| !is_support(it));
    let others = manifests.filter(|it| {
        ["pom.xml", "build.gradle", "build.gradle.kts"].iter().any(|name| it.ends_with(name))
    });
    findings.extend(others.map(|it| Finding::fine("package", it.display().to_string())));

    let folders = |ecosystem| {
        packages
            .all()
            .iter()
            .filter(move |it| it.ecosystem == ecosystem && !is_support(&it.manifest))
            .map(|it| it.folder())
    };
    let has_python = !files_under(view, Path::new(""), python::EXTENSIONS).is_empty();
    let python_folders = folders("Python")
        .chain((has_python && folders("Python").count() == 0).then_some(Path::new("")));
    let pythons = python_folders
        .map(|it| format!("Python: {}", python::Environment::find(view, it).describe()));
    let managers = folders("JavaScript")
        .map(|it| format!("JavaScript: {}", javascript::package_manager(view, it)));
    let environments = BTreeSet::from_iter(pythons.chain(managers));
    findings.extend(environments.into_iter().map(|it| Finding::fine("environment", it)));
    findings
}

fn tool(tool: Tool) -> Finding {
    let name = format!("{} ({})", tool.name, tool.purpose);
    match tool.path {
        Some(path) => Finding::fine("tool", format!("{name} is {}", path.display())),
        None => Finding {
            health: if tool.is_needed { Health::Broken } else { Health::Limited },
            ..Finding::limited("tool", format!("{name} is not installed"), tool.remedy)
        },
    }
}

fn checks(config: &Config, checkup: &mut Checkup) -> Vec<Finding> {
    let trials = match checkup.try_checks() {
        Ok(trials) => trials,
        Err(error) => return vec![Finding::broken("check", &error)],
    };
    let mut findings = Vec::new();
    let mut blockers = Vec::from_iter(
        config
            .ignores_project_checks
            .then(|| "the checks in .rein.toml do not run until `rein trust`".to_owned()),
    );
    let has_checks = !trials.is_empty();
    if !has_checks {
        findings.push(Finding::limited(
            "check",
            "no check was found, so Rein cannot verify any change here",
            "add a `[[check]]` to .rein.toml and run `rein trust`, or pass `--check CMD`",
        ));
    }
    for Trial { about, summary, advice, seconds, passed, blockers: own } in trials {
        let text =
            format!("{}: {summary} ({seconds:.1} s; source: {})", about.command, about.origin);
        let health = if passed && own.is_empty() { Health::Fine } else { Health::Limited };
        findings.push(Finding { health, remedy: advice, ..Finding::fine("check", text) });
        for blocker in own {
            blockers.extend((!blockers.contains(&blocker)).then_some(blocker));
        }
    }
    let blocker = |text| Finding {
        health: Health::Limited,
        ..Finding::fine("verdict", format!("a fix would be unverified: {text}"))
    };
    if blockers.is_empty() && has_checks {
        findings.push(Finding::fine("verdict", "fixes can be verified in this project"));
    }
    findings.extend(blockers.into_iter().map(blocker));
    findings
}
