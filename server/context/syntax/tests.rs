use std::fmt::Write;
use std::path::Path;

use expect_test::expect_file;
use proptest::sample::select;

use super::language::Language;
use crate::fuzz;

/// Each case is `//- PATH`, a text, `---`, and that text's outline.
#[test]
fn outlines() {
    let (expected, mut actual) = (expect_file!["../../../tests/data/outlines.txt"], String::new());
    for case in include_str!("../../../tests/data/outlines.txt").split("//- ").skip(1) {
        let (path, text) = case.split_once("---\n").unwrap().0.split_once('\n').unwrap();
        let language = Language::of(Path::new(path)).unwrap();
        assert_eq!(language.syntax_errors(text), []);
        let (outline, with_crlf) = (describe(language, text), text.replace('\n', "\r\n"));
        assert_eq!(describe(language, &format!("\u{feff}{with_crlf}")), outline);
        actual += &format!("//- {path}\n{text}---\n{outline}");
    }
    expected.assert_eq(&actual);
}

fn describe(language: &Language, text: &str) -> String {
    let (outline, mut out) = (language.outline(text), String::new());
    for it in &outline.imports {
        let (item, name) = (it.item.as_deref().unwrap_or("-"), it.local_name().unwrap_or("*"));
        writeln!(out, "import {} {item} as {name}", it.module).unwrap();
    }
    for it in &outline.symbols {
        let (name, lines) = (outline.qualified_name(it), it.first_line..=it.last_line);
        let test = if it.is_test { " test" } else { "" };
        write!(out, "{lines:?} {:?} {:?} {name}{test}", it.visibility, it.kind).unwrap();
        if it.kind.is_callable() {
            outline.names_used(it.range.clone()).for_each(|name| out += &format!(" +{name}"));
        }
        out.push('\n');
    }
    out
}

#[test]
fn every_query_compiles() {
    for language in Language::all() {
        assert!(language.compile_all_queries() >= 2, "{}", language.name);
    }
}

#[test]
fn syntax_errors_have_places() {
    let errors = Language::named("rust").unwrap().syntax_errors("fn a() {\n    let b = 1\n}\n");
    assert_eq!((errors[0].start.line, errors[0].message.as_str()), (2, "missing `;`"));
}

#[test]
fn a_parse_that_reuses_the_old_tree_finds_an_error_where_a_fresh_one_does() {
    let pieces = ["", "é", "(", "}", "\"", "\n", "\r\n", "    ", "x", ";", ":", "#"];
    for (name, old) in [
        (
            "rust",
            "impl A {\r\n    fn größe(&self) -> &str {\r\n        let b = 1;\r\n        \"🦀\"\r\n    }\r\n}",
        ),
        (
            "python",
            "class A:\n    def größe(self):\n        if b:\n            c = '🦀'\n        return c\n",
        ),
    ] {
        let language = Language::named(name).unwrap();
        let edits = (0..=old.len(), 0..4_usize, select(pieces.to_vec()));
        fuzz::for_all(500, edits, |(start, length, piece)| {
            let [start, end] = [start, start + length].map(|it| old.floor_char_boundary(it));
            let new = [&old[..start], piece, &old[end..]].concat();
            let is_sound = language.syntax_errors(&new).is_empty();
            assert_eq!(language.are_sound(old, &new), is_sound);
            assert_eq!(language.are_sound(&new, old), is_sound);
        });
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let text =
        format!("x = a{}\ny = {}1{}\n", ".b()".repeat(5000), "(".repeat(5000), ")".repeat(5000));
    assert_eq!(Language::named("python").unwrap().outline(&text).symbols.len(), 2);
}
