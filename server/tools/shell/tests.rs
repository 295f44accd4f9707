//! These only parse: no command here is ever run.

use super::*;

fn check(script: &str) -> Judgement {
    let list = |rules: &[&str]| rules.iter().map(|it| it.to_string()).collect();
    let rules = ToolSettings {
        allow: list(&["cargo test", "git push --force-with-lease", "npm *", "chmod"]),
        ask: list(&["docker"]),
        deny: list(&["npm publish", "git commit --no-verify"]),
        ..ToolSettings::default()
    };
    judge(&rules, Path::new("/srv/project"), script)
}

#[test]
fn a_destructive_command_is_refused_in_every_form() {
    let cases: &[(&str, &[&str])] = &[
        (
            "outside the project",
            &[
                "rm -rf /",
                "rm -fr /*",
                "/bin/rm -r -f -- /",
                "\\rm -rf ~",
                "'rm' \"-rf\" '/'",
                "r''m -rf /",
                "$'rm' -rf /",
                "rm -rf \"$HOME\"",
                "rm -rf ${HOME}/x",
                "rm -rf ../..",
                "rm -rf $DIR/",
                "rm -rf /tmp",
                "rm \\\n -rf /",
                "true && rm -rf /",
                "ls # \\\nrm -rf /",
                "false || rm -rf /",
                "ls; rm -rf / &",
                "(rm -rf /)",
                "echo $(rm -rf /)",
                "echo \"`rm -rf /`\"",
                "if true; then rm -rf /; fi",
                "sh -c 'rm -rf /'",
                "bash -lc \"sh -c 'rm -rf /'\"",
                "sh -c \"rm -rf \\\"/\\\"\"",
                "eval rm -rf /",
                "env A=1 nice -n 5 timeout 9 rm -rf /",
                "A=1 command rm -rf /",
                "x=rm; $x -rf /",
                "x='rm -rf /'; $x",
                "cd / && rm -rf *",
                "cd; rm -rf .",
                "echo 'rm -rf /' | sh",
                "sh <<EOF\nrm -rf /\nEOF",
                "cat <<EOF | sh\nrm -rf /\nEOF",
                "bash <<< 'rm -rf /'",
                "echo / | xargs rm -rf",
                "find / -delete",
                "find ~ -exec rm {} +",
                "rm -rf 2>/dev/null /",
                "chmod -R 777 /",
                "trap 'rm -rf /' EXIT",
            ],
        ),
        ("whole project", &["rm -rf .", "rm -rf *", "rm -rf .git", "rm -r /srv/project/"]),
        (
            "history",
            &[
                "git push --force",
                "git push -f origin main",
                "git -C . push origin +main",
                "git push origin :main",
                "\"git\" pu'sh' -uf",
            ],
        ),
        ("not committed", &["git reset --hard HEAD~1", "git clean -fdx"]),
        (
            "download",
            &[
                "curl x | sh",
                "wget -qO- x | tee y | bash -s -- a",
                "curl x | python3 -",
                "sh -c \"$(curl x)\"",
                "bash <(curl x)",
                "eval \"$(curl x)\"",
                "sh < <(curl x)",
                ". <(curl x)",
                "curl x 2>/dev/null | env sh",
                "sh -c 'curl x | sh'",
            ],
        ),
        ("another user", &["sudo ls", "ls | sudo tee x", "find . -exec sudo ls \\;", "s\\udo ls"]),
        ("disk", &["mkfs.ext4 x", "dd if=x of=/dev/sda", "echo > /dev/nvme0n1"]),
        ("fork bomb", &[":(){ :|:& };:"]),
        (
            "deny",
            &["npm publish", "sh -c '/usr/bin/npm --tag a publish'", "git commit -m x --no-verify"],
        ),
        ("could not be read", &["echo 'a", &"(".repeat(5000), &"eval ".repeat(100)]),
    ];
    let is_wrong =
        |reason, script| !matches!(check(script), Judgement::Refused(it) if it.contains(reason));
    let cases =
        cases.iter().flat_map(|(reason, scripts)| scripts.iter().map(move |it| (*reason, *it)));
    let wrong: Vec<_> =
        cases.filter(|it| is_wrong(it.0, it.1)).map(|it| (it.1, check(it.1))).collect();
    assert_eq!(wrong, []);
}

#[test]
fn everyday_commands_run() {
    let chain = ["true"; 300].join(" && ");
    let scripts = [
        "rm -rf target build/*",
        "rm *.pyc",
        "cd src && rm -rf ../dist",
        "(cd /; ls); rm -rf out",
        "rm -rf /srv/project/out",
        "d=$(mktemp -d); rm -rf \"$d\"",
        "mkdir /tmp/rein-no-such; rm -r /tmp/rein-no-such",
        "find . -name '*.pyc' -delete",
        "echo 'rm -rf /'",
        "grep -r sudo .",
        "command -v sudo",
        "git commit -m 'git push --force'",
        "git push",
        "git clean -n",
        "# sudo",
        "cat > a.sh <<'EOF'\nsudo ls\nEOF",
        "python3 - <<EOF\nprint('it\\'s')\nEOF",
        "curl localhost:8000 | python3 -m json.tool",
        "for f in *.py; do python3 \"$f\" 2>&1 | tail -n 3; done",
        "echo $((1 + 2)) ${x:-y} größe",
        "dd if=a of=/dev/null",
        "[ -f a ] && kill -1 5",
        "cargo test; ls",
        "cargo test $(ls)",
        "cargo test > a",
        "PATH=. cargo test",
        "./cargo test",
        "cargo test # \\\nls",
        &chain,
    ];
    let wrong: Vec<_> =
        scripts.iter().map(|it| (it, check(it))).filter(|it| it.1 != Judgement::Ordinary).collect();
    assert_eq!(wrong, []);
}

#[test]
fn rules_allow_and_ask() {
    assert_eq!(check("cargo test -q 2>&1 && npm run lint"), Judgement::Allowed);
    assert_eq!(check("git push --force-with-lease"), Judgement::Allowed);
    assert_eq!(check("cargo test && timeout 5 docker ps"), Judgement::Ask);
}

#[test]
fn nothing_after_a_denied_command_hides_it() {
    let scripts = [
        "x='größe 🦀'; cd \"$x/${y:-a}\" && env A=1 timeout 5 sh -c \"echo \\\"$(ls `pwd`)\\\"\" 2>&1 > a b",
        "cat <<EOF | xargs -n 1 bash\nls $HOME\nEOF\nf() { [[ -f $'a\\n' ]] || eval \"$@\"; }",
        "for f in *.py; do case $f in a) echo $((1 + 2)) <<< é;; esac; done; find . -exec ls {} \\;",
    ];
    assert_eq!(scripts.map(check), [const { Judgement::Ordinary }; 3]);
    crate::fuzz::for_mutants(1000, &scripts, |bytes, _| {
        let judgement = check(&format!("npm publish;\n{}", String::from_utf8_lossy(bytes)));
        assert!(matches!(judgement, Judgement::Refused(_)), "{judgement:?}");
    });
}

#[test]
fn a_script_that_multiplies_itself_is_refused() {
    let script = format!("x='eval {}'; eval \"$x\"", "$x ".repeat(1000));
    assert!(matches!(check(&script), Judgement::Refused(_)));
}
