use super::*;

fn check(text: &str, old: &str, new: &str) -> Result<String, String> {
    let edits = edits(text, old, new, Places::One)
        .and_then(|edits| refuse_placeholders(old, new).map(|()| edits));
    match edits {
        Ok(edits) => Ok(text::apply(text, &edits).unwrap()),
        Err(ToolError::Rejected(reason)) => Err(reason),
        Err(ToolError::Fatal(error)) => panic!("{error}"),
    }
}

#[test]
fn whitespace_is_forgiven_and_the_file_keeps_its_own() {
    let cases = [
        ("a\r\nb\r\nc\r\n", "a\nb\n", "a\nx\ny\n", "a\r\nx\r\ny\r\nc\r\n"),
        ("a\r\nb\r\n", "\nb", "\nc\nd", "a\r\nc\r\nd\r\n"),
        ("a\nb\n", "a\r\nb", "c\r\nd", "c\nd\n"),
        ("a\r\nb\nc\nd\n", "a", "a\nx", "a\r\nx\r\nb\nc\nd\n"),
        ("a\nb", "b\n", "c\n", "a\nc"),
        ("\u{feff}a  \nb\n", "a\nb", "a\nc", "\u{feff}a  \nc\n"),
        (
            "f {\n\tif a {\n\t\tb\n\t}\n}\n",
            "    if a {\n        b\n",
            "    if a {\n        if c {\n            b\n        }\n",
            "f {\n\tif a {\n\t\tif c {\n\t\t\tb\n\t\t}\n\t}\n}\n",
        ),
        ("f {\n\tb\n}\n", "  b", "  if a {\n    b\n  }", "f {\n\tif a {\n\t\tb\n\t}\n}\n"),
        ("f {\n\tb\n}\n", "b", "b\n    c", "f {\n\tb\n\tc\n}\n"),
        ("f:\n    a\n    b\n", "\ta\n\tb", "\tif x:\n\t\ta", "f:\n    if x:\n        a\n"),
        (
            "class A:\n    def f():\n        a\n",
            "def f():\n    a",
            "def f():\n    b\n\ndef g():\n    c",
            "class A:\n    def f():\n        b\n\n    def g():\n        c\n",
        ),
        ("f {\n\ta\n\tb\n}\n", "a\n    b", "x\n    y", "f {\n\tx\n\ty\n}\n"),
        (
            "f:\n    if a:\n        b\n",
            "  if a:\n    b",
            "  if a:\n    if c:\n      b",
            "f:\n    if a:\n        if c:\n            b\n",
        ),
        ("a\n\n\nb\n", "a\n\nb", "a\n\nc", "a\n\nc\n"),
        ("x =  f(1,  2) # é\n", "f(1, 2)", "g()", "x =  g() # é\n"),
        ("a\n\tb\nc\n", "    b\n", "", "a\nc\n"),
        ("a\n", "a", "a\n// ... more of the same", "a\n// ... more of the same\n"),
    ];
    for (text, old, new, expected) in cases {
        assert_eq!(check(text, old, new).as_deref(), Ok(expected), "{text:?} {old:?}");
    }
}

#[test]
fn content_is_never_forgiven() {
    let cases = [
        ("a\nb\na\n", "a", "line 3"),
        ("aaa", "aa", "2 places"),
        ("\ta\n\t\ta\n", "  a", "2 places"),
        ("first\nreal\nlast\n", "first\nmade up\nlast", "2|real"),
        ("let total = 1;\n", "let totals = 1;", "1|let total = 1;"),
        ("a b\n", "ab", "not in the file"),
        ("ab c\n", " b  c", "not in the file"),
        ("a = 10\n", "a  = 1\n", "not in the file"),
        ("alpha\n", "1|alpha", "line numbers"),
        ("if a:\n    b\n    c\n", "if a:\n    b\nc", "nested differently"),
        ("a\n", "", "empty"),
    ];
    for (text, old, expected) in cases {
        let refusal = check(text, old, "x").unwrap_err();
        assert!(refusal.contains(expected), "{old:?}: {refusal}");
    }
}

#[test]
fn a_placeholder_is_told_from_a_comment() {
    for line in [
        "// ... rest unchanged ...",
        "# … existing code …",
        "/* rest of the function */",
        "// other methods remain the same",
        "<!-- existing content... -->",
        "// unchanged",
        "...  # same as before",
    ] {
        assert!(check("a\n", "a", line).unwrap_err().contains("placeholder"), "{line}");
    }
    for line in [
        "...",
        "...rest,",
        "...other",
        "// Keep the rest of the line.",
        "# the existing file is unchanged on error",
        "// wait...",
        "..rest",
    ] {
        assert!(check("a\n", "a", line).is_ok(), "{line}");
    }
}

#[test]
fn an_edit_changes_no_word_but_those_that_it_names() {
    let pieces = ["a", "bc", "é", "🦀", "\n", "\r\n", " ", "  ", "\t", "\r", "\u{a0}"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = |length| -> String {
        (0..random.usize(..length)).map(|_| pieces[random.usize(..pieces.len())]).collect()
    };
    let solid = |text: &str| text.split_whitespace().collect::<String>();
    for _ in 0..30_000 {
        let (text, old, new) = (text(14), text(6), text(6));
        if let Ok(after) = check(&text, &old, &new) {
            let (before, old, new) = (solid(&text), solid(&old), solid(&new));
            let at = |start| {
                Some(before.get(..start)?.to_owned() + &new + before[start..].strip_prefix(&old)?)
            };
            assert!(
                (0..=before.len()).any(|start| at(start) == Some(solid(&after))),
                "{text:?} became {after:?}"
            );
        }
    }
}
