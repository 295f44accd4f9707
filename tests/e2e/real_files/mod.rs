//! Files as people save them give the result of clean ones, or a message that names the cause.

mod scripts;
mod secrets;
mod settings;
mod sources;

use crate::support::Project;

/// A way to save a clean text.
type Form = fn(&str) -> Vec<u8>;

/// The same name, with each accent joined to its letter and after it.
const COMPOSED: &str = "mes d\u{e9}p\u{f4}ts";
const DECOMPOSED: &str = "mes de\u{301}po\u{302}ts";

fn clean(text: &str) -> Vec<u8> {
    text.into()
}

fn crlf(text: &str) -> Vec<u8> {
    text.replace('\n', "\r\n").into()
}

fn lone_cr(text: &str) -> Vec<u8> {
    text.replace('\n', "\r").into()
}

/// Only the lines with an accent end in CRLF.
fn mixed(text: &str) -> Vec<u8> {
    let lines = text.split_inclusive('\n');
    lines.flat_map(|line| if line.is_ascii() { clean(line) } else { crlf(line) }).collect()
}

fn marked(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").into()
}

/// A byte-order mark, CRLF, and no final newline.
fn notepad(text: &str) -> Vec<u8> {
    crlf(&format!("\u{feff}{}", text.trim_end()))
}

fn tabs(text: &str) -> Vec<u8> {
    text.replace("    ", "\t").into()
}

fn decomposed(text: &str) -> Vec<u8> {
    text.replace('\u{e9}', "e\u{301}").into()
}

fn latin_1(text: &str) -> Vec<u8> {
    text.chars().map(|letter| u8::try_from(letter).unwrap()).collect()
}

/// As Windows PowerShell's `>` writes it.
fn utf_16(text: &str) -> Vec<u8> {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn utf_16_big_endian(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()
}

#[track_caller]
fn assert_holds(project: &Project, path: &str, wanted: &[u8]) {
    let held = std::fs::read(project.root.join(path)).unwrap();
    assert_eq!(held.escape_ascii().to_string(), wanted.escape_ascii().to_string(), "in {path}");
}
