//! What a model is shown in a run.

use serde_json::json;

use crate::lsp::client::Client;
use crate::support::{
    Project, ScriptedModel, assert_contains, assert_lacks, call, edit, installed, say,
};

#[test]
fn a_traceback_brings_its_frames() {
    if !installed(&["python3"]) {
        return;
    }
    let model = ScriptedModel::start([say("I give up.")]);
    let project = Project::new(
        "//- my app/main.py\nfrom deep import inner\ndef outer():\n    before = 'in outer'\n    inner()\nouter()\n\
         //- my app/deep.py\ndef inner():\n    before = 'in inner'\n    raise ValueError\n",
    );
    let check = "python3 -B 'my app/main.py'";
    project.with_model(&model).rein(&["fix", "--check", check, "--max-steps", "1"]);
    assert_contains(&model.told(0), "2|    before = 'in inner'");
    assert_contains(&model.told(0), "3|    before = 'in outer'");
}

#[test]
fn find_symbol_follows_names_and_sees_the_runs_edits() {
    let find = |name| call("find_symbol", json!({ "name": name }));
    let model = ScriptedModel::start([
        find("Order.save"),
        find("web.get"),
        edit("base.py", "def save(self): 'inherited'", "def store(self): 'renamed'"),
        find("store"),
        say("Done."),
    ]);
    let project = Project::new(
        "//- base.py\nclass Base:\n    def save(self): 'inherited'\n\
         //- order.py\nfrom base import Base\nclass Order(Base): ...\n\
         //- other.py\ndef save(): 'unrelated'\n\
         //- .venv/lib/python3.12/site-packages/web.py\ndef get(url): 'installed'\n",
    );
    project.with_model(&model).rein(&["do", "Rename", "--max-steps", "5"]);
    assert_contains(&model.told(1), "inherited");
    assert_lacks(&model.told(1), "unrelated");
    assert_contains(&model.told(2), "def get(url): 'installed'");
    assert_contains(&model.told(4), "2|    def store(self): 'renamed'");
}

#[test]
fn the_server_sees_buffers_and_changes_on_disk_without_a_watcher() {
    let model = ScriptedModel::start([say("One."), say("Two.")]);
    let project = Project::new("//- .git/HEAD\n//- a.py\npass\n//- b.py\ndef rate(): 'saved'\n");
    let project = project.with_model(&model);
    let mut client = Client::start(&project);
    client.open("b.py", "\n\ndef rate(): 'unsaved'\n");
    client.open("a.py", "from b import rate\ndef f(x):\n    return rate(x.fresh())\n");
    let place = json!({"uri": client.uri("a.py"), "range": client.range_of("a.py", "rate(x")});
    client.execute("rein.explain", place.clone());
    model.wait_for_requests(1);
    assert_contains(&model.told(0), "3|def rate(): 'unsaved'");

    project.write("new/c.py", "class C:\n    def fresh(self): 'just written'\n");
    client.execute("rein.explain", place);
    model.wait_for_requests(2);
    assert_contains(&model.told(1), "just written");
}
