//! Feeds a running command, collects its output within bounds, and waits for its end.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::process::{ChildStdin, ChildStdout};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::command::Ending;
use super::sandbox::Running;
use crate::run::Reporter;

/// This much is kept of each end of a stream.
const KEPT_BYTES: usize = (MAX_KEPT_MIB << 20) / 2;
pub const MAX_KEPT_MIB: usize = 64;
/// A command that prints more on one stream is stopped.
pub const MAX_PRINTED_GIB: usize = 1;
/// What is worth showing of such a flood.
const FLOOD_SAMPLE_BYTES: usize = 4 << 10;

/// Only a process that escaped a weak sandbox still holds a pipe open after this.
const PIPE_GRACE: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    cut_bytes: usize,
}

pub struct Captured {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    pub is_cut: bool,
}

pub fn finish(
    mut running: Running,
    stdin: Vec<u8>,
    timeout: Duration,
    reporter: &Reporter,
) -> Result<Captured> {
    if let Some(mut pipe) = running.child.stdin.take().filter(|_| !stdin.is_empty()) {
        thread::spawn(move || pipe.write_all(&stdin));
    }
    let (open, all_closed) = mpsc::channel::<()>();
    let flood = CancellationToken::new();
    let stdout = collect(running.child.stdout.take(), open.clone(), flood.clone());
    let stderr = collect(running.child.stderr.take(), open, flood.clone());
    let timeout = if timeout.is_zero() { Duration::MAX } else { timeout };
    let ending = async { tokio::time::timeout(timeout, running.ending()).await };
    let ending = match reporter.wait(flood.run_until_cancelled(ending))? {
        Some(ending) => ending.unwrap_or(Ok(Ending::TimedOut))?,
        None => Ending::Flooded,
    };
    drop(running);
    _ = all_closed.recv_timeout(PIPE_GRACE);
    let mut is_cut = false;
    let [stdout, stderr] = [stdout, stderr].map(|kept| {
        let mut kept = kept.lock();
        is_cut |= kept.cut_bytes > 0;
        if ending == Ending::Flooded {
            kept.keep_only(FLOOD_SAMPLE_BYTES);
        }
        kept.take_text()
    });
    Ok(Captured { ending, stdout, stderr, is_cut })
}

/// Lets `talk` use the command's stdin and stdout, and then gives the command `grace` to end by
/// itself. A cancel cuts that short, and is no error.
pub fn finish_after<T>(
    mut running: Running,
    talk: impl FnOnce(ChildStdin, ChildStdout) -> T,
    grace: Duration,
    reporter: &Reporter,
) -> Result<(T, Captured)> {
    let pipes = running.child.stdin.take().zip(running.child.stdout.take());
    let (stdin, stdout) = pipes.context("the command has no pipes")?;
    let (open, all_closed) = mpsc::channel::<()>();
    let stderr = collect(running.child.stderr.take(), open, CancellationToken::new());
    let result = talk(stdin, stdout);
    let ending = match reporter.wait(async { tokio::time::timeout(grace, running.ending()).await })
    {
        Ok(Ok(ending)) => ending?,
        Ok(Err(_)) | Err(_) => Ending::TimedOut,
    };
    drop(running);
    _ = all_closed.recv_timeout(PIPE_GRACE);
    let stderr = stderr.lock().take_text();
    Ok((result, Captured { ending, stdout: String::new(), stderr, is_cut: false }))
}

fn collect(
    pipe: Option<impl Read + Send + 'static>,
    open: mpsc::Sender<()>,
    flood: CancellationToken,
) -> Arc<Mutex<Capture>> {
    let kept = Arc::new(Mutex::new(Capture::default()));
    let shared = kept.clone();
    thread::spawn(move || -> Option<()> {
        let (_open, mut pipe, mut chunk) = (open, pipe?, vec![0; 64 << 10]);
        loop {
            let count = pipe.read(&mut chunk).ok().filter(|count| *count > 0)?;
            let mut kept = shared.lock();
            kept.push(&chunk[..count], KEPT_BYTES);
            if kept.cut_bytes + 2 * KEPT_BYTES > MAX_PRINTED_GIB << 30 {
                flood.cancel();
            }
        }
    });
    kept
}

impl Capture {
    fn push(&mut self, bytes: &[u8], limit: usize) {
        let (head, tail) = bytes.split_at(bytes.len().min(limit - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(limit);
        self.tail.drain(..excess);
        self.cut_bytes += excess;
    }

    /// Keeps the whole lines among the first `bytes`, since half a secret would not be redacted.
    fn keep_only(&mut self, bytes: usize) {
        let start = &self.head[..bytes.min(self.head.len())];
        let end = start.iter().rposition(|&byte| byte == b'\n').map_or(0, |it| it + 1);
        self.cut_bytes += self.head.len() - end + std::mem::take(&mut self.tail).len();
        self.head.truncate(end);
    }

    fn take_text(&mut self) -> String {
        let mut bytes = std::mem::take(&mut self.head);
        if self.cut_bytes > 0 {
            bytes.extend(format!("\n[{} bytes of output left out]\n", self.cut_bytes).bytes());
        }
        bytes.extend(self.tail.make_contiguous().iter());
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

#[test]
fn long_output_keeps_both_ends() {
    let mut kept = Capture::default();
    [&b"ab"[..], b"cdefgh", b"ij"].iter().for_each(|bytes| kept.push(bytes, 3));
    assert_eq!(kept.take_text(), "abc\n[4 bytes of output left out]\nhij");
}
