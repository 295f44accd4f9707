//! Builds every file under `queries/` into the binary, so that adding one takes no code.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=queries");
    println!("cargo::rustc-env=TARGET={}", env::var("TARGET").unwrap_or_default());
    // Windows gives the main thread 1 MiB of stack, where the other systems give 8.
    match (env::var("CARGO_CFG_TARGET_OS").as_deref(), env::var("CARGO_CFG_TARGET_ENV").as_deref())
    {
        (Ok("windows"), Ok("msvc")) => println!("cargo::rustc-link-arg-bins=/STACK:8388608"),
        (Ok("windows"), _) => println!("cargo::rustc-link-arg-bins=-Wl,--stack,8388608"),
        _ => {}
    }
    let mut table = String::from("&[\n");
    for language in names_in(Path::new("queries"))? {
        for file in names_in(&Path::new("queries").join(&language))? {
            let path = format!("/queries/{language}/{file}");
            let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))");
            let _ = writeln!(table, "({language:?}, {file:?}, {text}),");
        }
    }
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("queries.rs"), table + "]")
}

/// Sorted, without hidden files. A plain file holds none.
fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    if folder.is_dir() {
        for entry in fs::read_dir(folder)? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
    }
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    Ok(names)
}
