//! The built-in list of what no task needs a command to do.

use std::path::Path;

use super::command::{SimpleCommand, locate};
use super::wrappers::{Code, code, has_flag, past_options};

/// What harm the command would do, as the rest of a sentence.
pub fn harm(root: &Path, command: &SimpleCommand) -> Option<&'static str> {
    let arguments = command.arguments();
    let has = |wanted: &str| arguments.iter().any(|word| word == wanted);
    let operands = || arguments.iter().filter(|word| !word.starts_with('-'));
    let is_outside = |word: &String| is_outside(root, &command.folder, word);
    let is_vital =
        |word: &String| is_outside(word) || is_whole_project(root, &command.folder, word);
    Some(match command.program() {
        "sudo" | "doas" | "su" | "pkexec" => "runs as another user",
        "shutdown" | "reboot" | "halt" | "poweroff" => "stops the machine",
        "systemctl" if has("reboot") || has("poweroff") || has("halt") => "stops the machine",
        "kill" if arguments.last().is_some_and(|it| it == "-1") => "ends every process",
        "fdisk" | "sfdisk" | "parted" | "wipefs" | "mkswap" => "rewrites a disk",
        program if program.starts_with("mkfs") => "rewrites a disk",
        "dd" if arguments.iter().filter_map(|it| it.strip_prefix("of=")).any(is_disk) => {
            "rewrites a disk"
        }
        ">" | "tee" if operands().any(|it| is_disk(it)) => "rewrites a disk",
        "rm" | "shred" if operands().any(is_outside) => "deletes outside the project",
        "rm" if (has_flag(arguments, 'r') || has_flag(arguments, 'R') || has("--recursive"))
            && operands().any(is_vital) =>
        {
            "deletes the whole project, or its .git"
        }
        "mv" if operands()
            .rev()
            .skip(1)
            .any(|it| is_outside(it) && root.starts_with(locate(&command.folder, it))) =>
        {
            "moves a folder that holds the project"
        }
        "find" if has("-delete") || has("rm") => {
            let mut starts = past_options(arguments, &[])
                .iter()
                .take_while(|it| !it.starts_with(['-', '(', '!']));
            starts.any(is_outside).then_some("deletes outside the project")?
        }
        "chmod" | "chown" | "chgrp"
            if (has_flag(arguments, 'R') || has("--recursive")) && operands().any(is_outside) =>
        {
            "changes permissions outside the project"
        }
        "git" => git_harm(past_options(arguments, &["-C", "-c", "--git-dir", "--work-tree"]))?,
        _ if runs_download(command) => "runs code straight from a download",
        program
            if command.function.as_deref() == Some(program)
                && command.piped_from.iter().any(|it| it == program) =>
        {
            "is a fork bomb"
        }
        _ => return None,
    })
}

fn git_harm(words: &[String]) -> Option<&'static str> {
    let (action, arguments) = words.split_first()?;
    let has = |prefix: &str| arguments.iter().any(|word| word.starts_with(prefix));
    let is_forced = has("--force") || has_flag(arguments, 'f');
    let drops_refs = has_flag(arguments, 'd')
        || ["--delete", "--mirror", "--prune", "+", ":"].into_iter().any(has);
    Some(match action.as_str() {
        "push" if is_forced || drops_refs => "rewrites a remote's history",
        "reset" if has("--hard") => "discards work that is not committed",
        "clean" if is_forced && !has_flag(arguments, 'n') => "discards work that is not committed",
        "filter-branch" | "filter-repo" => "rewrites the project's history",
        _ => return None,
    })
}

fn runs_download(command: &SimpleCommand) -> bool {
    let downloads = |programs: &[String]| programs.iter().any(|it| it == "curl" || it == "wget");
    let is_output = |word: &str| word.starts_with(['$', '`', '<']);
    match code(command) {
        Some(Code::Stdin) => downloads(&command.piped_from) || downloads(&command.substituted),
        Some(Code::Word(word)) => is_output(word) && downloads(&command.substituted),
        None => is_output(&command.words[0]) && downloads(&command.substituted),
    }
}

fn is_disk(path: &str) -> bool {
    let names = ["sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper", "loop"];
    path.strip_prefix("/dev/").is_some_and(|name| names.iter().any(|it| name.starts_with(it)))
}

fn is_outside(root: &Path, folder: &Path, word: &str) -> bool {
    // With its variable unset, `$DIR/` is the root of the file system.
    if word.starts_with('$') {
        return word.split_once('/').is_some_and(|it| matches!(it.1, "" | "*"));
    }
    let path = locate(folder, word);
    // What is in /tmp and does not exist yet is the command's own.
    let is_scratch = path.starts_with("/tmp") && !word.contains(['*', '?']) && !path.exists();
    !path.starts_with(root) && !is_scratch
}

fn is_whole_project(root: &Path, folder: &Path, word: &str) -> bool {
    let path = locate(folder, word);
    path == root || path == root.join("*") || path.starts_with(root.join(".git"))
}
