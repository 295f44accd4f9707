//! The texts that show what a change does when they are run in its place: one with probes on its
//! lines, and others with a part of it taken away.
//!
//! Invariant: nothing here runs a command, and no such text is ever offered or verified.

mod language;
mod probes;
mod trace;
mod variants;

use serde::{Deserialize, Serialize};

pub use probes::{Probe, Tracer, Watched};
pub use trace::{Call, Outcome, Trace};
pub use variants::{Alteration, Variant};

use crate::flags::Request;
use crate::flags::change::Change;
use crate::run::{Diagnostic, FileChange};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Experiments {
    /// A probe's number is its index. So is a function's.
    pub probes: Vec<Probe>,
    pub functions: Vec<Watched>,
    /// The most telling first.
    pub variants: Vec<Variant>,
    #[serde(skip)]
    pub tracer: Tracer,
}

impl Experiments {
    /// `request` is that of an instruction; a fix has none. Calls are varied only if `varies_calls`.
    pub fn plan(
        files: &[FileChange],
        targets: &[Diagnostic],
        request: Option<&Request>,
        varies_calls: bool,
    ) -> Self {
        let change = Change::new(files, targets, request.is_some());
        let (probes, functions, tracer) = probes::place(&change, varies_calls);
        Self { probes, functions, variants: variants::find(&change, request), tracer }
    }
}

#[test]
fn the_experiments_on_a_damaged_source_stay_within_it() {
    const SOURCES: [(&str, &str); 6] = [
        (
            "a.py",
            "def f(a, größe=1):\n    try:\n        if a > 1: return 'é'\n    except KeyError as e:\n        raise\n    return [x for x in a]\n",
        ),
        (
            "a.rs",
            "fn f(a: u8) -> Option<u8> {\n    let b = match a { 0 => g(\"é\")?, _ => { 1 } };\n    if b < 2 && a == 1 { return None; }\n    Some(b)\n}\n",
        ),
        (
            "a.ts",
            "export const f = (a: number) => {\n  try { if (a >= 1) g(`é${a}`); else return } catch (e) { throw e }\n}\n",
        ),
        (
            "a.go",
            "package a\n\nimport \"os\"\n\nfunc F(a int) error {\n\tif a != 1 {\n\t\treturn os.Remove(\"é\")\n\t}\n\treturn nil\n}\n",
        ),
        (
            "A.java",
            "class A {\n  A() { super(); }\n  int f(int a) {\n    switch (a) { case 1: return 2; }\n    return \"é\".length();\n  }\n}\n",
        ),
        (
            "a.c",
            "#include <a.h>\nint f(int a) {\n  for (;;) if (a <= 1) break;\n  return g(\"é\");\n}\n",
        ),
    ];
    for (path, source) in SOURCES {
        crate::fuzz::for_mutants(60, &[source], |bytes, random| {
            let damaged = String::from_utf8_lossy(bytes);
            let mut sides = [source, &*damaged];
            random.shuffle(&mut sides);
            let buffers = [(path.into(), sides[0].into())].into();
            let mut view = crate::shadow::View::new("/project".as_ref(), buffers);
            // A text that cannot be edited is refused here.
            _ = view.set(path.as_ref(), Some(sides[1].into()));
            let planned = Experiments::plan(&view.proposal().changes, &[], None, true);
            let lines = 1..=sides[1].split('\n').count();
            assert!(planned.probes.iter().flat_map(|it| &it.lines).all(|it| lines.contains(it)));
            _ = planned.tracer.install(&view, "/trace".as_ref());
        });
    }
}
