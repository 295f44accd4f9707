//! Retrieval from words, with real embedding models.

use serde_json::Value;

use super::{context, snippets};
use crate::support::{LocalModel, Project, ScriptedModel, Step, assert_contains};

const SHOP: &str = r#"
//- accounts.py
def hash_password(password, salt):
    return sha256(salt + password).hexdigest()
def deleteUserAccount(user):
    database.remove(user)
//- mail.py
def send_email(recipient, subject, body):
    smtp.deliver(recipient, subject, body)
//- pictures.py
def resize_image(image, width, height):
    return image.scale(width, height)
//- tests/test_mail.py
def test_send_email():
    send_email("recipient", "subject", "body")
//- NOTES.md
部署之前先备份数据库。
"#;

fn best(result: &Value) -> &str {
    result["matches"][0]["name"].as_str().unwrap_or("nothing")
}

fn with_embeddings(project: Project, name: &str, url: &str) -> Project {
    project.with_user_settings(&format!(
        "[context.embeddings]\nmodel = 'openai-compatible/{name}'\nbase_url = '{url}'"
    ))
}

#[test]
fn keywords_find_split_and_inflected_names() {
    let project = Project::new(SHOP);
    for (query, name) in [
        ("where are users' accounts deleted?", "deleteUserAccount"),
        ("sending emails", "send_email"),
        ("the test for sending emails", "test_send_email"),
        ("`resize_image`", "resize_image"),
        ("zebra", "nothing"),
    ] {
        assert_eq!(best(&context(&project, &["--query", query])), name, "{query}");
    }
    assert_eq!(snippets(&context(&project, &["--query", "如何备份"]))[0]["path"], "NOTES.md");
}

#[test]
fn a_project_cannot_name_the_embedding_model_and_a_refusal_is_explained() {
    let model = ScriptedModel::start([Step::http(404, &[], r#"{"error": "no such model"}"#)]);
    let project = Project::new(SHOP);
    let table =
        format!("[context.embeddings]\nmodel = 'openai-compatible/x'\nbase_url = '{}'", model.url);
    project.write(".rein.toml", table);
    project.rein(&["trust"]).expect_exit(0);
    let ran = project.rein(&["context", "--query", "email"]).expect_exit(0);
    assert_contains(&ran.stderr, "is ignored");
    assert!(model.received().is_empty());

    let project = with_embeddings(project, "x", &model.url);
    let ran = project.rein(&["context", "--query", "email"]).expect_exit(2);
    assert_contains(&ran.stderr, "--ranking keywords");
}

/// With real embedding models.
mod real {
    use super::*;

    #[test]
    fn embeddings_find_meaning_and_are_made_once() {
        let name = "all-MiniLM-L6-v2";
        let Some(server) = LocalModel::embeddings(name) else { return };
        let project = with_embeddings(Project::new(SHOP), name, &server.url);
        let query = ["--query", "shrink photo"];
        let progress =
            || project.rein(&["context", query[0], query[1], "--json"]).expect_exit(0).stderr;
        assert_contains(&progress(), "0 of 6");
        assert_eq!(best(&context(&project, &query)), "resize_image");
        assert_eq!(
            best(&context(&project, &[query[0], query[1], "--ranking=keywords"])),
            "nothing"
        );

        project.sh("mv mail.py post.py; echo 'def add(a, b): return a + b' >> post.py");
        assert_contains(&progress(), "0 of 1");
        assert_eq!(progress(), "");
    }

    #[test]
    fn a_multilingual_model_understands_chinese() {
        let name = "paraphrase-multilingual-MiniLM-L12-v2";
        let Some(server) = LocalModel::embeddings(name) else { return };
        let project = with_embeddings(Project::new(SHOP), name, &server.url);
        for (query, name) in [
            ("发送电子邮件", "send_email"),
            ("调整图片大小", "resize_image"),
            ("删除用户账户", "deleteUserAccount"),
        ] {
            assert_eq!(best(&context(&project, &["--query", query])), name, "{query}");
        }
    }
}
