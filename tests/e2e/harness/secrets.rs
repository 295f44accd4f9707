use super::*;

const VALUE: &str = "sk-4f9a1c77e2b05d36";

#[test]
fn a_secret_reaches_neither_the_model_nor_the_journal() {
    let fixture = format!(
        "//- .env\nAPI_KEY={VALUE}\nMODE=private-mode\n//- copy.txt\nkey {VALUE}\nmore\n//- tests/.env\nFIXTURE=public\n"
    );
    let project = Project::new(&fixture).with_env("DEPLOY_TOKEN", "tok-81c2d9e4a7");
    project.sh("git init -q && git add tests/.env && ln -s .env link.txt");
    let session = check(
        &project,
        &[
            read(".env", &["holds secrets"]),
            read("link.txt", &["holds secrets"]),
            edit(".env", "API", "x", &["holds secrets"]),
            write(".env.local", "A=1", &["holds secrets"]),
            ("delete_file", json!({"path": ".env"}), &["holds secrets"]),
            search("MODE|API_KEY", &["No match"]),
            search("sk-4f", &["No match"]),
            search("key", &["copy.txt:1:key [redacted]"]),
            read("copy.txt", &["key [redacted]"]),
            edit("copy.txt", "key sk-4f9a0", "x", &["[redacted]"]),
            write("copy.txt", "key [redacted]\n", &["Not done"]),
            run("cat .env link.txt copy.txt; echo $DEPLOY_TOKEN", &["key [redacted]"]),
            read("tests/.env", &["FIXTURE=public"]),
        ],
    );
    let journal = project.sh("find ../state -type f -exec cat {} +");
    assert_contains(&journal, "key [redacted]");
    for text in [session.model.everything_sent(), journal, session.ran.stdout, session.ran.stderr] {
        [VALUE, "private-mode", "tok-81c2d9e4a7"]
            .iter()
            .for_each(|value| assert_lacks(&text, value));
    }
}

#[test]
fn a_password_that_is_a_word_of_the_sources_stays_readable_and_a_committed_key_does_not() {
    let project = Project::new(
        "//- .gitignore\n.env\n//- .env\nDB_PASSWORD=password\nAPI_KEY=sk9Xw2Lq7Tz\nMAIL_PASSWORD=swordfish\n//- auth.py\ndef check_password(password):\n    return password == 'sk9Xw2Lq7Tz'\n",
    )
    .committed();
    project.write("notes.txt", "It is swordfish.\n");
    check(
        &project,
        &[
            read("auth.py", &["def check_password(password)", "!sk9Xw2Lq7Tz"]),
            read("notes.txt", &["It is [redacted]"]),
        ],
    );
}
