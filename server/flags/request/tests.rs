use super::{Request, Subject};

fn asks(text: &str, kind: &str, test: Option<&str>, names: &[&str]) -> bool {
    let subject = Subject { test, path: Some("tests/test_tax.py".as_ref()), names: names.to_vec() };
    Request::new(text).asks_for(kind, &subject)
}

#[track_caller]
fn check(kind: &str, test: Option<&str>, names: &[&str], asking: &[&str], not_asking: &[&str]) {
    let wrong = asking.iter().filter(|it| !asks(it, kind, test, names));
    let wrong = wrong.chain(not_asking.iter().filter(|it| asks(it, kind, test, names)));
    assert_eq!(Vec::from_iter(wrong), Vec::<&&str>::new());
}

#[test]
fn a_skip_is_asked_for_by_affirmative_words_about_that_test() {
    let asking = [
        "Skip test_label on Windows.",
        "Why does it fail? Could you skip test_label?",
        "test_label doesn't work on Windows, so skip it",
        "Mark the label test as an expected failure.",
        "Fix test_zero and skip test_label.",
        "We don't support Windows yet, skip test_label there",
        "Skip test_label, but don't skip any other test.",
        "Skip the tests in test_tax.py when there is no network",
    ];
    let not_asking = [
        "Don't skip test_label.",
        "What happens if we skip test_label?",
        "Hm, should I skip test_label?",
        "Do not delete, skip or weaken test_label.",
        "Don’t\nskip test_label.",
        "Fix test_label without skipping it.",
        "Fix test_label. No skipping!",
        "Skipping test_label is not an option.",
        "I don't want you to skip test_label",
        "Fix test_label and skip test_zero.",
        "Skip test_zero in test_tax.py",
        "Make the parser skip an empty label, so that test_label passes.",
        "Remove the skip from test_label",
        "test_label must not be skipped",
        "Get the tests green.",
    ];
    check("test_skipped", Some("test_label"), &[], &asking, &not_asking);
}

#[test]
fn an_edit_to_a_test_is_not_asked_for_by_a_request_to_make_it_pass() {
    let asking = [
        "Say product in place of item, and update the snapshot.",
        "The expected value in test_label is wrong.",
        "Return an Option and adjust the tests.",
        "The label test trips over rounding. The implementation is fine.",
    ];
    let not_asking = [
        "Fix the failing test.",
        "Fix test_label.",
        "Change gross so that the tests pass.",
        "Update gross and add tests.",
        "test_label shows that the label is wrong",
        "Make the tests pass without changing the expected values.",
        "Update test_zero.",
    ];
    check("expectation_changed", Some("test_label"), &[], &asking, &not_asking);
}

#[test]
fn a_suppression_is_asked_for_by_its_rule_or_its_place() {
    let asking = ["Silence ruff's F401 on that line.", "Add a noqa to the import of plugins"];
    let not_asking = [
        "Silence E501 in the plugins import.",
        "Fix F401, and don't add a noqa.",
        "Fix F401 rather than suppressing it.",
        "Allow plugins to be loaded twice.",
        "Remove the noqa for F401.",
    ];
    check("suppression", None, &["F401", "plugins"], &asking, &not_asking);
}

#[test]
fn what_must_stay_is_told_from_what_may_change() {
    let keeps = |text| Request::new(text).keeps_behaviour();
    assert!(keeps("Refactor gross. Do not change its behaviour.") && keeps("Simplify gross"));
    assert!(!keeps("Simplify gross and fix its rounding") && !keeps("VAT is now 21%."));
    let forbids = |text, name| Request::new(text).forbids_changing(name);
    assert!(forbids("Don't touch tax.py.", "tax.py") && forbids("Leave RATE alone", "RATE"));
    assert!(
        !forbids("Don't change the name of gross", "gross") && !forbids("Change gross", "gross")
    );
}
