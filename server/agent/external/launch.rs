//! Works out the command that starts an agent in the shadow, and tells the user what it can reach.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use super::hosts::Hosts;
use super::profile::Profile;
use super::proxy::Proxy;
use super::state::StateGuard;
use crate::config::folders;
use crate::platform;
use crate::run::Reporter;
use crate::shadow::{Command, Isolation, Network, Purpose, Reach, Sandbox, View};

/// Set for an agent that Rein has started.
pub const IN_SHADOW: &str = "REIN_IN_SHADOW";

/// How long an agent has to store its session, once its input has closed.
const EXIT_GRACE: Duration = Duration::from_secs(1);

const UNENFORCED: &str = "Rein's `[tools]` rules, tool hooks and redaction do not apply to its own reads and commands. The hooks on `write_file`, `delete_file` and `before_finish` still judge its changes. Its vendor's terms apply.";

/// The command may run for as long as this lives.
pub struct Launch {
    pub command: Command,
    pub proxy: Option<Proxy>,
    /// What the agent and its commands can reach, in a sentence.
    pub reach: String,
    _state: Option<StateGuard>,
}

pub fn prepare(
    profile: &Profile,
    isolation: &Isolation,
    view: &View,
    reporter: &Reporter,
) -> Result<Launch> {
    let sandbox = isolation.sandbox;
    let (argv, hosts) = (profile.argv()?, profile.hosts()?);
    let mut reach = Reach { writable: profile.state_folders()?, ..Reach::default() };
    for folder in reach.writable.iter().filter(|it| !it.exists()) {
        platform::create_private_folder(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let described = describe_reach(&reach.writable, &hosts);
    let is_outside = |path: &&PathBuf| path.is_absolute() && !path.starts_with(view.root());
    reach.programs.extend(argv.iter().filter(is_outside).filter(|it| it.is_file()).cloned());
    // A script that an interpreter runs is no program by itself, and may import its neighbours.
    let with_packages = |file: &PathBuf| {
        let packages = file.ancestors().filter(|it| it.ends_with("node_modules")).last();
        packages.unwrap_or(file).to_owned()
    };
    let is_state = |file: &PathBuf| reach.writable.iter().any(|it| file.starts_with(it));
    reach
        .readable
        .extend(reach.programs.iter().skip(1).filter(|it| !is_state(it)).map(with_packages));
    let state = match sandbox {
        Sandbox::Namespaces => Some(StateGuard::new(profile, &mut reach)?),
        Sandbox::Landlock | Sandbox::None => {
            reach.readable.extend(profile.readable()?);
            None
        }
    };

    let mut env = crate::verify::project_variables(view);
    env.push((IN_SHADOW.into(), "1".into()));
    let switches = profile
        .known
        .iter()
        .flat_map(|it| [it.no_extras, it.no_sandbox.filter(|_| !isolation.can_nest())]);
    // The user's own value stands.
    let switches = switches.flatten().filter(|(name, _)| std::env::var_os(name).is_none());
    env.extend(switches.map(|(name, value)| (name.into(), value.into())));
    let is_limited = sandbox != Sandbox::None && !hosts.is_unlimited;
    let proxy = is_limited.then(|| Proxy::start(hosts.clone(), reporter.clone())).transpose()?;
    let mut network = Network::All;
    if let Some(Proxy { port, .. }) = &proxy {
        network = Network::Ports(hosts.loopback_ports.into_iter().chain([*port]).collect());
        let (address, direct) = (format!("http://127.0.0.1:{port}"), "localhost,127.0.0.1,::1");
        let variables = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"].map(|it| (it, address.as_str()));
        for (name, value) in variables.into_iter().chain([("NO_PROXY", direct)]) {
            env.extend([name.to_owned(), name.to_lowercase()].map(|it| (it.into(), value.into())));
        }
        env.push(("NODE_USE_ENV_PROXY".into(), "1".into()));
    }
    let command = Command {
        argv: argv.into_iter().map(Into::into).collect(),
        env,
        secret_env: profile.keys(),
        network,
        purpose: Purpose::Tool,
        reach,
        timeout: EXIT_GRACE,
        ..Command::default()
    };
    Ok(Launch { command, proxy, reach: described, _state: state })
}

/// The question to put before an agent runs with less than the whole sandbox.
pub fn question(profile: &Profile, isolation: &Isolation) -> Option<String> {
    let (name, reason) = (&profile.name, isolation.reason.as_deref().unwrap_or_default());
    let danger = match isolation.sandbox {
        Sandbox::Namespaces => return None,
        Sandbox::Landlock => format!(
            "This machine has only the weaker sandbox ({reason}). The agent {name} and its commands can read its login, change its settings and hooks, and reach other hosts than its own."
        ),
        Sandbox::None => format!(
            "There is no sandbox here ({reason}). The agent {name} works in a copy of the project, but it and its commands can read, write and reach all that you can."
        ),
    };
    Some(format!("{danger} {UNENFORCED} Start it?"))
}

fn describe_reach(state_folders: &[PathBuf], hosts: &Hosts) -> String {
    let folders = Vec::from_iter(state_folders.iter().map(|it| it.display().to_string()));
    let state = match folders.join(" and ") {
        all if all.is_empty() => "write nowhere else".to_owned(),
        all => format!("read and write {all}, with any login that is kept there"),
    };
    format!("can change a private copy of the project, {state}, and reach {hosts}")
}

/// Tells the user once, and again whenever any of it changes.
pub fn introduce(name: &str, reach: &str, reporter: &Reporter) -> Result<()> {
    let text = format!("The agent {name}, and every command that it runs, {reach}. {UNENFORCED}");
    let seen = folders::state("agents")?.join(&blake3::hash(text.as_bytes()).to_hex()[..24]);
    if !seen.exists() {
        reporter.notice(text);
        fs::write(seen, "")?;
    }
    Ok(())
}
