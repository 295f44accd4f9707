//! Rein in a real terminal, with a user at the keyboard.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use rustix::pty::{self, OpenptFlags};

use super::Project;

/// Only a test that is going to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Terminal {
    child: Child,
    keys: File,
    screen: Receiver<Vec<u8>>,
    printed: Vec<u8>,
    /// How much of `printed` earlier calls to `expect` have used up.
    seen_bytes: usize,
}

impl Terminal {
    pub fn start(project: &Project, arguments: &[&str]) -> Self {
        let master =
            pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
        let flags =
            rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
        let device =
            || File::from(rustix::fs::open(&name, flags, rustix::fs::Mode::empty()).unwrap());
        let mut command = project.rein_command(arguments);
        command
            .env("TERM", "xterm")
            .env_remove("NO_COLOR")
            .stdin(device())
            .stdout(device())
            .stderr(device());
        let child = command.spawn().unwrap();
        let (keys, (sender, screen)) = (File::from(master), mpsc::channel());
        let mut output = keys.try_clone().unwrap();
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                _ = sender.send(buffer[..length].to_vec());
            }
        });
        Self { child, keys, screen, printed: Vec::new(), seen_bytes: 0 }
    }

    /// Waits until `text` is printed.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        loop {
            let unseen = &self.printed[self.seen_bytes..];
            if let Some(at) = unseen.windows(text.len()).position(|it| it == text.as_bytes()) {
                self.seen_bytes += at + text.len();
                return self;
            }
            assert!(
                self.read_more(),
                "never saw {text:?} in:\n{}",
                String::from_utf8_lossy(&self.printed)
            );
        }
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    pub fn type_line(&mut self, line: &str) -> &mut Self {
        self.press(&format!("{line}\n"))
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits for the exit code, and gives all that was printed.
    #[track_caller]
    pub fn expect_exit(&mut self, code: i32) -> String {
        while self.read_more() {}
        let printed = String::from_utf8_lossy(&self.printed).into_owned();
        assert_eq!(
            self.screen.try_recv(),
            Err(mpsc::TryRecvError::Disconnected),
            "it never ended:\n{printed}"
        );
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{printed}");
        printed
    }

    fn read_more(&mut self) -> bool {
        self.screen.recv_timeout(PATIENCE).map(|bytes| self.printed.extend(bytes)).is_ok()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
