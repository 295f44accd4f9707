//! Imports in TypeScript and JavaScript, with no language server.

use super::{check, outcome};
use crate::support::{Project, assert_contains, installed};

const PACKAGE: &str = r#"
//- package.json
{"name": "shop", "dependencies": {"hooks": "1", "left-pad": "1"}}
//- node_modules/hooks/package.json
{"name": "hooks", "version": "1.0.0", "main": "index.js"}
//- node_modules/hooks/index.js
exports.useState = (it) => [it];
//- node_modules/@types/hooks/index.d.ts
export = Hooks;
declare namespace Hooks {
    function useState<T>(first: T): [T];
    function useRef<T>(first: T): T;
}
//- node_modules/left-pad/index.d.ts
export default function pad(text: string): string;
"#;

const SOURCES: &str = r#"
//- tsconfig.json
{"compilerOptions": {"strict": true, "module": "preserve", "verbatimModuleSyntax": true, "types": []}}
//- src/money/tax.ts
export const rate = 2;
export const cap = 9;
export interface Price { cents: number }
//- src/money/index.ts
export default function round(it: number) { return it; }
"#;

fn project(fixture: &str) -> Project {
    Project::new(&format!("{PACKAGE}{}", fixture.trim_start()))
        .with_user_settings("language_servers = false")
}

#[test]
fn typescript_imports_follow_the_files_style() {
    if !installed(&["tsc"]) {
        return;
    }
    let project = project(SOURCES);
    for marked in [
        "⟨import { useState } from 'hooks';\n\n⟩export const [count] = useState(0);\n",
        "import { useRef⟨, useState⟩ } from \"hooks\"\n\nexport const both = [useRef(1), useState(0)]\n",
        "import { useRef } from \"hooks\"\n⟨import { rate } from \"./money/tax\"\n⟩\nexport const it = useRef(rate)\n",
        "import { ⟨cap, ⟩rate } from './money/tax.js';\r\n\r\nexport const it = rate + cap;\r\n",
        "⟨import round from './money/index.js';\n⟩import { rate } from './money/tax.js';\n\nexport const it = round(rate);\n",
        "// Licence.\n\n'use client';\n\n⟨import type { Price } from './money/tax';\n\n⟩/** Free. */\nexport const it: Price = { cents: 0 };\n",
        "\u{feff}⟨import leftPad from 'left-pad';\n\n⟩export const it = leftPad('a');\n",
    ] {
        check(&project, "src/app.ts", marked);
    }
    project.write("src/other.ts", "export const rate = 3;\n");
    assert_contains(
        &outcome(&project, "src/app.ts", "export const it = rate;\n", "unverified"),
        "is a guess",
    );
}

#[test]
fn plain_javascript_imports_only_what_is_exported() {
    if !installed(&["eslint"]) {
        return;
    }
    let project = project(
        "//- eslint.config.mjs\nexport default [{rules: {'no-undef': 'error'}}];\n\
         //- tax.cjs\nconst rate = 2;\nconst hidden = 3;\nmodule.exports = { rate, other: () => 1 };\n\
         //- cap.mjs\nexport const cap = 9;\n",
    );
    check(&project, "a.cjs", "⟨const { rate } = require('./tax');\n\n⟩module.exports = rate;\n");
    check(&project, "b.mjs", "⟨import { cap } from './cap.mjs';\n\n⟩export default cap;\n");
    check(
        &project,
        "c.mjs",
        "⟨import { readFileSync } from 'node:fs';\n⟩import os from 'node:os';\n\nexport default readFileSync(os.devNull);\n",
    );
    outcome(&project, "d.mjs", "export default hidden;\n", "failed");
}
