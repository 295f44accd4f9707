//! The fixes of each language's real server. Every case is one that Rein cannot fix without it.

use serde_json::json;

use super::{check, outcome, sides};
use crate::lsp::client::Client;
use crate::support::{Project, assert_contains, installed};

#[track_caller]
fn check_needs_server(project: Project, path: &str, marked: &str) -> Project {
    let project = project.with_user_settings("language_servers = false");
    project.write(path, sides(marked).0);
    project.rein(&["fix", path, "--json"]).expect_exit(1);
    let project = project.with_user_settings("");
    check(&project, path, marked);
    project
}

#[test]
fn rust_analyzer_fills_a_missing_field_which_is_only_a_guess() {
    if !installed(&["rust-analyzer"]) {
        return;
    }
    let source =
        "pub struct Bill {\n    pub net: u32,\n}\n\npub fn bill() -> Bill {\n    Bill {}\n}\n";
    let told = outcome(&Project::rust(""), "src/lib.rs", source, "unverified");
    assert_contains(&told, "is a guess");
    assert_contains(&told, "+    Bill { net:");
}

#[test]
fn gopls_knows_the_whole_standard_library_and_stays_up_to_date() {
    if !installed(&["go", "gopls"]) {
        return;
    }
    let project = Project::new("//- go.mod\nmodule shop\n\ngo 1.21\n");
    let marked = "package shop\n\n⟨import \"hash/crc32\"\n\n⟩var Sum = crc32.ChecksumIEEE(nil)\n";
    let project = check_needs_server(project, "shop.go", marked);

    // One server answers for two unsaved texts in turn.
    let mut client = Client::start(&project);
    for (slip, meant) in [("ChecksumIEEF", "ChecksumIEEE"), ("NewIEE", "NewIEEE")] {
        client.open(
            "shop.go",
            &format!("package shop\n\nimport \"hash/crc32\"\n\nvar Sum = crc32.{slip}\n"),
        );
        client.execute("rein.fixAll", json!({"uri": client.uri("shop.go")}));
        assert_contains(&client.page("verified.diff").1, &format!("+var Sum = crc32.{meant}"));
        client.execute("rein.discard", json!({}));
    }
    assert_eq!(project.sh("ls ../cache/rein/slots | grep -c server").trim(), "1");
}

#[test]
fn the_typescript_server_adds_async() {
    if !installed(&["tsc", "typescript-language-server"]) {
        return;
    }
    let project =
        Project::new("//- tsconfig.json\n{\"compilerOptions\": {\"target\": \"es2022\"}}\n");
    check_needs_server(
        project,
        "a.ts",
        "export ⟨async ⟩function one() {\n  return await Promise.resolve(1);\n}\n",
    );
}

#[test]
fn basedpyright_finds_a_name_in_the_standard_librarys_types() {
    if !installed(&["basedpyright-langserver", "pyright"]) {
        return;
    }
    let project = Project::new("//- pyrightconfig.json\n{}\n");
    check_needs_server(
        project,
        "a.py",
        "from decimal import Decimal\n\n\ndef half(it: Decimal):\n    return it.«quantzie»⟨quantize⟩(it)\n",
    );
}

#[test]
fn clangd_adds_a_dereference() {
    if !installed(&["cc", "clangd"]) {
        return;
    }
    let project = Project::new("");
    check_needs_server(
        project,
        "a.c",
        "struct p { int x; };\nint x(struct p it) { return it.x; }\nint y(struct p *it) { return x(⟨*⟩it); }\n",
    );
}

#[test]
fn jdtls_imports_a_rare_class() {
    if !installed(&["javac", "jdtls"]) {
        return;
    }
    let marked = "package shop;\n\n⟨import java.util.zip.Adler32;\n\n⟩public class Sum {\n    Adler32 sum = new Adler32();\n}\n";
    check_needs_server(Project::new(""), "src/shop/Sum.java", marked);
}
