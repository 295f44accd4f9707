//! Finds every simple command that a script would run, with its quoting undone.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tree_sitter::{Node, Parser};

use super::command::{MAX_COMMAND_BYTES, SimpleCommand, locate};
use super::wrappers::{self, Inner};

const MAX_DEPTH: usize = 120;
const MAX_COMMANDS: usize = 2000;
const MAX_VALUE_BYTES: usize = 4096;

pub struct Script {
    pub commands: Vec<SimpleCommand>,
    /// It has no variable, expansion or redirection to a file, so its words say all that it does.
    pub is_plain: bool,
}

/// `None` if the script, or one inside it, is not valid or is nested too deeply. A redirection to
/// a file is listed as the command `> FILE`.
pub fn parse(root: &Path, script: &str) -> Option<Script> {
    // These are where the grammar and a real shell can disagree.
    let is_plain = !script.contains(['$', '`', '\\', '#', '<', '\r']);
    let mut reader = Reader {
        script: Script { commands: Vec::new(), is_plain },
        variables: HashMap::from([("HOME".into(), "~".into())]),
        folder: root.to_owned(),
    };
    reader.script(script, &Place::default())?;
    Some(reader.script)
}

struct Reader {
    script: Script,
    variables: HashMap<String, String>,
    folder: PathBuf,
}

/// What a node inherits from those around it.
#[derive(Clone, Default)]
struct Place {
    depth: usize,
    piped_from: Vec<String>,
    /// Its input, where that is written out.
    stdin: Option<String>,
    function: Option<String>,
    /// Words after a redirection, which the grammar files under it.
    later_words: Vec<String>,
}

impl Reader {
    fn script(&mut self, source: &str, place: &Place) -> Option<()> {
        // Variables can make a script inside another of any length.
        (source.len() <= MAX_COMMAND_BYTES).then_some(())?;
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
        let source = format!("{source}\n");
        let tree = parser.parse(&source, None).filter(|tree| !tree.root_node().has_error())?;
        self.visit(&source, tree.root_node(), &Place { stdin: None, ..place.clone() })
    }

    fn visit(&mut self, source: &str, node: Node, place: &Place) -> Option<()> {
        let mut place = Place { depth: place.depth + 1, ..place.clone() };
        (place.depth < MAX_DEPTH).then_some(())?;
        let field =
            |name| node.child_by_field_name(name).map(|it| self.text(source, it, place.depth));
        let outer_folder = self.folder.clone();
        match node.kind() {
            "command" => return self.command(source, node, place),
            "pipeline" => return self.pipeline(source, node, place),
            "redirected_statement" => return self.redirected(source, node, place),
            // A long chain nests to the left, and is no deeper for it.
            "list" => {
                return chain(node).into_iter().try_for_each(|it| self.visit(source, it, &place));
            }
            "function_definition" => place.function = field("name"),
            "variable_assignment" => {
                let (name, value) = (field("name")?, field("value").unwrap_or_default());
                if value.len() <= MAX_VALUE_BYTES {
                    self.variables.insert(name, value);
                }
                self.script.is_plain = false;
            }
            "file_redirect" => {
                let is_output = source[node.byte_range()].contains('>');
                let is_file = |it: &String| it != "/dev/null" && it.parse::<u32>().is_err();
                if let Some(file) = field("destination").filter(|it| is_output && is_file(it)) {
                    self.script.is_plain = false;
                    self.script.commands.push(SimpleCommand {
                        words: vec![">".into(), file],
                        ..SimpleCommand::default()
                    });
                }
            }
            "declaration_command" | "for_statement" => self.script.is_plain = false,
            _ => {}
        }
        children(node).into_iter().try_for_each(|child| self.visit(source, child, &place))?;
        if matches!(node.kind(), "subshell" | "command_substitution") {
            self.folder = outer_folder;
        }
        Some(())
    }

    fn pipeline(&mut self, source: &str, node: Node, mut place: Place) -> Option<()> {
        for stage in children(node) {
            let first = self.script.commands.len();
            self.visit(source, stage, &place)?;
            place.piped_from.extend(self.programs_since(first));
            let last = self.script.commands[first..].last();
            if let Some(echo) = last.filter(|it| matches!(it.program(), "echo" | "printf")) {
                let words = echo.arguments().iter().skip_while(|word| word.starts_with('-'));
                place.stdin =
                    Some(words.cloned().collect::<Vec<_>>().join(" ").replace("\\n", "\n"));
            }
        }
        Some(())
    }

    fn redirected(&mut self, source: &str, node: Node, mut place: Place) -> Option<()> {
        let body = node.child_by_field_name("body");
        let redirects: Vec<Node> =
            children(node).into_iter().filter(|it| Some(*it) != body).collect();
        let first = self.script.commands.len();
        for redirect in &redirects {
            place.stdin = self.written_input(source, *redirect).or(place.stdin);
            self.visit(source, *redirect, &Place { later_words: Vec::new(), ..place.clone() })?;
            let mut cursor = redirect.walk();
            let later = redirect.children_by_field_name("destination", &mut cursor).skip(1);
            place.later_words.extend(later.map(|word| self.text(source, word, place.depth)));
        }
        place.piped_from.extend(self.programs_since(first));
        body.map_or(Some(()), |body| self.visit(source, body, &place))
    }

    fn written_input(&self, source: &str, redirect: Node) -> Option<String> {
        let text = match redirect.kind() {
            "herestring_redirect" => children(redirect).pop(),
            _ => children(redirect).into_iter().find(|it| it.kind() == "heredoc_body"),
        };
        text.map(|text| self.text(source, text, 0))
    }

    fn command(&mut self, source: &str, node: Node, mut place: Place) -> Option<()> {
        let (first, mut words) = (self.script.commands.len(), Vec::new());
        for child in children(node) {
            self.visit(source, child, &Place { depth: place.depth, ..Place::default() })?;
            let text = self.text(source, child, place.depth);
            match child.kind() {
                "variable_assignment" | "file_redirect" => {}
                "herestring_redirect" => place.stdin = self.written_input(source, child),
                _ if source[child.byte_range()].starts_with('$') && !text.starts_with('$') => {
                    words.extend(text.split_whitespace().map(str::to_owned));
                }
                _ => words.push(text),
            }
        }
        words.append(&mut place.later_words);
        let substituted = self.programs_since(first);
        self.record(words, &substituted, place)
    }

    /// Lists a command, and then whatever it runs in turn.
    fn record(
        &mut self,
        words: Vec<String>,
        substituted: &[String],
        mut place: Place,
    ) -> Option<()> {
        if words.is_empty() {
            return Some(());
        }
        place.depth += 8;
        (place.depth < MAX_DEPTH && self.script.commands.len() < MAX_COMMANDS).then_some(())?;
        let command = SimpleCommand {
            words,
            folder: self.folder.clone(),
            piped_from: place.piped_from.clone(),
            substituted: substituted.to_vec(),
            function: place.function.clone(),
        };
        if matches!(command.program(), "cd" | "pushd") {
            let target = command.arguments().iter().find(|word| !word.starts_with('-'));
            self.folder = locate(&self.folder, target.map_or("~", String::as_str));
        }
        let inner = wrappers::inner(&command, place.stdin.as_deref());
        self.script.commands.push(command);
        inner.into_iter().try_for_each(|inner| match inner {
            Inner::Words(words) => self.record(words, substituted, place.clone()),
            Inner::Script(script) => self.script(&script, &place),
        })
    }

    fn programs_since(&self, first: usize) -> Vec<String> {
        self.script.commands[first..].iter().map(|it| it.program().to_owned()).collect()
    }

    /// A word as the program gets it.
    fn text(&self, source: &str, node: Node, depth: usize) -> String {
        let written = &source[node.byte_range()];
        let unquoted =
            |text: &str| shlex::split(text).map_or_else(|| text.to_owned(), |it| it.join(" "));
        match node.kind() {
            "word" | "raw_string" => unquoted(&format!("''{written}")),
            "ansi_c_string" => unquoted(&written[1..]),
            "simple_expansion" | "expansion" => {
                let name = written.trim_matches(['$', '{', '}']);
                self.variables.get(name).map_or(written, String::as_str).to_owned()
            }
            "command_name" | "concatenation" if depth < MAX_DEPTH => {
                let mut cursor = node.walk();
                node.children(&mut cursor).map(|part| self.text(source, part, depth + 1)).collect()
            }
            "string" => {
                let (mut text, mut from) = (String::from('"'), node.start_byte() + 1);
                for part in children(node).into_iter().filter(|it| it.kind() != "string_content") {
                    let value = self.text(source, part, depth + 1);
                    text += source.get(from..part.start_byte()).unwrap_or_default();
                    text += &value.replace('\\', "\\\\").replace('"', "\\\"");
                    from = part.end_byte();
                }
                unquoted(&(text + &source[from..node.end_byte()]))
            }
            _ => written.to_owned(),
        }
    }
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn chain(list: Node) -> Vec<Node> {
    let (mut links, mut pending) = (Vec::new(), vec![list]);
    while let Some(node) = pending.pop() {
        match node.kind() {
            "list" => pending.extend(children(node).into_iter().rev()),
            _ => links.push(node),
        }
    }
    links
}
