//! JavaScript and TypeScript.

use super::{assert_adds, check, check_with, fix_in_editor};
use crate::support::{Project, assert_contains, done, edit, installed};

const TYPED: &str = r#"
//- tsconfig.json
{ "compilerOptions": { "strict": true, "jsx": "preserve", "lib": ["es5"], "types": [] }, "include": ["src"] }
//- src/shop.ts
export function total(price: number, count: number): number {
  return /* größe 🦀 */ price * cuont;
}
//- src/page.tsx
import { total } from "./shop";

export const sum: number = total(2, 3);
//- scripts/other.ts
export const one: number = 1;
"#;

const TESTED: &str = r#"
//- package.json
{ "scripts": { "test": "node --test" } }
//- shop.js
exports.total = (price, count) => price * count;
//- shop.test.js
const assert = require("node:assert");
const { describe, it } = require("node:test");
const { total } = require("./shop");

describe("total", () => {
  it("multiplies", () => assert.equal(total(2, 3), 6));
  it("is known to be wrong", () => assert.equal(total(1, 1), 7));
  it.skip("rounds");
});
"#;

#[test]
fn tsc_checks_what_the_project_includes() {
    if !installed(&["tsc"]) {
        return;
    }
    let project = Project::new(TYPED);
    let json = check(&project, &["fix", "--apply"], "verified", &["tsc passes", "no tests ran"]);
    assert_adds(&json, "  return /* größe 🦀 */ price * count;");
    let steps = [edit("src/shop.ts", "count: number", "count: number, _tax: number"), done(3)];
    check_with(&project, steps, &["do", "Add a tax"], "failed", &["src/page.tsx:3"]);
    check(
        &project,
        &["fix", "scripts/other.ts"],
        "unverified",
        &["no check reads scripts/other.ts"],
    );
    let shown = ["ts", "2552", "Cannot find name 'cuont'. Did you mean 'count'?"];
    fix_in_editor(&project, "src/shop.ts", "count;", shown).message("Already fixed: tsc");

    project.sh("mv tsconfig.json tsconfig.app.json");
    project.write(
        "tsconfig.json",
        r#"{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }"#,
    );
    check(&project, &["fix", "src/page.tsx"], "clean", &["tsc finds nothing"]);
    project.write(
        "tsconfig.json",
        r#"{ "compilerOptions": { "checkJs": true, "lib": ["es5"] }, "files": ["a.js"] }"#,
    );
    project.write("a.js", "Math.abs('one');\n");
    check(&project, &["fix", "a.js"], "failed", &["not assignable"]);
    project.write("tsconfig.json", r#"{ "compilerOptions": { "emitDeclarationOnly": true } }"#);
    check(&project, &["fix", "src/shop.ts"], "unverified", &["tsconfig.json"]);
    project.sh("rm tsconfig.json");
    project.write("scripts/other.ts", "export const one: string = 1;\n");
    check(&project, &["fix", "scripts/other.ts"], "failed", &["not assignable"]);
}

#[test]
fn node_checks_the_syntax_and_runs_the_test_script() {
    if !installed(&["node", "npm"]) {
        return;
    }
    let project = Project::new(TESTED);
    let task = ["do", "Change the total"];
    let steps = [edit("shop.js", "price * count", "count * price"), done(1)];
    check_with(
        &project,
        steps,
        &task,
        "verified",
        &["1 test passes, 1 failed, 1 skipped", "failed before the edit too"],
    );
    let steps = |times| [edit("shop.js", "*", "+"), done(times)];
    check_with(&project, steps(3), &task, "failed", &["total::multiplies"]);

    let script =
        r#"{ "scripts": { "test": "node -e 'process.exit(require(`./shop`).total(2, 3) - 6)'" } }"#;
    project.write("package.json", script);
    check_with(&project, steps(3), &task, "failed", &["npm test now fails"]);

    project.write("module.js", "import fs from 'node:fs';\nlet x = (;\n");
    check(&project, &["fix", "module.js"], "failed", &["module.js:2: Unexpected token ';'"]);
    project.write("package.json", r#"{ "dependencies": { "react": "19" } }"#);
    check(&project, &["fix", "module.js"], "unverified", &["no check reads module.js"]);
}

#[test]
fn the_projects_own_eslint_and_prettier_are_used() {
    if !installed(&["node", "eslint", "prettier"]) {
        return;
    }
    let project = Project::new(
        r#"
//- eslint.config.mjs
export default [{ ignores: ["old.jsx"] }, { rules: { "prefer-const": "error" } }];
//- .prettierrc
{}
//- old.jsx
let a = 1;
//- shop.js
/* größe 🦀 */ let price = 2;
console.log(price);
"#,
    );
    let json = check(&project, &["fix", "--apply"], "verified", &["eslint"]);
    assert_adds(&json, "/* größe 🦀 */ const price = 2;");
    let steps = [edit("shop.js", "log(price);", "log( price+1 )"), done(1)];
    assert_adds(
        &check_with(&project, steps, &["do", "Add one"], "verified", &[]).0,
        "console.log(price + 1);",
    );
    check(&project, &["fix", "old.jsx"], "unverified", &["no check reads old.jsx"]);

    project
        .write("node_modules/.bin/eslint", "#!/bin/sh\necho 'Error: the local one' >&2; exit 2\n");
    project.sh("chmod +x node_modules/.bin/eslint");
    let json = check(&project, &["fix", "shop.js"], "unverified", &["eslint could not run"]);
    assert_contains(&json.to_string(), "the local one");
}

#[test]
fn jest_is_read_test_by_test() {
    if !installed(&["npm", "jest"]) {
        return;
    }
    let project = Project::new(
        &TESTED
            .replace("node --test", "jest")
            .replace("const { describe, it }", "//")
            .replace("\"rounds\"", "\"rounds\", () => {}"),
    );
    let steps = [edit("shop.js", "price * count", "count * price"), done(1)];
    check_with(
        &project,
        steps,
        &["do", "Swap them"],
        "verified",
        &["1 test passes, 1 failed, 1 skipped"],
    );
    let steps = [edit("shop.js", "*", "+"), done(3)];
    check_with(
        &project,
        steps,
        &["do", "Add them"],
        "failed",
        &["shop.test.js::total::multiplies"],
    );
}
