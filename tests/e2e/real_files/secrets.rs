//! A secret stays hidden however its file is spelt, saved or named.

use serde_json::json;

use super::*;
use crate::support::{assert_contains, assert_lacks, calls, done};
use crate::verdicts::{check, check_with};

#[test]
fn a_value_is_redacted_however_it_is_written() {
    let forms = [crlf, lone_cr, notepad, decomposed, latin_1, utf_16, utf_16_big_endian];
    let spellings = [
        "DB_PASSWORD=@",
        "export DB_PASSWORD = \"@\"  # mine",
        "DB_PASSWORD=@\t# mine",
        "\tDB_PASSWORD='@';",
        "DB_PASSWORD: @",
        "DB_PASSWORD=`@`",
        "DB_PASSWORD=\"first line\n@\"",
        "DB_URL=postgres://me:@@db/shop",
    ];
    let (project, mut values) = (Project::new(""), Vec::new());
    for form in forms {
        for spelling in spellings {
            let value = format!("sésame{}x", values.len());
            let content = format!("{}\nHOST=localhost\n", spelling.replacen('@', &value, 1));
            project.write(format!("{}/.env", values.len()), form(&content));
            values.push(value);
        }
    }
    project.write("copy.txt", values.join("\n") + "\nlocalhost\n");
    let steps = [calls(&[("read_file", json!({"path": "copy.txt"}))]), done(1)];
    let (_, model) = check_with(&project, steps, &["ask", "What is in it?"], "clean", &[]);
    let told = model.told(1);
    assert_eq!(told.matches("|[redacted]\n").count(), values.len(), "{told}");
    assert_contains(&told, "|localhost");
}

#[test]
fn a_copy_of_a_secret_file_is_secret_too() {
    let names =
        [".ENV", ".env.txt", ".env~", ".env copy", ".env-prod", "prod.env.bak", "clé 1.env"];
    let project = Project::new("");
    names.iter().for_each(|name| project.write(name, "MODE=private-mode\n"));
    let reads = names.map(|name| ("read_file", json!({"path": name.replace('é', "e\u{301}")})));
    let others = [
        ("search", json!({"pattern": "MODE"})),
        ("run_command", json!({"command": "cat .[eE]* *.env*"})),
    ];
    let steps = [calls(&[&reads[..], &others].concat()), done(3)];
    let (_, model) = check_with(&project, steps, &["do", "Look"], "failed", &[]);
    assert_eq!(model.told(1).matches("holds secrets").count(), names.len(), "{}", model.told(1));
    assert_lacks(&model.everything_sent(), "private-mode");
}

#[test]
fn a_checks_variables_are_the_same_in_every_form() {
    let settings = "[[check]]\ncommand = '''test \"$FIRST/$LAST\" = 'café au lait/tisane' '''\nenv_files = [\"clé.env\"]\n";
    let variables = "FIRST=\"café au lait\"\n\n# mine\nLAST=tisane\n";
    let project = Project::new("").with_user_settings(settings);
    for form in [crlf, mixed, notepad, utf_16] {
        project.write("cle\u{301}.env", form(variables));
        check(&project, &["fix"], "clean", &[]);
    }
    for (form, cause) in [
        (latin_1 as Form, "line 1 is not UTF-8"),
        (lone_cr, "carriage return"),
        (
            |text| crlf(&text.replace("tisane", "a tisane")),
            ".env:4 has a line that is not NAME=value",
        ),
    ] {
        project.write("cle\u{301}.env", form(variables));
        let said = project.rein(&["fix"]).expect_exit(2).stderr;
        assert_contains(&said, cause);
        assert_lacks(&said, "tisane");
    }
}
