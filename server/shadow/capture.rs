//! Feeds a running command, collects its output within bounds, and waits for its end.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::process::{ChildStdin, ChildStdout};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{mem, thread};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::command::{Ending, Limit, MAX_PRINTED_GIB};
use super::sandbox::Running;
use crate::run::Reporter;

/// A longer stream cannot be parsed, so only a sample of each end is kept, for people to read.
pub const MAX_KEPT_MIB: usize = 64;
const SAMPLE_BYTES: usize = 64 << 10;

/// Only a process that escaped a weak sandbox still holds a pipe open after this.
const PIPE_GRACE: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    printed_bytes: usize,
}

pub struct Captured {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    pub is_cut: bool,
}

/// The command is stopped if `exceeded` ends first.
pub fn finish(
    mut running: Running,
    stdin: Vec<u8>,
    timeout: Duration,
    exceeded: impl Future<Output = Limit>,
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
    let ending = reporter.wait(async {
        tokio::select! {
            biased;
            ending = running.ending() => ending,
            () = flood.cancelled() => Ok(Ending::OverLimit(Limit::Output)),
            limit = exceeded => Ok(Ending::OverLimit(limit)),
            () = tokio::time::sleep(timeout) => Ok(Ending::TimedOut),
        }
    })??;
    drop(running);
    _ = all_closed.recv_timeout(PIPE_GRACE);
    let streams = [stdout, stderr].map(|kept| mem::take(&mut *kept.lock()));
    let is_cut = streams.iter().any(Capture::is_cut);
    let [stdout, stderr] = streams.map(Capture::into_text);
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
    let stderr = mem::take(&mut *stderr.lock()).into_text();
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
            kept.push(&chunk[..count], MAX_KEPT_MIB << 20, SAMPLE_BYTES);
            if kept.printed_bytes > MAX_PRINTED_GIB << 30 {
                flood.cancel();
            }
        }
    });
    kept
}

impl Capture {
    fn push(&mut self, bytes: &[u8], max_whole: usize, sample: usize) {
        self.printed_bytes += bytes.len();
        if self.printed_bytes <= max_whole {
            return self.head.extend(bytes);
        }
        if self.printed_bytes - bytes.len() <= max_whole {
            self.head.extend(bytes);
            self.tail.extend(&self.head[self.head.len() - sample..]);
            self.head = self.head[..sample].to_vec();
        } else {
            self.tail.extend(bytes);
            self.tail.drain(..self.tail.len() - sample);
        }
    }

    fn is_cut(&self) -> bool {
        self.printed_bytes > self.head.len()
    }

    fn into_text(self) -> String {
        let is_cut = self.is_cut();
        let Self { mut head, mut tail, printed_bytes } = self;
        if is_cut {
            // Only whole lines are kept, since half a secret would not be redacted.
            let is_break = |byte: &u8| *byte == b'\n';
            head.truncate(head.iter().rposition(is_break).map_or(0, |it| it + 1));
            tail.drain(..tail.iter().position(is_break).map_or(tail.len(), |it| it + 1));
            let left_out = printed_bytes - head.len() - tail.len();
            head.extend(format!("[{left_out} bytes of output left out]\n").bytes().chain(tail));
        }
        String::from_utf8(head).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into())
    }
}

#[test]
fn long_output_keeps_the_whole_lines_at_both_ends() {
    let text_of = |chunks: &[&str]| {
        let mut kept = Capture::default();
        chunks.iter().for_each(|it| kept.push(it.as_bytes(), 10, 4));
        kept.into_text()
    };
    assert_eq!(text_of(&["a\nbc", "d\nefgh"]), "a\nbcd\nefgh");
    assert_eq!(text_of(&["a\nbc", "d\nefgh\ni"]), "a\n[9 bytes of output left out]\ni");
    assert_eq!(text_of(&["a\nbcd\nefgh\ni", "j\nk"]), "a\n[12 bytes of output left out]\nk");
}
