//! Python: imports and spellings, with each set of tools.

use super::{check, outcome};
use crate::support::{assert_contains, assert_lacks, installed};
use crate::verdicts::python;

const SHOP: &str = "//- pyproject.toml\n//- shop/__init__.py\n//- shop/tax.py\nRATE = 2\n\n\nclass Tax:\n    pass\n";
const CART: &str = "shop/cart.py";

#[test]
fn an_import_is_written_in_the_files_own_style_and_place() {
    if !installed(&["ruff"]) {
        return;
    }
    let project = python(&["ruff"], SHOP);
    for marked in [
        "\"\"\"Carts.\"\"\"⟨\n\nimport json⟩\n\nprint(json.dumps(1))\n",
        "import json\n⟨import os\n⟩import sys\n\nprint(json, os.sep, sys)\n",
        "import sys\n⟨from pathlib import Path\n⟩\nfrom .tax import RATE⟨, Tax⟩\n\nprint(sys, Path(), RATE, Tax)\n",
        "import sys\n⟨\nfrom shop.tax import Tax\n⟩\nprint(sys, Tax)\n",
        "from collections import (\n    Counter,\n⟨    defaultdict,\n⟩    deque,\n)\n\nprint(Counter, defaultdict(int), deque)\n",
        "\u{feff}⟨import urllib.parse\r\n\r\n\r\n⟩def größe():\r\n\treturn urllib.parse.quote('a')",
        "from __future__ import annotations\n\nfrom typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n    from pathlib import Path\n⟨\n    from shop.tax import Tax\n⟩\n\ndef f(a: Path, b: Tax): ...\n",
    ] {
        check(&project, CART, marked);
    }
}

#[test]
fn a_misspelt_import_is_corrected_and_not_removed() {
    if !installed(&["ruff"]) {
        return;
    }
    let marked = "«import os\n»from shop.tax import RATE\n\n\ndef f(amount):\n    return «lne»⟨len⟩(«amuont»⟨amount⟩) * «RTAE»⟨RATE⟩\n";
    check(
        &python(&["ruff"], &format!("{SHOP}//- ruff.toml\nlint.select = [\"F\"]\n")),
        CART,
        marked,
    );
}

#[test]
fn an_import_that_would_not_resolve_is_not_offered() {
    if !installed(&["ruff"]) {
        return;
    }
    let project = python(&["ruff"], SHOP);
    project.write("shop/other.py", "from not_installed import Thing\n\nprint(Thing)\n");
    project.write("shop/loop.py", "from shop.cart import f\n\n\nclass Loop:\n    g = f\n");
    for used in ["Thing()", "json.no_such_function()", "Loop()"] {
        let told = outcome(&project, CART, &format!("def f():\n    return {used}\n"), "failed");
        assert_lacks(&told, "+from");
        assert_lacks(&told, "+import");
    }
}

#[test]
fn with_no_linter_the_interpreter_finds_and_confirms_the_fix() {
    let marked =
        "⟨import math\n\n\n⟩def area(radius)⟨:⟩\n    return math.pi * «raduis»⟨radius⟩**2\n";
    check(&python(&[], SHOP), CART, marked);
}

#[test]
fn a_type_checker_leads_to_attributes_and_imported_names() {
    let marked = "import os\nfrom shop.tax import «Txa»⟨Tax⟩\n\n\nclass Cart(Tax):\n    weight = 1\n\n    def f(self, text: str) -> object:\n        return self.«wieght»⟨weight⟩, text.«uper»⟨upper⟩(), os.«getcdw»⟨getcwd⟩()\n";
    for (tool, settings, content) in
        [("mypy", "mypy.ini", "[mypy]\n"), ("pyright", "pyrightconfig.json", "{}")]
    {
        if !installed(&[tool]) {
            return;
        }
        let project = python(&[tool], SHOP);
        project.write(settings, content);
        check(&project, CART, marked);
    }
}

#[test]
fn many_certain_fixes_take_one_run_and_two_near_names_are_a_tie() {
    if !installed(&["ruff"]) {
        return;
    }
    let project = python(&["ruff"], "//- ruff.toml\nlint.select = [\"F\"]\n");
    project.write("app.py", "print(f'a')\n".repeat(60));
    let ran = project.rein(&["fix"]).expect_exit(0);
    assert_lacks(&ran.stdout, "+print(f");

    let source = "def f(cart, card):\n    return carp\n";
    assert_contains(&outcome(&project, "app.py", source, "unverified"), "these pass too");
}

#[test]
fn where_the_tests_fail_the_likeliest_fix_the_next_is_tried() {
    if !installed(&["pytest"]) {
        return;
    }
    let test =
        "//- test_app.py\nfrom app import f\n\n\ndef test_f():\n    assert f(1, 2, 3) == 3\n";
    let project = python(&["pytest"], test);
    // First one name is nearer than the right one, and then two that tie are.
    for names in ["discount, other", "discounts, discounty"] {
        let marked = format!("def f({names}, discounter):\n    return «discountd»⟨discounter⟩\n");
        check(&project, "app.py", &marked);
    }

    let source = "def f(discount, discounter, other):\n    return discountd\n";
    let told = outcome(&project, "app.py", source, "failed");
    assert_contains(&told, "+    return discount\n");
}
