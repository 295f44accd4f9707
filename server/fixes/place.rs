//! A finding in its text: the code that it points at, and the name that it does not know.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use tree_sitter::{Node, Tree};

use crate::checks::finding::Finding;
use crate::context::syntax::{Language, Outline};
use crate::project::text_of;
use crate::run::Span;
use crate::shadow::View;
use crate::text::{self, Edit, Lines};

/// How the tools say that a name is unknown. `NAME` stands for the name, in any quotes.
const UNKNOWN_NAME_WORDINGS: &[&str] = &[
    r"(?:cannot|could not) find [a-z ,]*NAME",
    r"(?:undeclared|unresolved|undefined|unknown)[a-z ]* NAME",
    r"no (?:[a-z ]+ named|field|attribute|member|exported member) NAME",
    r"(?:have a field named|access attribute|access member|keyword argument) NAME",
    r"NAME (?:is not defined|is not a member|is not a known attribute|is unknown import)",
    r"NAME (?:undeclared|was not declared|does not exist (?:on|in))",
    r"(?:for the shorthand property|Cannot find namespace) NAME",
    r"unknown field (\w+) in struct literal",
    r"undefined: (?:\w+\.)?(\w+)",
    r"\.(\w+) undefined \(type",
    r"cannot find symbol\s+symbol:\s+\w+ (?:<.*>)?(\w+)",
];

/// A path, a message, the line's text and a column.
pub type Key = (PathBuf, String, String, usize);

pub struct Place<'a> {
    pub view: &'a View,
    pub finding: &'a Finding,
    pub path: &'a Path,
    pub text: Arc<str>,
    /// The whole line, where the tool gives no columns.
    pub range: Range<usize>,
    tree: OnceCell<Option<Tree>>,
    outline: OnceCell<Outline>,
}

pub struct UnknownName<'a> {
    pub text: &'a str,
    pub range: Range<usize>,
    /// It follows a `.` or a `::`, or is looked up in something else, so no import can supply it.
    pub is_member: bool,
}

impl<'a> Place<'a> {
    pub fn new(view: &'a View, finding: &'a Finding) -> Self {
        Self::at(view, finding, &finding.diagnostic.span)
    }

    pub fn at(view: &'a View, finding: &'a Finding, span: &'a Span) -> Self {
        let text = if span.path.is_relative() { text_of(view, &span.path) } else { "".into() };
        let lines = Lines::new(&text);
        let mut range = lines.offset(span.start)..lines.offset(span.end);
        if range.is_empty() && span.start.byte_column == 0 {
            range = lines.byte_range(span.start.line, span.start.line);
        }
        if text.get(range.clone()).is_none() {
            range = 0..0;
        }
        let (tree, outline) = (OnceCell::new(), OnceCell::new());
        Self { view, finding, path: &span.path, text, range, tree, outline }
    }

    /// Tells a finding from others, and stays the same while other lines are edited.
    pub fn key(&self) -> Key {
        let line = Lines::new(&self.text).line(self.finding.line()).to_owned();
        let diagnostic = &self.finding.diagnostic;
        (self.path.to_owned(), diagnostic.message.clone(), line, diagnostic.span.start.byte_column)
    }

    pub fn language(&self) -> Option<&'static Language> {
        let is_script = || self.text.lines().next().is_some_and(|it| it.contains("python"));
        Language::of(self.path).or_else(|| Language::named("python").filter(|_| is_script()))
    }

    pub fn is_in(&self, language: &str) -> bool {
        self.language().is_some_and(|it| it.name == language)
    }

    pub fn is_in_script(&self) -> bool {
        ["javascript", "typescript", "tsx"].iter().any(|it| self.is_in(it))
    }

    /// Whether its line starts a Python import.
    pub fn is_import(&self) -> bool {
        let line = Lines::new(&self.text).line(self.finding.line()).trim_start();
        line.starts_with("from ") || line.starts_with("import ")
    }

    pub fn root(&self) -> Option<Node<'_>> {
        self.tree.get_or_init(|| self.language()?.parse(&self.text)).as_ref().map(Tree::root_node)
    }

    pub fn node(&self, range: &Range<usize>) -> Option<Node<'_>> {
        self.root()?.named_descendant_for_byte_range(range.start, range.end)
    }

    pub fn outline(&self) -> &Outline {
        let outline = || self.language().map(|it| it.outline(&self.text)).unwrap_or_default();
        self.outline.get_or_init(outline)
    }

    pub fn text_of(&self, node: Node) -> &str {
        &self.text[node.byte_range()]
    }

    /// With the file's own line endings.
    pub fn edit(&self, byte_range: Range<usize>, new_text: &str) -> (PathBuf, Edit) {
        let new_text = text::with_line_ending(new_text, text::line_ending(&self.text));
        (self.path.to_owned(), Edit { byte_range, new_text })
    }

    pub fn insertion(&self, offset: usize, new_text: &str) -> (PathBuf, Edit) {
        self.edit(offset..offset, new_text)
    }

    /// Where `word` stands by itself in the text.
    pub fn occurrences(&self, word: &str) -> Vec<Range<usize>> {
        text::occurrences(&self.text, word)
    }

    pub fn unknown_name(&self) -> Option<UnknownName<'_>> {
        static WORDINGS: LazyLock<Regex> = LazyLock::new(|| {
            let name = r#"[`"'‘](?:\w+::)*(\w+)[`"'’]"#;
            let pattern = format!("(?i){}", UNKNOWN_NAME_WORDINGS.join("|").replace("NAME", name));
            Regex::new(&pattern).expect("the pattern is valid")
        });
        let message = &self.finding.diagnostic.message;
        let name = WORDINGS.captures(message)?.iter().skip(1).flatten().next()?.as_str();
        let follows_dot = |range: &Range<usize>| {
            let before = &self.text[..range.start];
            before.ends_with("::") || (before.ends_with('.') && !before.ends_with(".."))
        };
        // Advice that follows the fact may speak of members or imports in any case.
        let message = message.split(". Did you mean").next()?.split(". Do you need").next()?;
        let is_of_member = ["attribute \"", "field", "member", "argument", "import", " named "];
        let is_of_member = is_of_member.iter().any(|it| message.contains(it));
        // Some tools point only at the start of the name, or of the statement that it is in.
        let mut found = self.occurrences(name);
        found.retain(|it| it.start >= self.range.start);
        let is_inside = |it: &&Range<usize>| it.end <= self.range.end;
        let likeliest = found.iter().filter(is_inside).find(|it| follows_dot(it) == is_of_member);
        let range = likeliest.or(found.first())?.clone();
        let is_member = is_of_member || follows_dot(&range);
        Some(UnknownName { text: &self.text[range.clone()], range, is_member })
    }
}

pub fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(node), Node::parent)
}

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|it| !it.kind().contains("comment")).collect()
}

pub fn is_about_unused_import(finding: &Finding) -> bool {
    // Go's errors have no codes.
    let message = &finding.diagnostic.message;
    ["unused_imports", "F401"].contains(&finding.code())
        || (message.contains("\" imported ") && message.ends_with("and not used"))
}

pub fn is_about_unused(finding: &Finding) -> bool {
    is_about_unused_import(finding) || ["unused_variables", "F841"].contains(&finding.code())
}

/// Whether two findings say the same of one file, wherever in it they are.
pub fn is_alike(left: &Finding, right: &Finding) -> bool {
    left.path() == right.path() && left.diagnostic.message == right.diagnostic.message
}
