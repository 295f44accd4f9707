//! No request exceeds the window, and what matters survives a compaction.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::cli::{fix_greeting, greeting, right_greeting};
use crate::support::{
    Project, ScriptedModel, Step, assert_contains, assert_lacks, call, done, say,
};

const NOTE: &str = "The culprit hides in greeting.txt.";
const SUMMARY: &str = "Many pages were read, and none helped.";

/// Fewer than real tokenizers take of a mix of prose and code.
const BYTES_PER_TOKEN: usize = 3;

fn prompt_bytes(request: &Value) -> usize {
    let texts = request["messages"].as_array().unwrap().iter().map(|message| {
        let calls = message["tool_calls"].as_array().into_iter().flatten();
        let call_bytes: usize = calls.map(|call| call["function"].to_string().len()).sum();
        message["content"].as_str().map_or(0, str::len) + call_bytes
    });
    texts.sum::<usize>() + request["tools"].to_string().len()
}

fn has_tools(request: &Value) -> bool {
    request["tools"].is_array()
}

/// A model that takes a note, reads `page_count` pages, and then makes the fix.
fn reader(page_count: usize) -> ScriptedModel {
    let taken = Arc::new(AtomicUsize::new(0));
    ScriptedModel::start((0..page_count * 2).map(|_| {
        let taken = taken.clone();
        Step::new(move |request, stream| {
            let step = match has_tools(request).then(|| taken.fetch_add(1, Ordering::Relaxed)) {
                None => say(SUMMARY),
                Some(0) => call("task_notes", json!({"text": NOTE})),
                Some(page) if page <= page_count => {
                    call("read_file", json!({"path": format!("pages/{page}.txt")}))
                }
                Some(page) if page == page_count + 1 => right_greeting(),
                Some(_) => say("Done."),
            };
            step.play(request, stream);
        })
    }))
}

fn library(page_count: usize) -> Project {
    let project = greeting();
    project.write("AGENTS.md", "Always be polite.\n");
    for page in 1..=page_count {
        project.write(
            format!("pages/{page}.txt"),
            format!("let value_{page} = compute(7, \"größe\");\n").repeat(page % 90 + 1),
        );
    }
    project
}

fn reads_to_the_end(page_count: usize, window: usize) {
    let model = reader(page_count);
    let project = library(page_count).with_model(&model);
    let (steps, tokens) = ((page_count + 3).to_string(), window.to_string());
    let flags = ["--json", "--max-steps", &steps, "--context-window", &tokens];
    project.rein(&fix_greeting(&flags)).expect_verdict("verified");

    let requests: Vec<Value> = model.received().into_iter().map(|request| request.body).collect();
    for request in &requests {
        let tokens = prompt_bytes(request) / BYTES_PER_TOKEN
            + request["max_tokens"].as_u64().unwrap() as usize;
        assert!(tokens <= window, "{tokens} tokens in {request}");
    }
    let steps: Vec<&Value> = requests.iter().filter(|request| has_tools(request)).collect();
    assert_eq!(steps.len(), page_count + 3);
    let mut compactions = 0;
    for pair in steps.windows(2) {
        let [before, after] = [pair[0], pair[1]].map(|it| it["messages"].as_array().unwrap());
        if !after.starts_with(before) {
            compactions += 1;
            assert_eq!(after.len(), 2, "a compaction leaves no call without its result");
            for survivor in ["sh check.sh", NOTE, "Always be polite.", "the greeting is misspelt"] {
                assert_contains(after[1]["content"].as_str().unwrap(), survivor);
            }
        }
    }
    let summaries = requests.len() - steps.len();
    assert!(
        0 < summaries && summaries < compactions,
        "output is dropped before history is summarised"
    );
    assert_contains(&steps[steps.len() - 1].to_string(), SUMMARY);
}

#[test]
fn two_hundred_steps_in_a_small_window_keep_the_task_and_the_notes() {
    reads_to_the_end(197, 8000);
}

#[test]
fn the_smallest_window_is_never_exceeded() {
    reads_to_the_end(60, 4096);
}

#[test]
fn an_overflow_compacts_and_goes_on() {
    let overflow = json!({"error": {"type": "exceed_context_size_error", "message": "too long", "n_ctx": 4096}});
    let read = |page| call("read_file", json!({"path": format!("pages/{page}.txt")}));
    let model = ScriptedModel::start([
        read(88),
        read(1),
        Step::http(400, &[], &overflow.to_string()),
        right_greeting(),
        done(1),
    ]);
    library(88).with_model(&model).rein(&fix_greeting(&["--json"])).expect_verdict("verified");
    assert_lacks(&model.told(3), "value_88");
    assert_contains(&model.told(3), "value_1 ");
}

#[test]
fn a_task_that_cannot_fit_is_refused() {
    let model = ScriptedModel::start([]);
    let ran = greeting().with_model(&model).rein(&[
        "ask",
        &"why? ".repeat(9000),
        "--context-window",
        "4096",
    ]);
    assert_contains(&ran.expect_exit(2).stderr, "does not fit the model's context window");
    assert!(model.received().is_empty());
}

#[test]
fn instructions_come_from_each_folder_that_the_model_enters() {
    let model = ScriptedModel::start([
        call("read_file", json!({"path": "api/v1/routes.txt"})),
        right_greeting(),
        done(1),
    ]);
    let project = greeting().with_model(&model);
    project.write("AGENTS.md", "Root rule.");
    project.write("CLAUDE.md", "Shadowed rule.");
    project.write("api/CLAUDE.md", "Nested rule.");
    project.write("api/v1/routes.txt", "routes");
    project.write("web/AGENTS.md", "Unrelated rule.");

    project.rein(&fix_greeting(&["--json"])).expect_verdict("verified");

    let first = model.told(0);
    assert_contains(&first, "Root rule.");
    assert!(first.trim_end().ends_with("by fixing what makes it fail."), "{first}");
    assert_contains(&model.told(1), "Nested rule.");
    assert_lacks(&model.everything_sent(), "Shadowed rule.");
    assert_lacks(&model.everything_sent(), "Unrelated rule.");
}

#[test]
fn a_task_with_no_place_is_shown_the_projects_files_or_else_its_folders() {
    let model = ScriptedModel::start([done(1)]);
    let project = library(900).with_model(&model);
    project.write("src/main.txt", "");
    project.rein(&["ask", "why?"]).expect_exit(0);
    assert_contains(&model.told(0), "src/: main.txt\n");
    assert_contains(&model.told(0), "pages/: 900 files\n");
}
