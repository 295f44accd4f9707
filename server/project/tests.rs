//! The files that describe a project, damaged.

use std::path::Path;

use super::declared::{self, Declared};
use super::{Project, cfg, summary};
use crate::fuzz;
use crate::shadow::View;

const FILES: [(&str, &str); 13] = [
    (
        "Makefile",
        "PY ?= python3\nRUN := $(PY) -m\n.PHONY: test\ntest: lint \\\n  größe\n\t@$(RUN) pytest ${ARGS} && cd web && npm test\nifdef CI\nlint: ; ruff check .\nendif\ndefine X\n$$a\nendef\n",
    ),
    (
        "justfile",
        "set shell := [\"bash\", \"-c\"]\nrun := \"uv run\"\nalias t := check\n[private]\ncheck *args='': (lint \"é\")\n    {{run}} mypy {{ args }}\n@lint x:\n    #!/bin/sh\n    make test\n",
    ),
    (
        "tox.ini",
        "[tox]\nenvlist = py{39,310}-lint\n[testenv]\ncommands =\n    - pytest {posargs:tests} \\\n      -q\n    lint: flake8 {toxinidir}\n    {[base]commands}\n[base]\ncommands = mypy .\n",
    ),
    (
        ".github/workflows/ci.yml",
        "on: [push]\ndefaults: {run: {working-directory: web}}\njobs:\n  test:\n    steps:\n      - uses: astral-sh/ruff-action@v3\n      - run: |\n          FOO=\"é\" npm test -- ${{ matrix.a }} | tee log; (cd .. && just check) 2>&1\n",
    ),
    (".gitlab-ci.yml", ".base: &a\n  script: [make lint]\ntest:\n  <<: *a\n  stage: test\n"),
    (
        ".pre-commit-config.yaml",
        "repos:\n- repo: local\n  hooks:\n  - {id: mypy, entry: \"uv run mypy\", language: system, args: [--strict]}\n",
    ),
    (
        "package.json",
        r#"{"name": "top", "workspaces": ["web"], "packageManager": "pnpm@10", "scripts": {"pretest": "run-s lint", "test": "cross-env A=1 npm run lint && jest 'é b'", "lint": "sh -c \"eslint .\" || npm test"}}"#,
    ),
    (
        "web/package.json",
        r#"{"name": "web", "exports": {".": "./dist/a.js"}, "dependencies": {"top": "workspace:*"}, "scripts": {"test": "vitest"}}"#,
    ),
    ("web/tsconfig.json", "{ // é\n\"references\": [{\"path\": \"../\"}], \"extends\": \"./a\",}"),
    (
        "pyproject.toml",
        "[project]\nname = \"Shop_é\"\ndependencies = [\"web[a]>=1; os_name=='nt'\"]\n[tool.uv.workspace]\nmembers = [\"libs/*\"]\n[tool.poe.tasks]\ntest = \"pytest\"\n",
    ),
    ("go.mod", "module a.b/é // c\ngo 1.22\nrequire (\n\tx.y/z v1.0.0\n)\nreplace x.y/z => ./z\n"),
    ("go.work", "go 1.22\nuse (\n\t.\n\t\"./z\"\n)\n"),
    (
        "src/lib.rs",
        "#![cfg(unix)]\n#[cfg(all(feature = \"é\", not(test)))]\nmod a;\n#[cfg_attr(x, y)]\n#[cfg(any())]\nfn b() {}\n",
    ),
];

/// The commands that a project with these files declares.
fn commands(files: [(&str, &str); FILES.len()]) -> Vec<Declared> {
    let files = files.map(|(path, text)| (path.into(), text.into()));
    let view = View::new(Path::new("/project"), files.into());
    let (project, source) = (Project::new(&view), Path::new("src/lib.rs"));
    project.packages().dependents(&view, &[source.into()]);
    summary::summary(&view, Path::new("web/a.ts"), "import top");
    for gate in cfg::gates(&super::text_of(&view, source)) {
        gate.condition.holds(&gate.condition.features().into_iter().collect());
    }
    let automated = declared::automated(&view, project.automation());
    automated.chain(declared::around(&view, Path::new("web"))).collect()
}

#[test]
fn damage_to_any_of_them_causes_no_panic_and_no_empty_step() {
    let declaring = Vec::from_iter(commands(FILES).into_iter().map(|it| it.file));
    for name in ["Makefile", "justfile", "tox.ini", ".github/workflows/ci.yml", "web/package.json"]
    {
        assert!(declaring.contains(&name.into()), "{name} is not among {declaring:?}");
    }
    for (index, (_, sample)) in FILES.into_iter().enumerate() {
        fuzz::for_mutants(20, &[sample], |bytes, _| {
            let (text, mut files) = (String::from_utf8_lossy(bytes), FILES);
            files[index].1 = &text;
            // Callers take the first word for the program.
            assert!(commands(files).iter().flat_map(|it| &it.steps).all(|it| !it.words.is_empty()));
        });
    }
}

#[test]
fn a_comment_in_json_ends_at_any_line_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        let (path, text) = (Path::new("tsconfig.json"), "{ // é\n\"extends\": \"./a\"}");
        let files = [(path.into(), text.replace('\n', ending).into())];
        let view = View::new(Path::new("/project"), files.into());
        assert_eq!(super::files::read_data(&view, path)["extends"], "./a", "{ending:?}");
    }
}
