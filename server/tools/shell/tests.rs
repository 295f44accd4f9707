//! These only parse: no command here is ever run.

use super::*;

fn check(script: &str) -> Decision {
    let list = |rules: &[&str]| rules.iter().map(|it| it.to_string()).collect();
    let rules = ToolSettings {
        allow: list(&["cargo test", "git push --force-with-lease", "npm *", "chmod"]),
        ask: list(&["docker"]),
        deny: list(&["npm publish", "git commit --no-verify"]),
        ..ToolSettings::default()
    };
    decide(&rules, Path::new("/srv/project"), script)
}

#[derive(serde::Deserialize)]
struct Commands {
    ordinary: Vec<String>,
    refused: std::collections::BTreeMap<String, Vec<String>>,
}

fn commands() -> Commands {
    toml::from_str(include_str!("../../../tests/data/shell-commands.toml")).unwrap()
}

#[test]
fn a_destructive_command_is_refused_in_every_form() {
    let too_deep = ("could not be read".into(), vec!["(".repeat(5000), "eval ".repeat(100)]);
    for (reason, scripts) in commands().refused.into_iter().chain([too_deep]) {
        for script in scripts {
            let decision = check(&script);
            let is_right = matches!(&decision, Decision::Refused(it) if it.contains(&reason));
            assert!(is_right, "{script}: {decision:?}");
        }
    }
}

#[test]
fn everyday_commands_run() {
    for script in commands().ordinary.into_iter().chain([["true"; 300].join(" && ")]) {
        assert_eq!(check(&script), Decision::Ordinary, "{script}");
    }
}

#[test]
fn rules_allow_and_ask() {
    assert_eq!(check("cargo test -q 2>&1 && npm run lint"), Decision::Allowed);
    assert_eq!(check("git push --force-with-lease"), Decision::Allowed);
    assert_eq!(check("cargo test && timeout 5 docker ps"), Decision::Ask);
}

#[test]
fn nothing_after_a_denied_command_hides_it() {
    let scripts = [
        "x='größe 🦀'; cd \"$x/${y:-a}\" && env A=1 timeout 5 sh -c \"echo \\\"$(ls `pwd`)\\\"\" 2>&1 > a b",
        "cat <<EOF | xargs -n 1 bash\nls $HOME\nEOF\nf() { [[ -f $'a\\n' ]] || eval \"$@\"; }",
        "for f in *.py; do case $f in a) echo $((1 + 2)) <<< é;; esac; done; find . -exec ls {} \\;",
    ];
    assert_eq!(scripts.map(check), [const { Decision::Ordinary }; 3]);
    crate::fuzz::for_mutants(1000, &scripts, |bytes, _| {
        let decision = check(&format!("npm publish;\n{}", String::from_utf8_lossy(bytes)));
        assert!(matches!(decision, Decision::Refused(_)), "{decision:?}");
    });
}

#[test]
fn a_script_that_multiplies_itself_is_refused() {
    let script = format!("x='eval {}'; eval \"$x\"", "$x ".repeat(1000));
    assert!(matches!(check(&script), Decision::Refused(_)));
}
