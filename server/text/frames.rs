//! The framing of the Language Server Protocol: headers with a length, a blank line, and a body.

use std::io::{self, BufRead, Read};

use serde_json::Value;

pub const MAX_FRAME_MIB: u64 = 256;
const MAX_HEADER_BYTES: u64 = 64 << 10;
const KEPT_END_BYTES: u64 = 16 << 10;

#[derive(Debug, PartialEq)]
pub enum Frame {
    Body(Vec<u8>),
    /// Its body was passed over, but for the two ends, which tell what it was about.
    TooLarge {
        ends: Vec<u8>,
    },
    NoLength,
}

impl Frame {
    pub fn around(message: &Value) -> String {
        let body = message.to_string();
        format!("Content-Length: {}\r\n\r\n{body}", body.len())
    }

    /// Fails at the end of the input.
    pub fn read(input: &mut impl BufRead) -> io::Result<Self> {
        let Some(length) = read_length(input)? else { return Ok(Self::NoLength) };
        let mut bytes = Vec::new();
        if length <= MAX_FRAME_MIB << 20 {
            copy_exactly(input, length, &mut bytes)?;
            return Ok(Self::Body(bytes));
        }
        // No program sends a body as long as this, and to wait for one would be to hang.
        if length <= u32::MAX.into() {
            copy_exactly(input, KEPT_END_BYTES, &mut bytes)?;
            copy_exactly(input, length - 2 * KEPT_END_BYTES, &mut io::sink())?;
            copy_exactly(input, KEPT_END_BYTES, &mut bytes)?;
        }
        Ok(Self::TooLarge { ends: bytes })
    }
}

fn read_length(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let (mut length, mut header_bytes) = (None, 0);
    while header_bytes < MAX_HEADER_BYTES {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let line = String::from_utf8_lossy(line.trim_ascii()).to_ascii_lowercase();
        if line.is_empty() && header_bytes > 0 {
            return Ok(length);
        }
        header_bytes += line.len() as u64;
        // The body of a broken message runs into the next header, so that can start anywhere.
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            (length, header_bytes) = (value.trim().parse().ok(), 1);
        }
    }
    Ok(None)
}

fn copy_exactly(input: &mut impl Read, length: u64, to: &mut impl io::Write) -> io::Result<()> {
    match io::copy(&mut input.take(length), to)? == length {
        true => Ok(()),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use serde_json::json;

    use super::*;
    use crate::fuzz;

    const SAMPLE: &str = "Content-Length: 2\r\n\r\n{}content-length:6\r\nContent-Type: a\r\n\r\n\"🦀\"Content-Length: 0\n\n";

    fn frames(mut input: impl BufRead) -> Vec<Frame> {
        std::iter::from_fn(|| Frame::read(&mut input).ok()).collect()
    }

    #[test]
    fn any_bytes_give_the_same_frames_however_they_arrive() {
        let bodies = ["{}", "\"🦀\"", ""].map(|it| Frame::Body(it.into()));
        assert_eq!(frames(SAMPLE.as_bytes()), bodies);
        fuzz::for_mutants(2000, &[SAMPLE], |bytes, random| {
            let piecemeal = BufReader::with_capacity(random.usize(1..9), bytes);
            assert_eq!(frames(piecemeal), frames(bytes));
        });
    }

    #[test]
    fn the_frame_after_any_stray_text_is_read() {
        let message = json!({"text": "Content-Length: 9\r\n\r\n🦀"});
        let wanted = Frame::Body(message.to_string().into());
        fuzz::for_mutants(2000, &["Usage: serve\n\n{\"Content-Length:\": \"a\"}"], |stray, _| {
            let input = [stray, b"?", Frame::around(&message).as_bytes()].concat();
            assert_eq!(frames(&input[..]).last(), Some(&wanted));
        });
    }
}
