//! Adds Rein's hooks to an agent's settings, or takes them out, and keeps all else, comments too.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::agents::{Agent, TIMEOUT_SECONDS};
use crate::run::FileChange;
use crate::shadow::View;
use crate::text::BYTE_ORDER_MARK;

/// Rein's deadline, for an agent that waits this long.
pub fn deadline_seconds(timeout_seconds: u64) -> u64 {
    timeout_seconds - (timeout_seconds / 20).max(5)
}

/// The change that leaves the agent's settings with Rein's hooks, or without them.
pub fn change(root: &Path, agent: Agent, is_wanted: bool) -> Result<FileChange> {
    let path = agent.settings_file();
    ensure!(
        !root.join(path).is_symlink()
            || dunce::canonicalize(root.join(path)).is_ok_and(|it| it.starts_with(root)),
        "{path} is a link that does not lead to a file in this project; run this command in an empty folder, and copy the hooks that it prints into that file"
    );
    let before = View::new(root, Default::default()).read(Path::new(path))?;
    let old = before.as_deref().unwrap_or_default();
    let body = old.strip_prefix(BYTE_ORDER_MARK).unwrap_or(old);
    let edit = || {
        let document = CstRootNode::parse(body, &Default::default())?;
        let has_changed = if is_wanted { add(&document, agent)? } else { remove(&document, agent) };
        anyhow::Ok(has_changed.then(|| document.to_string()))
    };
    let edited = edit().with_context(|| format!("cannot read {path}, so it is left as it is"))?;
    let is_empty =
        |text: &str| matches!(&*text.replace(char::is_whitespace, ""), "{}" | r#"{"version":1}"#);
    let after = match edited {
        None => before.clone(),
        Some(text) if is_empty(&text) => None,
        Some(text) if body.trim().is_empty() => Some(format!("{}\n", text.trim()).into()),
        Some(text) => Some(format!("{}{text}", &old[..old.len() - body.len()]).into()),
    };
    Ok(FileChange::new(path, before, after))
}

/// Returns whether it changed anything. A hook that the user has adjusted stays as it is.
fn add(document: &CstRootNode, agent: Agent) -> Result<bool> {
    let top = document.object_value_or_create().context("it is not a JSON object")?;
    if agent.is_flat() && top.get("version").is_none() {
        top.insert(0, "version", CstInputValue::Number("1".to_owned()));
    }
    let hooks = top.object_value_or_create("hooks").context("`hooks` is not an object")?;
    let (entry, mut has_changed) = (agent.entry(&command(agent)?), false);
    for event in agent.events() {
        let list = hooks
            .array_value_or_create(event)
            .with_context(|| format!("`{event}` is not a list"))?;
        let is_chained = list.to_string().contains(&format!("agent-hook {}", agent.name()));
        if own_hooks(&list).is_empty() && !is_chained {
            list.append(input(&entry));
            has_changed = true;
        }
    }
    Ok(has_changed)
}

fn remove(document: &CstRootNode, agent: Agent) -> bool {
    let Some(top) = document.object_value() else { return false };
    let Some(hooks) = top.object_value("hooks") else { return false };
    let mut has_changed = false;
    for event in agent.events() {
        let Some(list) = hooks.array_value(event) else { continue };
        let own = own_hooks(&list);
        for (hook, group) in &own {
            hook.clone().remove();
            let is_emptied = |it: &&CstObject| {
                it.array_value("hooks").is_some_and(|it| it.elements().is_empty())
            };
            group.iter().filter(is_emptied).for_each(|it| it.clone().remove());
        }
        if !own.is_empty() && is_blank(&list.to_string()) {
            hooks.get(event).into_iter().for_each(|it| it.remove());
        }
        has_changed |= !own.is_empty();
    }
    if has_changed && is_blank(&hooks.to_string()) {
        top.get("hooks").into_iter().for_each(|it| it.remove());
    }
    has_changed
}

/// An empty list or object that holds no comment either.
fn is_blank(text: &str) -> bool {
    text.chars().all(|it| it.is_whitespace() || "[]{}".contains(it))
}

/// Each with the group that holds it, where the agent has groups.
fn own_hooks(list: &CstArray) -> Vec<(CstObject, Option<CstObject>)> {
    let objects =
        |list: &CstArray| Vec::from_iter(list.elements().iter().filter_map(CstNode::as_object));
    let mut all = Vec::new();
    for entry in objects(list) {
        match entry.array_value("hooks") {
            Some(inner) => {
                all.extend(objects(&inner).into_iter().map(|it| (it, Some(entry.clone()))))
            }
            None => all.push((entry, None)),
        }
    }
    all.retain(|(hook, _)| {
        let commands = ["command", "bash"]
            .map(|key| hook.get(key)?.value()?.as_string_lit()?.decoded_value().ok());
        commands.iter().flatten().any(|it| is_reins(it))
    });
    all
}

/// A command that does more than run Rein is the user's own.
fn is_reins(command: &str) -> bool {
    let words = shlex::split(command).unwrap_or_default();
    let is_program = |word: &String| {
        Path::new(word).file_stem().is_some_and(|it| it.to_string_lossy().starts_with("rein"))
    };
    words.first().is_some_and(is_program)
        && words.get(1).is_some_and(|it| it == "agent-hook")
        && !command.contains([';', '&', '|'])
}

/// The file may be shared, so it names the program by its path only if `PATH` would not find it.
fn command(agent: Agent) -> Result<String> {
    let own = dunce::canonicalize(std::env::current_exe()?)?;
    // The caches of npx and uvx, which those put on `PATH` only while they run.
    ensure!(
        !own.iter().any(|part| part == "_npx" || part == "archive-v0"),
        "Rein is running from the cache of npx or uvx, where a hook could not find it later; install it with `npm install --global` or `uv tool install` first"
    );
    let is_on_path =
        which::which("rein").is_ok_and(|it| dunce::canonicalize(it).is_ok_and(|it| it == own));
    let program = if is_on_path { "rein".into() } else { own.to_string_lossy() };
    ensure!(!program.contains('\u{fffd}'), "Rein's own path is not UTF-8; put `rein` on PATH");
    let mut command = format!("{} agent-hook {}", shlex::try_quote(&program)?, agent.name());
    if agent.default_timeout_seconds() < TIMEOUT_SECONDS {
        command += &format!(" --deadline {}", deadline_seconds(TIMEOUT_SECONDS));
    }
    Ok(command)
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(it) => CstInputValue::Bool(*it),
        Value::Number(it) => CstInputValue::Number(it.to_string()),
        Value::String(it) => CstInputValue::String(it.clone()),
        Value::Array(all) => CstInputValue::Array(all.iter().map(input).collect()),
        Value::Object(all) => {
            CstInputValue::Object(all.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}
