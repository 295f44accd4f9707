//! Go. It has one test, since an empty build cache takes long to fill.

use std::path::PathBuf;

use super::{assert_adds, check, check_with};
use crate::support::{Project, assert_contains, done, edit, installed};

const SHOP: &str = r#"
//- go.mod
module shop

go 1.21
//- shop.go
package shop

type Item struct{ Price int }

func Total(item Item, count int) int {
	return item.price * count
}
//- shop_test.go
package shop

import "testing"

func TestTotal(t *testing.T) {
	if got := Total(Item{Price: 2}, 3); got != 6 {
		t.Fatalf("the total is %d", got)
	}
}
//- shop_plan9.go
package shop

const system = "plan9"
"#;

#[test]
fn go_is_built_vetted_tested_and_formatted() {
    if !installed(&["go", "gofmt"]) {
        return;
    }
    let project = Project::new(SHOP);
    let kept = std::env::var_os("REIN_TEST_CACHE").map(PathBuf::from);
    let home = kept.unwrap_or(project.scratch.path().to_owned()).join("go-home");
    let project = project.with_env("HOME", home.to_str().unwrap());
    // Fills the cache as its user's own work would have.
    project.sh(
        "export GOCACHE=$HOME/.cache/go-build; cp -r . ../warm && cd ../warm && sed -i.old s/price/Price/ shop.go && go vet && go test",
    );
    let json = check(
        &project,
        &["fix", "--apply"],
        "verified",
        &["go build and go vet pass", "1 test passes"],
    );
    assert_adds(&json, "\treturn item.Price * count");

    let task = ["do", "Change the total"];
    let steps = [edit("shop.go", "* count", "+ count"), done(3)];
    let (_, model) = check_with(&project, steps, &task, "failed", &["shop::TestTotal"]);
    assert_contains(&model.everything_sent(), "the total is 5");
    let steps = [edit("shop.go", "item.Price * count", "count*item.Price"), done(1)];
    let (json, _) = check_with(&project, steps, &task, "verified", &[]);
    assert_adds(&json, "\treturn count * item.Price");
    check(&project, &["fix", "shop_plan9.go"], "unverified", &["no check reads shop_plan9.go"]);

    let label = |imports| {
        format!(
            "package shop\n\nimport (\n{imports})\n\nvar Label = fmt.Sprint(filepath.Base(\"a\"))\n"
        )
    };
    project.write("label.go", label("\t\"fmt\"\n\t\"os\"\n"));
    check(&project, &["fix", "--apply"], "verified", &[]);
    assert_eq!(project.read("label.go"), label("\t\"fmt\"\n\t\"path/filepath\"\n"));

    project.write("shop_test.go", project.read("shop_test.go").replace("%d", "%s"));
    check(&project, &["fix", "shop_test.go"], "failed", &["shop_test.go:7", "wrong type int"]);
    project.write("shop_test.go", project.read("shop_test.go").replace("Total(Item", "Sum(Item"));
    check(&project, &["fix", "shop_test.go"], "failed", &["undefined: Sum"]);
}
