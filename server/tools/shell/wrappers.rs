//! The programs that run other commands, and how each takes them.

use super::command::SimpleCommand;

const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "ksh", "ash", "fish"];

pub enum Inner {
    Words(Vec<String>),
    Script(String),
}

/// Where a shell or an interpreter gets its code from.
#[derive(PartialEq)]
pub enum Code<'a> {
    Stdin,
    Word(&'a str),
}

pub fn inner(command: &SimpleCommand, stdin: Option<&str>) -> Vec<Inner> {
    let arguments = command.arguments();
    let after = |valued: &[&str], operands: usize| -> Vec<String> {
        past_options(arguments, valued).iter().skip(operands).cloned().collect()
    };
    let words = match command.program() {
        "eval" => return vec![Inner::Script(arguments.join(" "))],
        "trap" => return arguments.first().cloned().map(Inner::Script).into_iter().collect(),
        "watch" => return vec![Inner::Script(after(&["-n"], 0).join(" "))],
        shell if SHELLS.contains(&shell) => {
            let script = match code(command) {
                Some(Code::Word(script)) if has_flag(arguments, 'c') => Some(script),
                Some(Code::Stdin) => stdin,
                _ => None,
            };
            return script.map(|it| Inner::Script(it.to_owned())).into_iter().collect();
        }
        "find" => {
            let is_exec = |word: &String| matches!(word.as_str(), "-exec" | "-execdir" | "-ok");
            let until_end = |words: &[String]| {
                Inner::Words(
                    words.iter().take_while(|it| *it != ";" && *it != "+").cloned().collect(),
                )
            };
            return arguments.split(is_exec).skip(1).map(until_end).collect();
        }
        "env" if has_flag(arguments, 'S') => return vec![Inner::Script(after(&[], 0).join(" "))],
        "env" => after(&["-u", "-C"], 0).into_iter().skip_while(|it| it.contains('=')).collect(),
        "command" if matches!(arguments.first().map(String::as_str), Some("-v" | "-V")) => vec![],
        "command" | "builtin" | "nohup" | "setsid" | "busybox" => after(&[], 0),
        "time" => after(&["-f", "-o"], 0),
        "exec" => after(&["-a"], 0),
        "nice" | "ionice" => after(&["-n", "-c"], 0),
        "stdbuf" => after(&["-i", "-o", "-e"], 0),
        "sudo" | "doas" => after(&["-u", "-g"], 0),
        "timeout" => after(&["-s", "-k", "--signal", "--kill-after"], 1),
        "xargs" => {
            let mut words = after(&["-I", "-n", "-P", "-d", "-L", "-s", "-a", "-E"], 0);
            if !words.is_empty() {
                words.extend(stdin.unwrap_or_default().split_whitespace().map(str::to_owned));
            }
            words
        }
        _ => vec![],
    };
    vec![Inner::Words(words)]
}

/// `None` for a program that runs no code.
pub fn code(command: &SimpleCommand) -> Option<Code<'_>> {
    let program = command.program();
    let is_shell = SHELLS.contains(&program);
    let interpreters = ["python", "perl", "ruby", "node", "php", "eval", "source", ""];
    let unversioned = program.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    (is_shell || interpreters.contains(&unversioned)).then_some(())?;
    Some(match past_options(command.arguments(), &["-o", "-O", "-eo", "-euo"]).first() {
        Some(_) if is_shell && has_flag(command.arguments(), 's') => Code::Stdin,
        Some(word) if word != "-" && word != "/dev/stdin" => Code::Word(word),
        _ => Code::Stdin,
    })
}

/// Whether `-x`, alone or in a cluster, is among the words.
pub fn has_flag(words: &[String], letter: char) -> bool {
    let mut clusters = words.iter().filter_map(|word| word.strip_prefix('-'));
    clusters.any(|it| it.bytes().all(|byte| byte.is_ascii_alphabetic()) && it.contains(letter))
}

/// The words from the first that is no option. Each of `valued` takes the next word.
pub fn past_options<'a>(mut words: &'a [String], valued: &[&str]) -> &'a [String] {
    while let Some(option) = words.first().filter(|it| it.starts_with('-') && it.len() > 1) {
        words = words.get(1 + usize::from(valued.contains(&option.as_str()))..).unwrap_or_default();
    }
    words
}
