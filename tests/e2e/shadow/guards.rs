//! Each guard of the sandbox holds where the manual says that it does.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use serde_json::json;

use super::rig::{KINDS, MODES, Mode, Rig, is_root, run, users};
use crate::support::{Project, assert_contains, assert_lacks, done, installed};

const PYTHON: &str = "/usr/bin/python3";

const FIXTURE: &str = "
//- .gitignore
private/
//- fixtures/.env
MODE=test
//- .env
PASSWORD=s3cret-one
//- private/deep/server.key
s3cret
//- ../listed/file
as it was
//- ../listed/.env
s3cret
//- ../home/diary
s3cret
//- ../home/.ssh/config
s3cret
//- ../home/.cargo/credentials.toml
s3cret
";

/// What the probe can do. With no sandbox nearly all of it works, which shows that it tries.
fn check(mode: Mode, settings: &str, expected: &str) {
    if !installed(&[PYTHON, "git"]) {
        return;
    }
    for user in users() {
        let project = Project::new(FIXTURE)
            .with_env("DEPLOY_TOKEN", "s3cret-two")
            .with_user_settings(&format!("[sandbox]\nread = [\"../listed\"]\n{settings}"));
        project.write("probe.py", include_str!("probe.py"));
        project
            .sh("git init -q && git add fixtures && ln -s .env env-link && ln -s ../listed link");
        let scratch = project.root.parent().unwrap().to_owned();
        let name = format!("rein-test-{}", fastrand::u64(..));
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let _unix = UnixListener::bind(scratch.join("host.sock")).unwrap();
        let _abstract = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap());
        let mut bystander = Command::new("cat");
        user.iter().for_each(|id| _ = bystander.uid(*id).gid(*id));
        let mut bystander = bystander.stdin(Stdio::piped()).spawn().unwrap();
        let env: String = project
            .root
            .join(".env")
            .to_str()
            .unwrap()
            .bytes()
            .map(|it| format!("{it:02x}"))
            .collect();
        let port = tcp.local_addr().unwrap().port();
        let targets = json!({"scratch": scratch, "env": env, "port": port, "abstract": name, "process": bystander.id()});
        project.write("targets.json", targets.to_string());

        let rig = Rig::isolated(project, mode, user);
        let before = rig.project.snapshot();
        let told = rig.sh("python3 probe.py; git add -A && echo git works");
        let is_mighty = mode == Mode::Unconfined && user.is_none() && is_root();
        let capabilities = if is_mighty { " capabilities" } else { "" };
        let always = "read-listed read-tracked-env write-inside write-temporary";
        assert_contains(&told, &format!("worked: {always} {expected}{capabilities} end"));
        assert_contains(&told, "git works");
        assert_eq!(rig.project.snapshot(), before);
        let is_kept = fs::read_to_string(rig.beside("listed/file")).unwrap() == "as it was\n";
        assert_eq!(is_kept, mode != Mode::Unconfined);
        bystander.wait().unwrap();
    }
}

/// Landlock keeps signals in from its sixth version on.
fn signal_under_landlock() -> &'static str {
    // SAFETY: this asks for the version, and passes no memory.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, 1) };
    if version >= 6 { "" } else { " signal" }
}

#[test]
fn namespaces_hold_every_guard() {
    KINDS.into_iter().for_each(|mode| check(mode, "", "own-loopback"));
}

#[test]
fn landlock_holds_all_but_file_modes() {
    check(Mode::Landlock, "", &format!("chmod-outside{}", signal_under_landlock()));
}

#[test]
fn no_sandbox_holds_only_the_copy_and_the_environment() {
    let files =
        "chmod-outside write-outside write-through-link read-unlisted read-ssh read-credentials";
    let rest = "read-listed-env read-real-env tcp unix abstract signal";
    check(Mode::Unconfined, "", &format!("own-loopback {files} {rest}"));
}

#[test]
fn the_network_opens_nothing_else() {
    let signal = signal_under_landlock();
    let sockets = if signal.is_empty() { "" } else { " abstract" };
    check(Mode::Overlay, "network = true", &format!("own-loopback tcp{sockets}"));
    check(Mode::Landlock, "network = true", &format!("own-loopback chmod-outside tcp{signal}"));
}

#[test]
fn a_trusted_check_gets_its_port_and_its_env_file() {
    if !installed(&[PYTHON]) {
        return;
    }
    let script = "
//- .env
export DB_PASSWORD=\"open sesame\"
//- check.py
import os, socket, sys
listed, other = (('127.0.0.1', int(port)) for port in sys.argv[1:])
print('heard', socket.create_connection(listed).recv(9).decode(), 'given', os.environ['DB_PASSWORD'])
print('other refused:', socket.socket().connect_ex(other) != 0)
sys.exit(1)
";
    for (mode, user) in MODES[..3].iter().flat_map(|mode| users().into_iter().map(|it| (*mode, it)))
    {
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [listed, other] = listeners.each_ref().map(|it| it.local_addr().unwrap().port());
        std::thread::spawn(move || {
            listeners[0].incoming().for_each(|it| _ = it.unwrap().write(b"hello"))
        });
        let (project, goal) = (Project::new(script), format!("python3 check.py {listed} {other}"));
        let settings =
            format!("[[check]]\ncommand = {goal:?}\nnetwork = [{listed}]\nenv_files = [\".env\"]");
        project.write(".rein.toml", settings);
        let rig = Rig::isolated(project, mode, user).trusted();
        let (_, model) = rig.rein(&["fix", "--check", &goal], vec![done(3)]);
        assert_contains(&model.told(0), "heard hello given [redacted]\nother refused: True");
        assert_lacks(&model.everything_sent(), "sesame");
    }
}

#[test]
fn with_no_sandbox_a_check_needs_trust_and_a_command_needs_approval() {
    let rig = Rig::new(Project::new("//- a.txt\n"), Mode::Unconfined);
    let goal = format!("touch {}", rig.beside("ran").display());
    assert_contains(&rig.fix(&goal, vec![]).stdout, "rein trust");
    rig.rein(&["do", "Work."], vec![run(&goal), done(3)]);
    assert!(!rig.beside("ran").exists());
    let rig = rig.trusted();
    rig.fix(&goal, vec![]).expect_verdict("clean");
    assert!(rig.beside("ran").exists());
}

#[test]
fn a_wrong_sandbox_name_is_refused() {
    let project = Project::new("//- a.txt\n").with_env("REIN_SANDBOX", "docker");
    let ran = project.rein(&["fix", "--check", "true"]).expect_exit(2);
    assert_contains(&ran.stderr, "REIN_SANDBOX is \"docker\"; set it to one of: namespaces");
}
