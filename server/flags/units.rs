//! The tests of one file, each with what it claims.

use super::claims::{Claims, Reader};
use super::source::{Bytes, Capture, Source, Token};

/// A test, a helper of tests, or the top level of a file that holds tests.
pub struct Unit<'a> {
    pub source: &'a Source<'a>,
    pub name: &'a str,
    pub groups: Vec<&'a str>,
    pub reach: Bytes,
    pub body: &'a [Token<'a>],
    pub is_test: bool,
    /// Whether its name, its class's and its file's make the runner pick it up.
    pub is_collected: bool,
    pub is_broken: bool,
    pub claims: Claims<'a>,
}

impl Unit<'_> {
    pub fn is_in_place(&self, other: &Unit) -> bool {
        (self.name, self.source.path, &self.groups)
            == (other.name, other.source.path, &other.groups)
    }

    pub fn title(&self) -> String {
        match (self.name, self.is_test) {
            ("", _) => "the file".to_owned(),
            (name, true) => format!("the test `{name}`"),
            (name, false) => format!("the test helper `{name}`"),
        }
    }
}

pub fn units<'a>(source: &'a Source<'a>, is_script: bool, rejected: &[Bytes]) -> Vec<Unit<'a>> {
    let is_marked = |it: &Capture| {
        source.within("test.mark", it.reach).any(|mark| mark.bytes.end <= it.bytes.start)
    };
    let is_nested = |it: &Capture| {
        source.around("function", it.bytes).any(|outer| outer.bytes.len() > it.bytes.len())
    };
    let functions = source.all("function").iter().filter(|it| !is_nested(it));
    let mut found: Vec<(&Capture, bool)> = functions.map(|it| (it, is_marked(it))).collect();
    for test in source.all("test").iter().filter(|it| source.is_test_file() && !is_nested(it)) {
        found.retain(|it| it.0.bytes != test.bytes && !test.bytes.covers(it.0.bytes));
        found.push((test, true));
    }
    found.retain(|it| it.1 || is_script || source.is_test_code(it.0.bytes));
    if found.is_empty() && !is_script && !source.is_test_file() {
        return Vec::new();
    }
    let reader = Reader::new(source, is_script);
    let is_collected =
        source.rules.collected_files.as_ref().is_none_or(|it| it.matches(source.path));
    let goes_by_class = source.all("test.mark").is_empty();
    let unit = |&(capture, is_test): &(&Capture, bool)| {
        let groups: Vec<_> = source.around("group", capture.bytes).collect();
        let is_test_group =
            |group: &&Capture| source.all("test.group").iter().any(|it| it.bytes == group.bytes);
        let mut claims = reader.read(capture.reach, &[], !is_test);
        claims.steps.retain(|_| is_test || !is_script);
        Unit {
            source,
            name: source.name(capture),
            is_collected: is_collected && (!goes_by_class || groups.iter().all(is_test_group)),
            groups: groups.iter().map(|it| source.name(it)).collect(),
            reach: capture.reach,
            body: source.tokens(capture.part("body").unwrap_or(capture.bytes)),
            is_test,
            is_broken: source.has_syntax_errors
                || source.within("stub", capture.reach).next().is_some()
                || rejected.iter().any(|it| it.overlaps(capture.reach)),
            claims,
        }
    };
    let mut units: Vec<_> = found.iter().map(unit).collect();
    if is_script || source.is_test_file() {
        let inner: Vec<_> = units.iter().map(|it| it.reach).collect();
        let is_outside = |it: &Bytes| !inner.iter().any(|inner| inner.overlaps(*it));
        units.push(Unit {
            source,
            name: "",
            groups: Vec::new(),
            reach: source.whole(),
            body: &[],
            is_test: false,
            is_collected,
            is_broken: source.has_syntax_errors || rejected.iter().any(is_outside),
            claims: reader.read(source.whole(), &inner, false),
        });
    }
    units
}
