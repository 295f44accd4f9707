//! Uses that the user's uncommitted rename has left behind.

use super::{check, outcome};
use crate::support::{Project, assert_contains, installed};

#[test]
fn a_rust_caller_follows_a_renamed_function_field_and_type() {
    let tax = "pub struct Bill {\n    pub net: u32,\n}\n\npub fn rate(bill: &Bill) -> u32 {\n    let cents = bill.net;\n    let share = cents / 10;\n    share.min(500)\n}\n";
    let project =
        Project::rust(&format!("//- src/tax.rs\n{tax}//- src/lib.rs\npub mod tax;\n")).committed();
    let renamed = tax.replace("Bill", "Invoice").replace("net", "amount");
    project.write(
        "src/tax.rs",
        renamed
            .replace("fn rate(bill: &Invoice) -> u32", "const fn levy(bill: &Invoice) -> u32")
            .replace(".min(500)", ""),
    );
    let json = check(
        &project,
        "src/lib.rs",
        "pub mod tax;\nuse tax::«Bill»⟨Invoice⟩;\n\n// A Bill.\npub fn due(bill: &«Bill»⟨Invoice⟩) -> u32 {\n    bill.«net»⟨amount⟩ + tax::«rate»⟨levy⟩(bill)\n}\n",
    );
    assert_contains(&json["notes"].to_string(), "follow the rename of `net` to `amount`");
}

#[test]
fn a_function_that_was_deleted_is_not_taken_for_another() {
    if !installed(&["mypy"]) {
        return;
    }
    let project = Project::new("//- mypy.ini\n[mypy]\n//- tax.py\ndef rate() -> int:\n    return 2\n\n\ndef cap() -> int:\n    return 9\n").committed();
    let caller = "import tax\n\nDUE = tax.«rate»⟨levy⟩()\n";
    project.replace("tax.py", "rate", "levy");
    check(&project, "cart.py", caller);

    project.write("tax.py", "def cap() -> int:\n    return 9\n");
    outcome(&project, "cart.py", "import tax\n\nDUE = tax.rate()\n", "failed");
}
