//! Which files of a crate import which. Every path counts: in a `use`, a `pub use`, code or a macro.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use tree_sitter::{Node, Parser};

/// Each file, with the files that it imports.
pub type Graph = BTreeMap<PathBuf, BTreeSet<PathBuf>>;

/// A module's names, from the crate's root down.
type Module = Vec<String>;

pub fn graph(root: &Path) -> Graph {
    let paths = ignore::Walk::new(root).map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "rs"));
    let paths = paths.map(|path| path.strip_prefix(root).unwrap().to_owned());
    let files: BTreeMap<Module, PathBuf> = paths.map(|path| (module_of(&path), path)).collect();
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_rust::LANGUAGE.into()).unwrap();
    let imports = |(module, path): (&Module, &PathBuf)| {
        let text = fs::read_to_string(root.join(path)).unwrap();
        let tree = parser.parse(&text, None).unwrap();
        let mut scanner = Scanner { files: &files, text: &text, found: Vec::new() };
        scanner.scan_module(tree.root_node(), module);
        let file_of = |item: &Module| (0..=item.len()).rev().find_map(|it| files.get(&item[..it]));
        let imported = scanner.found.iter().filter_map(file_of).filter(|it| *it != path);
        (path.clone(), imported.cloned().collect())
    };
    files.iter().map(imports).collect()
}

/// A shortest cycle through each file that is in any, unless an earlier cycle shows that file.
pub fn cycles(graph: &Graph) -> Vec<String> {
    let (mut cycles, mut shown) = (Vec::new(), BTreeSet::new());
    for start in graph.keys() {
        if let Some(cycle) = shortest_cycle(graph, start).filter(|_| !shown.contains(start)) {
            let names: Vec<_> = cycle.iter().map(|it| it.display().to_string()).collect();
            cycles.push(names.join(" -> "));
            shown.extend(cycle);
        }
    }
    cycles
}

fn shortest_cycle<'a>(graph: &'a Graph, start: &'a PathBuf) -> Option<Vec<&'a PathBuf>> {
    let (mut routes, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(route) = routes.pop_front() {
        for next in graph[*route.last()?].iter().filter(|it| seen.insert(*it)) {
            let longer = [&route[..], &[next]].concat();
            if next == start {
                return Some(longer);
            }
            routes.push_back(longer);
        }
    }
    None
}

fn module_of(path: &Path) -> Module {
    let path = path.with_extension("");
    let names = path.iter().map(|it| it.to_str().unwrap().to_owned());
    names.filter(|name| name != "mod" && name != "main").collect()
}

struct Scanner<'a> {
    files: &'a BTreeMap<Module, PathBuf>,
    text: &'a str,
    /// The paths, from the crate's root.
    found: Vec<Module>,
}

impl<'a> Scanner<'a> {
    fn scan_module(&mut self, body: Node, module: &Module) {
        let mut tokens = VecDeque::new();
        self.tokenize(body, module, &mut tokens);
        // A module that is imported by its name can start a path too.
        let mut imported: BTreeMap<&str, Module> = BTreeMap::new();
        while !tokens.is_empty() {
            let is_use = tokens.pop_front_if(|it| *it == "use").is_some();
            for path in take_paths(&mut tokens).into_iter().filter(|it| it.len() > 1) {
                let child = [&module[..], &[path[0].to_owned()]].concat();
                let mut resolved = match path[0] {
                    "crate" => Vec::new(),
                    "self" => module.clone(),
                    "super" => module[..module.len() - 1].to_vec(),
                    _ if self.files.contains_key(&child) => child,
                    name if imported.contains_key(name) => imported[name].clone(),
                    _ => continue,
                };
                for name in &path[1..] {
                    match *name {
                        "self" => {}
                        "super" => _ = resolved.pop(),
                        name => resolved.push(name.to_owned()),
                    }
                }
                if is_use && let Some(name) = path.iter().rfind(|it| **it != "self") {
                    imported.insert(name, resolved.clone());
                }
                self.found.push(resolved);
            }
        }
    }

    /// Leaves out comments and strings, and scans inline modules by themselves.
    fn tokenize(&mut self, node: Node, module: &Module, tokens: &mut VecDeque<&'a str>) {
        let field = |name| node.child_by_field_name(name).filter(|_| node.kind() == "mod_item");
        if let Some((name, body)) = field("name").zip(field("body")) {
            let name = self.text[name.byte_range()].to_owned();
            self.scan_module(body, &[&module[..], &[name]].concat());
        } else if node.child_count() == 0 {
            tokens.push_back(&self.text[node.byte_range()]);
        } else if !node.is_extra() && !node.kind().ends_with("literal") {
            node.children(&mut node.walk()).for_each(|it| self.tokenize(it, module, tokens));
        }
    }
}

/// Takes one path from the front. A group such as `a::{b, c::d}` gives several.
fn take_paths<'a>(tokens: &mut VecDeque<&'a str>) -> Vec<Vec<&'a str>> {
    let Some(first) = tokens.pop_front() else { return Vec::new() };
    let mut tails = Vec::new();
    if tokens.pop_front_if(|it| *it == "::").is_none() {
        tails.push(Vec::new());
    } else if tokens.pop_front_if(|it| *it == "{").is_none() {
        tails = take_paths(tokens);
    } else {
        while tokens.pop_front_if(|it| *it == "}").is_none() {
            tails.extend(take_paths(tokens));
            // Passes over `as NAME`, and then the comma.
            while tokens.pop_front_if(|it| ![",", "}"].contains(it)).is_some() {}
            tokens.pop_front_if(|it| *it == ",");
        }
    }
    tails.into_iter().map(|tail| [vec![first], tail].concat()).collect()
}
