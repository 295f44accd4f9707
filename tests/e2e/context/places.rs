//! The budget, files as people save them, and what is refused.

use super::{check, context, shown, snippets};
use crate::support::{Project, assert_contains, assert_lacks};

#[test]
fn the_budget_holds_and_the_call_comes_first() {
    let filler = |name| (0..300).map(|it| format!("    {name}_{it} = {it}\n")).collect::<String>();
    let (a, b) = (filler("first"), filler("second"));
    let project = Project::new(&format!(
        "//- a.py\nfrom b import far\ndef long():\n{a}    far()\n{a}//- b.py\ndef far():\n{b}"
    ));
    for budget in [1, 60, 300, 1000, 4000] {
        let result = context(&project, &["a.py:303", "--budget", &budget.to_string()]);
        assert!(result["tokens"].as_u64().unwrap() <= budget, "{result:#}");
        assert!(shown(&result).len() as u64 <= 4 * budget);
        if budget >= 300 {
            for wanted in ["    far()", "def far():", "def long():", "second_9 "] {
                assert_contains(&shown(&result), wanted);
            }
        }
    }
    let text = project.rein(&["context", "a.py:303"]).expect_exit(0).stdout;
    assert_contains(&text, "(called on line 303)\n1|def far():\n");
}

#[test]
fn line_endings_marks_and_odd_names_change_nothing() {
    let picked = |save: fn(&str) -> String| {
        let project = Project::named("größe 100%", "");
        project.write("my app/a é.py", save("from b import rate\ndef f():\n\treturn rate()\n"));
        project.write("my app/b.py", save("def rate():\n\treturn '日本 🦀'\n"));
        project.rein(&["context", "my app/a é.py:3"]).expect_exit(0).stdout
    };
    let clean = picked(str::to_owned);
    assert_contains(&clean, "my app/b.py:1-2");
    assert_eq!(picked(|text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))), clean);
}

#[test]
fn a_file_with_no_grammar_or_broken_syntax_still_works() {
    check("//- a.rb\nrequire 'b' # SHOWN\nputs rate # HERE\n");
    check("//- a.py\nfrom b import rate\ndef f(:\n    rate(  # HERE\n//- b.py\ndef g(): ...\n");
}

#[test]
fn bad_input_is_named() {
    let project =
        Project::new("//- src/a.py\nx = 1\n//- .env\nTOKEN=hunter2hunter2\n//- ../x.py\ny = 2\n");
    project.write("binary.py", b"\0\xe9\n");
    for (arguments, cause) in [
        (&["nope.py:1"][..], "does not exist"),
        (&["src/a.py:9"], "no line 9"),
        (&["src"], "it is a folder"),
        (&["binary.py:1"], "not UTF-8"),
        (&[".env:1"], "is a secret"),
        (&["../x.py:1"], "outside the project"),
        (&["--query", " "], "the query is empty"),
        (&["--query", "x", "--ranking", "embeddings"], "needs an embedding model"),
        (&["src/a.py:1", "--budget", "0"], "--budget"),
        (&[], "PATH:LINE"),
    ] {
        let ran = project.rein(&[&["context"], arguments].concat()).expect_exit(2);
        assert_contains(&ran.stderr, cause);
        assert_lacks(&ran.stdout, "hunter2");
    }
}

#[cfg(unix)]
#[test]
fn links_lead_neither_outside_nor_to_secrets() {
    let project = Project::new(
        "//- a.py\nfrom out import far\nfrom linked.x import far as f\nfrom keys import TOKEN\nfar(TOKEN, f())\n\
         //- ../outside/x.py\ndef far(): return 'hunter2'\n//- .env\nTOKEN = 'hunter2'\n\
         //- credentials.toml\ntoken = 'hunter2'\n",
    );
    project.sh("ln -s ../outside/x.py out.py; ln -s ../outside linked; ln -s .env keys.py");
    for arguments in [&["a.py:4"][..], &["--query", "far token hunter2"]] {
        let result = context(&project, arguments);
        assert!(snippets(&result).iter().all(|it| it["path"] == "a.py"), "{result:#}");
        assert_contains(&shown(&result), "far(TOKEN");
    }
}
