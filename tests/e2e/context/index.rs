//! What is indexed, when it is parsed, and the cache on disk.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use super::{context, shown};
use crate::support::{Project, Ran, ScriptedModel, assert_contains, assert_lacks, call, say};

const TWO_FILES: &str =
    "//- a.py\nfrom b import rate\nrate()\n//- b.py\ndef rate():\n    return 1\n";

#[test]
fn only_what_changed_is_parsed_again() {
    let project = Project::new(TWO_FILES);
    let cold = context(&project, &["a.py:2"]);
    assert_eq!(cold["index"], json!({"files": 2, "parsed": 2}));
    project.sh("touch b.py");
    let warm = context(&project, &["a.py:2"]);
    assert_eq!((&warm["index"]["parsed"], &warm["snippets"]), (&json!(0), &cold["snippets"]));

    // Of the same size, and with the old time.
    project.sh("cp -p b.py old; printf '\\ndef rate():\\n    return 2' > b.py; touch -r old b.py");
    let edited = context(&project, &["a.py:2"]);
    assert_eq!(edited["index"]["parsed"], 1);
    assert_contains(&shown(&edited), "return 2");

    project.sh("rm b.py");
    assert_eq!(context(&project, &["a.py:2"])["index"], json!({"files": 1, "parsed": 0}));
}

#[test]
fn a_damaged_or_unwritable_cache_is_passed_over_in_silence() {
    let project = Project::new(TWO_FILES);
    let run = || project.rein(&["context", "a.py:2", "--json"]).expect_exit(0);
    let cold = run();
    let folder = project.scratch.path().join("cache/rein/index");
    let file = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&file).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&[][..], &whole[..whole.len() / 2], &flipped] {
        fs::write(&file, damaged).unwrap();
        let ran = run();
        assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), (cold.stdout.as_str(), ""));
    }
    fs::remove_dir_all(&folder).unwrap();
    fs::write(&folder, "no folder").unwrap();
    assert_eq!(run().stdout, cold.stdout);
}

#[test]
fn a_large_project_starts_with_the_package_at_hand_and_still_finds_the_rest() {
    let project = Project::new(
        "//- shop/tax.py\ndef rate():\n    return 1\n//- shop/cart.py\nfrom shop.tax import rate\ndef total():\n    return rate()\n\
         //- aaa/b/c/far.py\nfrom shop.tax import rate\ndef faraway():\n    return rate()\n",
    );
    for number in 0..6000 {
        project.write(format!("other/{}/m{number}.py", number % 60), "def filler(): pass\n");
    }
    let model = ScriptedModel::start([
        call("find_symbol", json!({"name": "faraway"})),
        call("find_references", json!({"name": "rate"})),
        say("Once."),
    ]);
    let project = project.with_model(&model);
    let ran = project.rein(&["ask", "Who calls @shop/tax.py:1?"]).expect_exit(0);
    assert_eq!(ran.stderr.matches("Rein starts with the nearest files").count(), 1);
    assert_contains(&ran.stderr, "Indexing the project: ");
    assert_contains(&model.told(0), "def total");
    assert_lacks(&model.told(0), "def faraway");
    assert_contains(&model.told(1), "def faraway");
    assert_contains(&model.told(2), "aaa/b/c/far.py");
    let later = context(&project, &["shop/tax.py:1"]);
    assert_eq!(later["index"]["files"], 6003);
    assert_contains(&shown(&later), "def faraway");
}

#[test]
fn a_cold_index_finds_a_definition_behind_any_number_of_uses() {
    let project = Project::new("//- shop/cart.py\n//- z/z/z/z.py\ndef faraway():\n    return 7\n");
    // The rest is indexed from the last file to the first, so these hold the definition back.
    let filler = "def filler(): pass\n".repeat(40);
    for (folder, count, text) in [("a", 1500, "faraway()\n"), ("zz", 6000, &filler)] {
        (0..count).for_each(|it| project.write(format!("{folder}/{}/m{it}.py", it % 60), text));
    }
    let model = ScriptedModel::start([call("find_symbol", json!({"name": "faraway"})), say("7")]);
    project.with_model(&model).rein(&["ask", "What is in @shop/cart.py?"]).expect_exit(0);
    assert_contains(&model.told(1), "def faraway");
}

#[test]
#[cfg(target_os = "linux")]
fn files_that_can_be_listed_but_not_opened_are_not_waited_for() {
    use crate::shadow::rig::{Mode, Rig, users};
    let project = Project::new(TWO_FILES);
    (0..2100).for_each(|it| project.write(format!("closed/m{it}.py"), ""));
    let rig = Rig::isolated(project, Mode::Overlay, users().pop().unwrap());
    rig.project.sh("chmod 644 closed");
    let (ran, _) = rig.rein(&["context", "a.py:2", "--json"], Vec::new());
    rig.project.sh("chmod 755 closed");
    assert_contains(&shown(&ran.expect_exit(0).json()), "return 1");
}

#[test]
fn processes_share_one_cache() {
    let project = Project::new(TWO_FILES);
    let before = project.snapshot();
    let start = |_| {
        let mut command = project.rein_command(&["context", "a.py:2", "--json"]);
        command.stdout(Stdio::piped()).spawn().unwrap()
    };
    for child in [(); 4].map(start) {
        let ran = Ran::from(child.wait_with_output().unwrap()).expect_exit(0);
        assert_contains(&shown(&ran.json()), "return 1");
    }
    assert_eq!(context(&project, &["a.py:2"])["index"]["parsed"], 0);
    assert_eq!(project.snapshot(), before);
}

#[test]
fn ignored_generated_and_binary_files_are_left_out() {
    let project = Project::new("//- .gitignore\n/build\n//- kept.py\ndef tariff(): 'kept'\n");
    let source = "def tariff(): 'left out'\n";
    for folder in ["build", "node_modules/x", "my-env/lib", "out"] {
        project.write(format!("{folder}/a.py"), source);
    }
    project.write("my-env/pyvenv.cfg", "");
    project.write("out/CACHEDIR.TAG", "");
    project.write("stubs.py", format!("# Generated by protoc. DO NOT EDIT!\n{source}"));
    project.write("binary.py", format!("{source}\0"));
    project.write("min.js", "function tariff(){'left out'};".repeat(500));
    project.write("huge.py", source.repeat(2 << 20));
    let result = context(&project, &["--query", "tariff"]);
    assert_contains(&shown(&result), "kept");
    assert_lacks(&shown(&result), "left out");
    assert_eq!(result["index"]["files"], 5);
    // A place in such a file is still shown when it is asked for.
    assert_contains(&shown(&context(&project, &["build/a.py:1"])), "left out");
}
