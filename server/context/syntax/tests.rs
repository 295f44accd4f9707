use std::fmt::Write;
use std::path::Path;

use expect_test::{Expect, expect};

use super::Language;

#[track_caller]
fn check(path: &str, text: &str, expected: Expect) {
    let language = Language::of(Path::new(path)).unwrap();
    assert_eq!(language.syntax_errors(text), []);
    let describe = |text: &str| {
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
    };
    expected.assert_eq(&describe(text));
    assert_eq!(describe(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), describe(text));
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
    let mut random = fastrand::Rng::with_seed(1);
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
        for _ in 0..500 {
            let start = old.floor_char_boundary(random.usize(..=old.len()));
            let end = old.floor_char_boundary(start + random.usize(..4));
            let new = [&old[..start], pieces[random.usize(..pieces.len())], &old[end..]].concat();
            let is_sound = language.syntax_errors(&new).is_empty();
            assert_eq!(language.are_sound(old, &new), is_sound, "{new:?}");
            assert_eq!(language.are_sound(&new, old), is_sound, "{new:?}");
        }
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let text =
        format!("x = a{}\ny = {}1{}\n", ".b()".repeat(5000), "(".repeat(5000), ")".repeat(5000));
    assert_eq!(Language::named("python").unwrap().outline(&text).symbols.len(), 2);
}

#[test]
fn python() {
    let text = "import a.b\nfrom ..c import d as e, f\nLIMIT = 1\nclass A(B):\n    size: int\n    @property\n    def _x(self, y):\n        self.z = y.w(key=e)\ndef test_a(): pass\n";
    check(
        "a.py",
        text,
        expect![[r#"
        import a.b - as a
        import ..c d as e
        import ..c f as f
        3..=3 Public Variable LIMIT
        4..=8 Public Class A
        5..=5 Public Field A.size
        6..=8 Private Method A._x +property +self +z +y +w +e
        8..=8 Public Field A.z
        9..=9 Public Function test_a test
    "#]],
    );
}

#[test]
fn rust() {
    let text = "use a::{b::{self, C as D}, e::*};\n/// Doc.\n#[derive(Debug)]\npub struct S { f: u8 }\nimpl<T> Tr for S<T> {\n    pub(crate) fn g(&self) { assert!(self.f.h(m::N)); }\n}\nmod tests {\n    #[test]\n    fn t() {}\n}\nenum E { V(u8) }\n";
    check(
        "a.rs",
        text,
        expect![[r#"
        import a b as b
        import a::b C as D
        import a::e - as *
        2..=4 Public Class S
        4..=4 Private Field S.f
        5..=7 Private Impl S
        6..=6 Restricted Method S.g +self +assert +self +f +h +m +N
        8..=11 Private Module tests
        9..=10 Private Function tests.t test
        12..=12 Private Enum E
        12..=12 Private Variant E.V
    "#]],
    );
}

#[test]
fn typescript() {
    let text = "import a, { b as c } from './m';\nexport * from './n';\nexport const f = (x: T): U => c(x);\nexport class K extends L {\n  constructor(private p: P) {}\n}\ninterface I { m(): void }\nconst n = 1;\n";
    check(
        "a.tsx",
        text,
        expect![[r#"
        import ./m default as a
        import ./m b as c
        import ./n - as *
        3..=3 Public Function f +T +U +c +x
        4..=6 Public Class K
        5..=5 Private Method K.constructor +P
        5..=5 Private Field K.p
        7..=7 Private Interface I
        7..=7 Private Method I.m
        8..=8 Private Variable n
    "#]],
    );
}

#[test]
fn javascript() {
    let text =
        "const { a } = require('./m');\nclass K { m() { this.f = new a(); } }\nexport default K;\n";
    check(
        "a.js",
        text,
        expect![[r#"
        import ./m a as a
        import  K as default
        2..=2 Private Class K
        2..=2 Private Method K.m +this +f +a
        2..=2 Private Field K.f
    "#]],
    );
}

#[test]
fn go() {
    let text = "package p\nimport \"x/y\"\n// S is.\ntype S struct { f int }\nfunc (s *S) M() { y.G(s.f) }\ntype I interface { N() }\nvar v = 1\n";
    check(
        "a.go",
        text,
        expect![[r#"
        import x/y - as y
        3..=4 Public Class S
        4..=4 Private Field S.f
        5..=5 Public Method S.M +S +y +G +s +f
        6..=6 Public Interface I
        6..=6 Public Method I.N
        7..=7 Private Variable v
    "#]],
    );
}

#[test]
fn c_and_cpp() {
    let text = "#include \"a.h\"\n#define N 1\ntypedef struct { int f; } s;\nstatic int *g(s *p) { return h(p->f); }\n";
    check(
        "a.c",
        text,
        expect![[r#"
        import a.h - as *
        2..=2 Public Macro N
        3..=3 Public Class s
        3..=3 Public Field s.f
        4..=4 Private Function g +s +h +p +f
    "#]],
    );
    let text =
        "namespace n {\nclass K : public B { int m(); };\nint K::m() { return a::b::c(); }\n}\n";
    check(
        "a.cpp",
        text,
        expect![[r#"
        1..=4 Public Module n
        2..=2 Public Class n.K
        2..=2 Public Method n.K.m
        3..=3 Public Method n.K.m +K +a +b +c
    "#]],
    );
}
