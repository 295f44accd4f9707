//! Feeds a running command, collects its output within bounds, and waits for its end.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::Ending;
use super::sandbox::Running;
use crate::run::Reporter;

/// This much is kept of each end of a stream.
const KEPT_BYTES: usize = 16 << 20;

/// Only a process that escaped a weak sandbox still holds a pipe open after this.
const PIPE_GRACE: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    cut_bytes: usize,
}

/// Returns the ending, the standard output and the standard error.
pub fn finish(
    mut running: Running,
    stdin: Vec<u8>,
    timeout: Duration,
    reporter: &Reporter,
) -> Result<(Ending, String, String)> {
    if let Some(mut pipe) = running.child.stdin.take().filter(|_| !stdin.is_empty()) {
        thread::spawn(move || pipe.write_all(&stdin));
    }
    let (open, all_closed) = mpsc::channel::<()>();
    let stdout = collect(running.child.stdout.take(), open.clone());
    let stderr = collect(running.child.stderr.take(), open);
    let timeout = if timeout.is_zero() { Duration::MAX } else { timeout };
    let ending = reporter.wait(async { tokio::time::timeout(timeout, running.ending()).await })?;
    drop(running);
    _ = all_closed.recv_timeout(PIPE_GRACE);
    let text =
        |kept: Arc<Mutex<Kept>>| kept.lock().unwrap_or_else(PoisonError::into_inner).take_text();
    Ok((ending.unwrap_or(Ok(Ending::TimedOut))?, text(stdout), text(stderr)))
}

fn collect(pipe: Option<impl Read + Send + 'static>, open: mpsc::Sender<()>) -> Arc<Mutex<Kept>> {
    let kept = Arc::new(Mutex::new(Kept::default()));
    let shared = kept.clone();
    thread::spawn(move || -> Option<()> {
        let (_open, mut pipe, mut chunk) = (open, pipe?, vec![0; 64 << 10]);
        loop {
            let count = pipe.read(&mut chunk).ok().filter(|count| *count > 0)?;
            shared.lock().ok()?.push(&chunk[..count], KEPT_BYTES);
        }
    });
    kept
}

impl Kept {
    fn push(&mut self, bytes: &[u8], limit: usize) {
        let (head, tail) = bytes.split_at(bytes.len().min(limit - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(limit);
        self.tail.drain(..excess);
        self.cut_bytes += excess;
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
    let mut kept = Kept::default();
    [&b"ab"[..], b"cdefgh", b"ij"].iter().for_each(|bytes| kept.push(bytes, 3));
    assert_eq!(kept.take_text(), "abc\n[4 bytes of output left out]\nhij");
}
