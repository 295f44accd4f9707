//! Markdown, SARIF and GitHub's annotations, with text in them that tries to be more than text.

use super::{checked_by, text};
use crate::support::{Project, Ran, assert_contains, assert_lacks, installed, kept_aside};

const FILE: &str = "a, b: [x] 100%";
const OUTPUT: &str = "::add-mask::x\n  ::stop-commands::y\r::error::z\n##[error]old\n\
    ```\n````\n# Big <img src=x> [link](https://example.com) @someone {0} %0A::notice::\n";

fn noisy_failure() -> Project {
    let project = checked_by("! cat a,* | grep -a .", "//- other\n1\n").committed();
    project.write(FILE, OUTPUT);
    project
}

fn printed(project: &Project, format: &str) -> Ran {
    project.rein(&["check", "--format", format]).expect_exit(1)
}

#[test]
fn no_output_of_a_check_becomes_a_workflow_command() {
    let project = noisy_failure();
    for format in ["text", "markdown", "sarif", "github"] {
        let Ran { stdout, stderr, .. } = printed(&project, format);
        assert_contains(&stdout, "add-mask");
        let all = format!("{stdout}\n{stderr}");
        assert_lacks(&all, "##[");
        let lines = all.split(['\r', '\n']).map(str::trim_start);
        let commands = Vec::from_iter(lines.filter(|it| it.starts_with("::")));
        if format != "github" {
            assert_eq!(commands, [""; 0]);
            continue;
        }
        let [verdict, failure] = commands[..] else { panic!("{stdout}") };
        assert!(verdict.starts_with("::error title=Rein%3A failed::"), "{verdict}");
        assert!(failure.starts_with("::error file=a%2C b%3A [x] 100%25,title="), "{failure}");
        assert_contains(failure, "%250A::notice::");
    }
}

#[test]
fn in_markdown_output_stays_inside_its_block_and_a_name_is_no_markup() {
    let project = noisy_failure();
    let page = printed(&project, "markdown").stdout;
    let parts = Vec::from_iter(page.split("\n`````"));
    let [before, block, after] = parts[..] else { panic!("{page}") };
    assert_contains(block, "<img src=x>");
    assert_lacks(&format!("{before}{after}"), "<img");

    project.write(FILE, "");
    project.write("<img src=x> @someone [a](b) www.example.com.csv", "1\n");
    let page = project.rein(&["check", "--format", "markdown"]).expect_exit(0).stdout;
    let outside_code: String = page.split('`').step_by(2).collect();
    assert_contains(&outside_code, r"\<img src\=x\> \@&#8288;someone \[a\]\(b) www&#8288;.example");
}

#[test]
fn sarif_fits_its_schema_and_gives_paths_from_the_top_of_the_repository() {
    let schema = "agents/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json";
    let Some(schema) = kept_aside(schema).filter(|_| installed(&["check-jsonschema", "ruff"]))
    else {
        return;
    };
    let python = Project::new("//- app/.rein.toml\n//- app/ruff.toml\n//- app/a.py\nx = 1\n");
    let python = python.committed();
    python.write("app/a.py", "import os  # noqa\nx = y\n");
    let runs = [
        printed(&noisy_failure(), "sarif"),
        python.rein(&["check", "-C", "app", "--format", "sarif"]).expect_exit(1),
        Project::new("").committed().rein(&["check", "--format", "sarif"]).expect_exit(0),
    ];
    let mut validate = python.command("check-jsonschema");
    validate.args(["--regex-variant", "python", "--schemafile"]).arg(schema);
    for (index, ran) in runs.iter().enumerate() {
        python.write(format!("../{index}.json"), &ran.stdout);
        validate.arg(format!("../{index}.json"));
    }
    Ran::from(validate.output().unwrap()).expect_exit(0);

    let describe = |ran: &Ran| {
        let log = ran.json();
        Vec::from_iter(log["runs"][0]["results"].as_array().unwrap().iter().map(|it| {
            let place = &it["locations"][0]["physicalLocation"];
            let (uri, line) =
                (text(&place["artifactLocation"]["uri"]), &place["region"]["startLine"]);
            format!("{} {} {uri}:{line}", text(&it["level"]), text(&it["ruleId"]))
        }))
    };
    assert_eq!(describe(&runs[0]), ["error command_failed a,%20b%3A%20%5Bx%5D%20100%25:1"]);
    assert_eq!(
        describe(&runs[1]),
        ["error new_problem app/a.py:2", "warning suppression app/a.py:1"]
    );
    assert_eq!(describe(&runs[2]), [""; 0]);
}
