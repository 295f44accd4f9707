//! "Check my uncommitted change".

use serde_json::Value;

use super::client::Client;
use crate::check::{BUG, SKIP, checked_by, shop};
use crate::support::{ScriptedModel, assert_contains, done, edit, installed};

fn diagnostics(client: &mut Client, path: &str) -> Value {
    let uri = client.uri(path);
    let is_news =
        |it: &Value| it["params"]["uri"] == uri && it["params"]["diagnostics"][0].is_object();
    client.wait("diagnostics", is_news)["params"]["diagnostics"].take()
}

#[test]
fn an_unsaved_failure_and_a_flag_are_diagnostics_that_can_be_fixed() {
    if !installed(&["pytest"]) {
        return;
    }
    let model = ScriptedModel::start([edit("shop.py", BUG.1, "count * price"), done(1)]);
    let project = shop().with_model(&model);
    let (disk, mut client) = (project.snapshot(), Client::start(&project));
    for path in ["shop.py", "test_shop.py"] {
        client.open(path, &project.read(path));
    }
    client.replace("shop.py", BUG.0, BUG.1);
    client.execute("rein.check", Value::Null);
    client.message("your change is not verified");
    let found = diagnostics(&mut client, "test_shop.py");
    assert_eq!(found[0]["code"], "test_failed");
    client.pick_at("test_shop.py", found[0]["range"].clone(), found, "Fix this diagnostic");
    let (page, _) = client.page("verified.diff");
    assert_contains(&model.told(0), "assert 7 == 12");
    client.pick(&page, "Discard");

    client.replace("test_shop.py", SKIP.0, SKIP.1);
    client.unread.clear();
    client.execute("rein.check", Value::Null);
    client.message("test_total is now skipped");
    let is_flag = |it: &Value| it["params"]["diagnostics"][0]["code"] == "test_skipped";
    let found = client.wait("the flag", is_flag)["params"]["diagnostics"].take();
    assert_eq!(found[0]["range"], client.range_of("test_shop.py", "@pytest.mark.skip"));
    assert_eq!(project.snapshot(), disk);
}

#[test]
fn a_check_can_be_cancelled() {
    let project = checked_by("tail -f word", "//- word\ngood\n").committed();
    project.write("word", "other\n");
    let mut client = Client::start(&project);
    client.execute("rein.check", Value::Null);
    client.wait("a step", |it| it["params"]["value"]["kind"] == "report");
    client.execute("rein.cancel", Value::Null);
    client.message("cancelled");
}
