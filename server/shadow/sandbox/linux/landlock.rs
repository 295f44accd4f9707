//! The weaker sandbox: Landlock lists what may be read and written, and seccomp refuses sockets.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, NetPort, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr, Scope, path_beneath_rules,
};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use crate::shadow::command::Network;
use crate::shadow::files;
use crate::shadow::sandbox::plan::{Plan, Source};

/// The first version that can refuse to truncate a file.
const FILES: ABI = ABI::V3;

const DEVICES: &[&str] = &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

/// On x86-64, each call has a second number with this bit set.
const X32: i64 = 0x4000_0000;

#[derive(Default)]
pub struct Restrictions {
    ruleset: Option<RulesetCreated>,
    filter: Option<BpfProgram>,
}

impl Restrictions {
    pub fn whole(plan: &Plan) -> Result<Self> {
        let mut ruleset = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_all(FILES))
            .ok()
            .context("it needs Linux 6.2 or later, with Landlock enabled")?;
        let ports = if let Network::Ports(ports) = &plan.network { &ports[..] } else { &[] };
        if !ports.is_empty() {
            let limited = ruleset.handle_access(AccessNet::from_all(ABI::V4)).ok();
            ruleset = limited.context(
                "a list of ports needs Linux 6.7; set `network = \"all\"` for this check instead",
            )?;
        }
        let scoped =
            ruleset.set_compatibility(CompatLevel::BestEffort).scope(Scope::from_all(ABI::V6))?;
        let mut ruleset = scoped.create()?;
        for (path, access) in grants(plan) {
            ruleset = ruleset.add_rules(path_beneath_rules([path], access))?;
        }
        for port in ports {
            ruleset = ruleset.add_rule(NetPort::new(*port, AccessNet::ConnectTcp))?;
        }
        Ok(Self { ruleset: Some(ruleset), filter: Some(socket_filter(&plan.network)?) })
    }

    /// On the host's network, its abstract Unix sockets would be in reach, whatever the root holds.
    pub fn scope_sockets(&mut self, plan: &Plan) -> Result<()> {
        if plan.network == Network::All {
            self.ruleset = Some(Ruleset::default().scope(Scope::AbstractUnixSocket)?.create()?);
        }
        Ok(())
    }

    pub fn apply(&mut self) -> io::Result<()> {
        if let Some(ruleset) = self.ruleset.take() {
            ruleset.restrict_self().map_err(io::Error::other)?;
        }
        self.filter
            .iter()
            .try_for_each(|it| seccompiler::apply_filter(it).map_err(io::Error::other))
    }
}

fn grants(plan: &Plan) -> Vec<(PathBuf, BitFlags<AccessFs>)> {
    let read_and_write = AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate;
    let mut grants: Vec<_> = DEVICES.iter().map(|it| (PathBuf::from(it), read_and_write)).collect();
    grants.push(("/proc".into(), AccessFs::from_read(FILES)));
    for mount in &plan.mounts {
        match &mount.source {
            Source::Writable(folder) => grants.push((folder.clone(), AccessFs::from_all(FILES))),
            _ => grant_reading(&mount.path, &plan.hidden, &mut grants),
        }
    }
    grants
}

/// Landlock has no exceptions, so a folder that holds a secret is granted entry by entry.
fn grant_reading(path: &Path, hidden: &[PathBuf], grants: &mut Vec<(PathBuf, BitFlags<AccessFs>)>) {
    if hidden.iter().any(|secret| path.starts_with(secret)) {
        return;
    }
    if !hidden.iter().any(|secret| secret.starts_with(path)) {
        return grants.push((path.to_owned(), AccessFs::from_read(FILES)));
    }
    grants.push((path.to_owned(), AccessFs::ReadDir.into()));
    for entry in files::entries(path).filter(|it| it.file_type().is_ok_and(|it| !it.is_symlink())) {
        grant_reading(&entry.path(), hidden, grants);
    }
}

/// The calls that match a rule are refused. A call with no rules always is.
fn socket_filter(network: &Network) -> Result<BpfProgram> {
    let argument = |index, operator, value: i32| {
        SeccompCondition::new(index, SeccompCmpArgLen::Dword, operator, value as u64)
    };
    let is_not = |index, value| argument(index, SeccompCmpOp::Ne, value);
    let has_type = |kind| SeccompRule::new(vec![argument(1, SeccompCmpOp::MaskedEq(0xf), kind)?]);
    let not_internet =
        SeccompRule::new(vec![is_not(0, libc::AF_INET)?, is_not(0, libc::AF_INET6)?])?;
    let datagrams = vec![has_type(libc::SOCK_DGRAM)?, has_type(libc::SOCK_RAW)?];
    let sockets = match network {
        Network::All => vec![not_internet],
        Network::Ports(ports) if !ports.is_empty() => {
            let not_tcp = SeccompRule::new(vec![is_not(2, 0)?, is_not(2, libc::IPPROTO_TCP)?])?;
            [vec![not_internet, not_tcp, has_type(libc::SOCK_SEQPACKET)?], datagrams.clone()]
                .concat()
        }
        _ => Vec::new(),
    };
    // One of a pair of datagram sockets can still send to any path, and io_uring opens sockets too.
    let calls = [
        (libc::SYS_socket, sockets),
        (libc::SYS_socketpair, datagrams),
        (libc::SYS_io_uring_setup, vec![]),
    ];
    let rules: BTreeMap<_, _> = calls
        .into_iter()
        .flat_map(|(call, rules)| [(call | X32, rules.clone()), (call, rules)])
        .collect();
    let refusal = SeccompAction::Errno(libc::EACCES as u32);
    let filter = SeccompFilter::new(
        rules,
        SeccompAction::Allow,
        refusal,
        std::env::consts::ARCH.try_into()?,
    )?;
    Ok(filter.try_into()?)
}
