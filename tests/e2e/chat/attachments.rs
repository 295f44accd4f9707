//! What goes with a message: the user's place, the errors, named code, images, prompts and imports.

use serde_json::{Value, json};

use super::Chat;
use crate::support::*;

const SHOP: &str = "//- .git/HEAD\n//- cart.py\ndef total(prices):\n    return sum(prices)\n\n\ndef empty():\n    return []\n//- my tax.py\ndef tax_rate():\n    return 0.25\n//- .env\nTOKEN=hunter2hunter2\n";
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01";

#[test]
fn every_turn_knows_the_place_the_errors_and_the_code_that_it_names() {
    let model = ScriptedModel::start([say("One."), say("Two."), say("Three."), Step::hang()]);
    let project = Project::new(SHOP).with_model(&model);
    let mut chat = Chat::start(&project);
    let (cart, secret) = (chat.client.uri("cart.py"), chat.client.uri(".env"));
    let range = |first: u32, last: u32| json!({"start": {"line": first, "character": 0}, "end": {"line": last, "character": 0}});
    let errors = json!([
        {"uri": cart, "range": range(1, 1), "message": "no sum of hunter2hunter2"},
        {"uri": secret, "range": range(0, 0), "message": "a secret's error"},
    ]);
    chat.client.execute(
        "rein.chat",
        json!({"instruction": "Why?", "uri": cart, "range": range(5, 5), "errors": errors}),
    );
    chat.hear("One.");
    assert_contains(&model.told(0), "cursor is at cart.py:6");
    assert_contains(&model.told(0), "\n6|");
    assert_contains(&model.told(0), "cart.py:2: no sum of ");

    chat.client.execute("rein.chat", json!({"run": chat.run, "instruction": "And @tax_rate?", "uri": cart, "range": range(0, 1)}));
    chat.hear("Two.");
    for wanted in ["selected cart.py:1-2", "return sum(prices)", "return 0.25"] {
        assert_contains(&model.told(1), wanted);
    }
    chat.client.execute(
        "rein.chat",
        json!({"run": chat.run, "instruction": "And @.env?", "uri": secret, "range": range(0, 1)}),
    );
    chat.hear("Three.");
    chat.client.execute(
        "rein.do",
        json!({"instruction": "Fix this", "uri": cart, "cursor": range(1, 1), "errors": errors}),
    );
    model.wait_for_requests(4);
    assert_contains(&model.told(3), "cursor is at cart.py:2");
    for hidden in ["hunter2", "a secret's error"] {
        assert_lacks(&model.everything_sent(), hidden);
    }
    chat.client.execute("rein.cancel", json!({}));
}

#[test]
fn files_symbols_and_prompts_are_completed() {
    let project = Project::new(SHOP);
    project.write(".rein/prompts/tidy.md", "---\ndescription: Tidy up\n---\nTidy it.");
    project.rein(&["context", "--query", "tax"]).expect_exit(0);
    let mut chat = Chat::start(&project);
    let mut complete = |text: &str| {
        let found = chat.client.request("rein/complete", json!({"text": text}))["result"].take();
        let items = found["items"].as_array().unwrap().iter();
        Vec::from_iter(items.map(|it| {
            format!("{} {}", it["text"].as_str().unwrap(), it["detail"].as_str().unwrap())
        }))
    };
    assert_eq!(complete("See @TAX"), ["@tax_rate my tax.py:1", "@\"my tax.py\" "]);
    assert_eq!(complete("/t"), ["/tidy Tidy up"]);
    for text in ["@.en", "a/t", "see /t", "me@tax", ""] {
        assert_eq!(complete(text), [""; 0], "{text}");
    }
}

#[test]
fn a_prompt_file_is_a_command_and_an_action_and_allows_nothing() {
    if !installed(&["ruff"]) {
        return;
    }
    let model = ScriptedModel::start([
        say("Mine."),
        edit("a.py", "import os", "import os  # noqa: F401"),
        done(3),
    ]);
    let project =
        Project::new("//- .git/HEAD\n//- ruff.toml\n//- a.py\nimport os\n").with_model(&model);
    project.write(".rein/prompts/hush.md", "\u{feff}Silence F401 in a.py with noqa.\r\n");
    project.write(".rein/prompts/why.md", "The project's words");
    project.write(
        "../config/rein/prompts/why.md",
        "---\ndescription: Ask why\n---\nWhy is $ARGUMENTS so?",
    );
    project.write("../outside.md", "Not the project's");
    project.sh("ln -s ../../../outside.md .rein/prompts/leak.md");
    let mut chat = Chat::start(&project);
    chat.send("/leak");
    chat.client.message("unknown command /leak; use one of /fix, /hush, /why");
    chat.send("/why the import");
    chat.hear("Mine.");
    assert_contains(&model.told(0), "Why is the import so?");

    chat.client.open("a.py", "import os\n");
    chat.client.pick("a.py", "/hush: Silence F401");
    assert_eq!(chat.hear("Done.")["word"], "unverified");
    assert_contains(&model.told(1), "# Task\nSilence F401 in a.py with noqa.\n");
}

#[test]
fn instruction_files_follow_imports_inside_the_project() {
    let model = ScriptedModel::start([say("Yes.")]);
    let project = Project::new(SHOP).with_model(&model);
    project.write(
        "CLAUDE.md",
        "See @docs/style.md, @.env and @../outside.md.\n`@cart.py`\n```\n@cart.py\n```",
    );
    project.write("docs/style.md", "Use tabs. @more.md");
    project.write("docs/more.md", "Name things well. @../CLAUDE.md");
    project.write("../outside.md", "Not the project's");
    project.rein(&["explain", "Is it tidy?"]).expect_exit(0);
    let told = model.told(0);
    assert_contains(&told, "from docs/style.md\nUse tabs.");
    assert_contains(&told, "from docs/more.md\nName things well.");
    assert_eq!(told.matches("# The project's instructions").count(), 3, "{told}");
}

#[test]
fn an_image_is_sent_and_a_model_that_takes_none_goes_on_without_it() {
    let refusal = r#"{"error": {"message": "No endpoints found that support image input"}}"#;
    let model = ScriptedModel::start([
        say("A dot."),
        Step::http(404, &[], refusal),
        say("I cannot see it."),
    ]);
    let project = Project::new(SHOP).with_model(&model);
    project.write("../shot one.png", PNG);
    project.write("fake.png", "text");
    project.write("huge.png", [PNG, &vec![0; 4 << 20]].concat());
    let mut chat = Chat::start(&project);
    for (name, cause) in [
        ("fake.png", "is not a PNG"),
        ("huge.png", "over 3.75 MiB"),
        ("/no/such.png", "matches no file"),
    ] {
        chat.send(&format!("See @{name}"));
        chat.client.message(cause);
    }
    chat.send("What is @\"../shot one.png\"?");
    chat.hear("A dot.");
    assert_eq!(chat.entries[0]["attachments"], json!(["shot one.png"]));
    let content = |index: usize| model.received()[index].body["messages"][1]["content"].clone();
    assert_contains(
        content(0)[0]["image_url"]["url"].as_str().unwrap(),
        "data:image/png;base64,iVBORw0KGgo",
    );

    chat.send("Sure?");
    chat.hear("I cannot see it.");
    assert_contains(content(2).as_str().unwrap(), "attached shot one.png, which you cannot see");
    chat.see("the notice", |it| {
        it["text"].as_str().is_some_and(|it| it.starts_with("Continuing without the images"))
    });
}

#[test]
fn each_provider_gets_an_image_in_its_own_form() {
    let cases: [(&str, &str, Value); 3] = [
        ("anthropic", "/messages/0/content/0/source/media_type", json!("image/png")),
        ("openai", "/input/0/content/0/type", json!("input_image")),
        ("ollama", "/messages/1/images/0", json!("iVBORw0KGgoAAAANSUhEUgAAAAEAAAAB")),
    ];
    for (provider, pointer, wanted) in cases {
        let refuse = || Step::http(401, &[], "{}");
        let model = ScriptedModel::start([refuse(), refuse()]);
        let project = Project::new("").with_env("REIN_API_KEY", "key");
        project.write("shot.png", PNG);
        project.rein(&[
            "ask",
            "What is @shot.png?",
            "--model",
            &format!("{provider}/m"),
            "--base-url",
            &model.url,
        ]);
        assert_eq!(model.received().last().unwrap().body.pointer(pointer), Some(&wanted));
    }
}
