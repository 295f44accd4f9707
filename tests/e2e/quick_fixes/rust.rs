//! Rust: the compiler's suggestions, imports, spellings and repairs.

use super::{check, outcome};
use crate::support::{Project, ScriptedModel, assert_contains, assert_lacks, done, say};

const LIB: &str = "src/lib.rs";

#[test]
fn an_import_is_written_in_the_files_own_style_and_place() {
    let project = Project::rust("//- src/shapes.rs\npub struct Circle;\npub struct Square;\n");
    for marked in [
        "use std::collections::{BTreeMap, ⟨HashMap, ⟩VecDeque};\npub struct A(pub BTreeMap<u8, u8>, pub HashMap<u8, u8>, pub VecDeque<u8>);\n",
        "use std::{\n    fmt::Debug,\n⟨    path::Path,\n⟩    rc::Rc,\n};\npub fn f(_: &Path, _: Rc<dyn Debug>) {}\n",
        "pub mod shapes;\n\n⟨use std::rc::Rc;\n\n⟩use crate::shapes::⟨{⟩Circle⟨, Square}⟩;\npub fn f(_: Circle, _: Rc<Square>) {}\n",
        "\u{feff}//! Größe.\r\npub mod inner {\r\n\t⟨use std::rc::Rc;\r\n\r\n\t⟩/// Shares.\r\n\tpub fn f(_: Rc<u8>) {}\r\n}",
        "use core::cell::Cell;\n⟨use core::time::Duration;\n⟩pub fn f(_: Cell<Duration>) {}\n",
        "use std::io::⟨{⟩Read⟨, Write}⟩;\npub fn f(_: impl Read, mut to: std::fs::File) -> bool { to.flush().is_ok() }\n",
    ] {
        check(&project, LIB, marked);
    }
}

#[test]
fn slips_of_every_kind_become_one_proposal() {
    let marked = r#"use std::num::ParseIntError;
pub struct Basket { pub weight: u32 }
impl Basket { fn doubled(&self) -> u32 { self.«wieght»⟨weight⟩ * 2 } }
fn grow(items: &mut Vec<u32>) { items.push(1) }
pub fn total(text: &str, basket: &Basket) -> Result<u32, ParseIntError> {
    let number = text.parse::<u32>()⟨?⟩;
    let ⟨mut ⟩items = vec![2]⟨;⟩
    grow(⟨&mut ⟩items);
    let «cuont»⟨count⟩ = basket.«doubeld»⟨doubled⟩();
    let sum = count + count;
    Ok(sum.pow(number.min(2)) + items[0])
}
"#;
    check(&Project::rust(""), LIB, marked);
}

#[test]
fn an_import_of_a_module_that_is_gone_gives_way_to_what_it_supplied() {
    let marked = "«#[allow(unused_imports)]\nuse crate::prelude::*;»⟨use std::rc::Rc;⟩\n\npub fn f(_: Rc<u8>) {}\n";
    check(&Project::rust(""), LIB, marked);
}

#[test]
fn a_dropped_result_is_passed_on_and_not_silenced() {
    let marked =
        "pub fn f() -> std::io::Result<()> {\n    std::fs::remove_file(\"a\")⟨?⟩;\n    Ok(())\n}\n";
    check(&Project::rust(""), LIB, marked);
}

#[test]
fn a_borrow_that_the_compiler_does_not_suggest_is_found() {
    let marked =
        "fn grow(_: &mut Vec<u8>) {}\npub fn f<'a>(all: &'a ⟨mut ⟩Vec<u8>) { grow(all) }\n";
    check(&Project::rust(""), LIB, marked);
}

#[test]
fn a_declaration_is_repaired_where_the_slip_is_in_it() {
    let project = Project::rust("");
    for marked in [
        "pub struct N(pub u8);\nimpl N { pub fn bump(⟨&mut ⟩self) { self.0 += 1 } }\n",
        "use std::fmt;\npub struct N;\nimpl fmt::Display for N { fn fmt(&self, f: ⟨&mut ⟩fmt::Formatter) -> fmt::Result { f.pad(\"\") } }\n",
        "mod tax { ⟨pub(crate) ⟩fn rate() {} }\npub fn f() { tax::rate() }\n",
        "pub fn f(it: bool) -> Result<(), u8> {\n    if it { g(); } else { g(); }⟨\n    Ok(())⟩\n}\nfn g() {}\n",
    ] {
        check(&project, LIB, marked);
    }
}

const TWO_LIMITS: &str = "//- src/lib.rs\npub mod high;\npub mod low;\npub mod user;\n//- src/high.rs\npub const LIMIT: u8 = 9;\n//- src/low.rs\npub const LIMIT: u8 = 1;\n";
const USER: &str = "pub fn limit() -> u8 {\n    LIMIT\n}\n";

#[test]
fn a_tie_is_unverified_until_the_tests_or_the_projects_imports_decide_it() {
    let project = Project::rust(TWO_LIMITS);
    let told = outcome(&project, "src/user.rs", USER, "unverified");
    assert_contains(&told, "these pass too: import `crate::low::LIMIT`");

    let model = ScriptedModel::start([say("No."), done(2)]);
    project.rein(&["fix", "--model", "openai-compatible/scripted", "--base-url", &model.url]);
    assert_contains(&model.told(0), "crate::low::LIMIT");

    let tested = format!(
        "⟨use crate::low::LIMIT;\n\n⟩{USER}#[test]\nfn low() {{ assert_eq!(limit(), 1) }}\n"
    );
    check(&project, "src/user.rs", &tested);

    project.write(LIB, project.read(LIB) + "use crate::low::LIMIT;\npub const TOP: u8 = LIMIT;\n");
    let json = check(&project, "src/user.rs", &format!("⟨use crate::low::LIMIT;\n\n⟩{USER}"));
    assert_contains(&json["notes"].to_string(), "chosen over import `crate::high::LIMIT`");
}

#[test]
fn a_partial_result_says_what_was_fixed_and_is_offered() {
    let source = "pub fn f(_: Rc<u8>) {}\npub fn g() -> u8 { nowhere_to_be_found() }\n";
    let told = outcome(&Project::rust(""), LIB, source, "failed");
    for wanted in ["fixed 1 of 2", "Not fixed: src/lib.rs:4", "+use std::rc::Rc;"] {
        assert_contains(&told, wanted);
    }
}

#[test]
fn what_only_silences_is_never_offered_and_a_far_name_is_a_guess() {
    let project = Project::rust("");
    let unmatched = "pub fn f(it: Option<u8>) -> u8 { match it { Some(it) => it } }\n";
    assert_lacks(&outcome(&project, LIB, unmatched, "failed"), "todo!");
    let far = "pub fn f(price1: u8) -> u8 { price2 }\n";
    assert_contains(&outcome(&project, LIB, far, "unverified"), "guess");
}
