//! C and C++, with the system's compiler.

use serde_json::json;

use super::{assert_adds, check, check_with, write};
use crate::support::{Project, done, edit, installed};

const SHOP: &str = r#"
//- Makefile
check: test_shop
	./test_shop
test_shop: src/shop.c test_shop.c
	cc -Iinclude -o $@ $^
//- include/shop.h
#ifndef SHOP_H
#define SHOP_H
#define DOZEN 12
int total(int price);
#endif
//- src/shop.c
#include "shop.h"

int total(int price) {
#ifdef ON_SALE
    price -= 1;
#endif
    return price * DOZEN;
}
//- test_shop.c
#include <shop.h>

int main(void) { return total(2) != 24; }
"#;

#[test]
fn the_compilers_fix_its_repair_files_as_people_save_them() {
    if !installed(&["cc", "c++"]) {
        return;
    }
    let project = Project::named("größe 1", "");
    project.write("a b.c", "\u{feff}int f(int price) {\r\n\t/* é */ return pric;\r\n}");
    project.write(
        "lone.hpp",
        "struct Box { int width; };\ninline int f(Box box) { return box.widht; }\n",
    );
    check(&project, &["fix", "--apply"], "verified", &["cc and c++ pass", "no tests ran"]);
    assert_eq!(project.read("a b.c"), "\u{feff}int f(int price) {\r\n\t/* é */ return price;\r\n}");
    check(&project, &["fix", "lone.hpp"], "clean", &["c++ finds nothing"]);
}

#[test]
fn a_header_is_checked_through_its_includers_and_the_makefiles_tests() {
    if !installed(&["cc", "make"]) {
        return;
    }
    let project = Project::new(SHOP);
    // The makefile does not know of the header, so this program would pass for up to date.
    project.sh("make check");
    let before = project.snapshot();
    let task = ["do", "Change the shop"];
    let header = |old, new, times| [edit("include/shop.h", old, new), done(times)];
    check_with(&project, header("int price", "void", 3), &task, "failed", &["new problem"]);
    check_with(&project, header("12", "13", 3), &task, "failed", &["make check now fails"]);
    check_with(
        &project,
        header("12", "(6 + 6)", 1),
        &task,
        "verified",
        &["cc passes", "make check passes"],
    );
    let steps = [edit("src/shop.c", "-= 1", "-= nonsense"), done(1)];
    check_with(
        &project,
        steps,
        &task,
        "unverified",
        &["src/shop.c:5, which is disabled in this build"],
    );
    check(&project, &["fix", "src/shop.c:5"], "unverified", &["no check reads"]);
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_compilation_database_gives_the_flags() {
    if !installed(&["c++"]) {
        return;
    }
    let project = Project::new(
        "//- src/a.cpp\nint limit() { return LIMIT }\n//- src/win.cpp\n#include <windows.h>\n//- build/CMakeCache.txt\n",
    );
    let command = "c++ -DLIMIT=3 -MD -MF deps/a.d -o objects/a.o -c ../src/a.cpp";
    let entry = json!([{"directory": project.root.join("build"), "file": "../src/a.cpp", "command": command}]);
    project.write("build/compile_commands.json", entry.to_string());
    let steps = [edit("src/a.cpp", "LIMIT }", "LIMIT; }"), done(1)];
    let (json, _) = check_with(&project, steps, &["fix", "--apply"], "verified", &["c++ passes"]);
    assert_adds(&json, "int limit() { return LIMIT");
    let steps = [write("src/b.cpp", "int twice() { return 2 * LIMIT; }\n"), done(1)];
    check_with(&project, steps, &["do", "Add twice"], "verified", &["c++ passes"]);

    project.write("build/compile_commands.json", "[{");
    check(
        &project,
        &["fix", "src/a.cpp"],
        "unverified",
        &["build/compile_commands.json", "generate it again"],
    );
}

#[test]
fn an_error_in_a_macro_or_a_template_counts_where_that_is_used() {
    if !installed(&["cc", "c++"]) {
        return;
    }
    let project = Project::new(
        r#"
//- box.h
struct box { int width; };
#define TWICE(x) (2 * (x))
#define WIDTH(x) ((x).width)
//- misspelt.c
#include "box.h"
int f(struct box box) { return TWICE(box.widht); }
//- misused.c
#include "box.h"
int g(int number) { return WIDTH(number); }
//- template.cpp
#include <utility>
std::pair<void, int> pair;
"#,
    );
    assert_adds(
        &check(&project, &["fix", "misspelt.c"], "verified", &[]),
        "int f(struct box box) { return TWICE(box.width)",
    );
    check(&project, &["fix", "misused.c"], "failed", &["misused.c:2"]);
    check(&project, &["fix", "template.cpp"], "failed", &["remain"]);
}
