//! The repairs that Go's, Java's and TypeScript's compilers do not suggest.

use super::check;
use crate::support::{Project, installed};

#[test]
fn go_gets_its_marks_back() {
    if !installed(&["go"]) {
        return;
    }
    let project = Project::new("//- go.mod\nmodule shop\n\ngo 1.21\n");
    for body in [
        "n «=»⟨:=⟩ 1\n\treturn &n",
        "n := 1\n\tn «:=»⟨=⟩ n + 1\n\treturn &n",
        "n := 1\n\treturn ⟨&⟩n",
        "all := []int{\n\t\t1⟨,⟩ // one\n\t}\n\treturn &all[0]",
    ] {
        check(&project, "shop.go", &format!("package shop\n\nfunc One() *int {{\n\t{body}\n}}\n"));
    }
}

#[test]
fn a_java_constructor_gets_its_classs_name() {
    if !installed(&["javac"]) {
        return;
    }
    let project = Project::new("//- .git/HEAD\n").with_user_settings("language_servers = false");
    check(
        &project,
        "Basket.java",
        "public class Basket {\n  public «Baskket»⟨Basket⟩() {\n  }\n}\n",
    );
}

#[test]
fn typescript_gets_this_new_and_export() {
    if !installed(&["tsc"]) {
        return;
    }
    let project = Project::new(
        "//- tsconfig.json\n{}\n//- tax.ts\nconst rate = 2;\nexport const cap = rate;\n",
    )
    .with_user_settings("language_servers = false");
    check(
        &project,
        "a.ts",
        "export class Till {\n  sum = 0;\n  get() { return ⟨this.⟩sum; }\n}\nexport const it = ⟨new ⟩Till();\n",
    );
    check(
        &project,
        "a.ts",
        "export function twice(this: { sum: number }) {\n  return this.sum + ⟨this.⟩sum;\n}\n",
    );
    check(&project, "a.ts", "import { rate } from './tax';\nexport const it = rate;\n");
    assert_eq!(project.read("tax.ts"), "export const rate = 2;\nexport const cap = rate;\n");
}
