//! Java, with plain javac, Maven and Gradle. The checks are few, since each starts a JVM.

use std::path::Path;

use super::{assert_adds, check, check_with};
use crate::support::{Project, assert_contains, done, edit, installed, skip};

/// Debian's packages put Maven's plugins and JUnit here.
const REPOSITORY: &str = "/usr/share/maven-repo";

/// Only `app` has a test, so only a check of the dependents can catch a change to `core`.
const MODULES: &str = r#"
//- core/src/main/java/shop/core/Tax.java
package shop.core;

public class Tax {
    public static int on(int price) { return price / 10; }
}
//- app/src/main/java/shop/app/Till.java
package shop.app;

public class Till {
	static int total(int price) {
		return price + Tax.on(price);
	}
}
//- app/src/test/java/shop/app/TillTest.java
package shop.app;

public class TillTest {
    @org.junit.Test
    public void addsTax() { org.junit.Assert.assertEquals(110, Till.total(100)); }
}
"#;
const TAX: &str = "core/src/main/java/shop/core/Tax.java";
const TILL: &str = "app/src/main/java/shop/app/Till.java";

fn has_repository() -> bool {
    let is_there = Path::new(REPOSITORY).join("org/apache/maven/surefire").exists();
    if !is_there {
        skip("Debian's Maven repository is not installed");
    }
    is_there
}

/// With a home of its own, so that the user's Maven and Gradle settings play no part.
fn java_project(fixture: &str) -> Project {
    let project = Project::new(fixture);
    let home = project.scratch.path().join("home");
    std::fs::create_dir(&home).unwrap();
    // A JVM that lives for seconds gains nothing from its optimizing compiler.
    let options = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
    project.with_env("HOME", home.to_str().unwrap()).with_env("JAVA_TOOL_OPTIONS", options)
}

/// What a build left before `Tax` moved out of `package`. A check that saw it would miss no import.
fn leave_old_tax_class(project: &Project, package: &str, folder: &str) {
    let source =
        format!("package {package}; class Tax {{ static int on(int price) {{ return 0; }} }}");
    project.write("../Tax.java", source);
    project.sh(&format!("javac --release 8 -d {folder} ../Tax.java"));
}

#[test]
fn javac_alone_gets_imports_in_order_and_spellings() {
    if !installed(&["javac"]) {
        return;
    }
    let cart = |imports: &str, name: &str| {
        format!(
            "package shop;\n\nimport java.io.File;\n{imports}\n\nclass Cart {{\n\tMap.Entry<File, Set<Tax>> row;\n\t\
             int größe(String name) {{ return name.{name}(); }}\n}}\n"
        )
    };
    let project =
        java_project("//- my src/shop/tax/Tax.java\npackage shop.tax;\n\npublic class Tax {}\n");
    project.write("my src/shop/Cart.java", cart("import java.util.Set;", "lenght"));
    leave_old_tax_class(&project, "shop", ".");
    check(&project, &["fix", "--apply"], "verified", &["javac passes"]);
    let imports = "import java.util.Map;\nimport java.util.Set;\nimport shop.tax.Tax;";
    assert_eq!(project.read("my src/shop/Cart.java"), cart(imports, "length"));
}

fn maven_project() -> Project {
    let project = java_project(MODULES);
    let id = |name| {
        format!("<groupId>shop</groupId><artifactId>{name}</artifactId><version>1</version>")
    };
    let pom = |name, rest: &str| {
        format!("<project><modelVersion>4.0.0</modelVersion>{}\n{rest}</project>\n", id(name))
    };
    let top = "<packaging>pom</packaging><modules><module>core</module><module>app</module></modules>
        <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>";
    let parent = format!("<parent>{}</parent>", id("all"));
    let needs_core =
        format!("<dependencies><dependency>{}</dependency></dependencies>", id("core"));
    project.write("pom.xml", pom("all", top));
    project.write("core/pom.xml", pom("core", &parent));
    project.write("app/pom.xml", pom("app", &(parent + &needs_core)));
    project
}

#[test]
fn maven_checks_every_module_offline() {
    if !installed(&["mvn", "javac"]) || !has_repository() {
        return;
    }
    let project = maven_project();
    let empty = project.scratch.path().join("empty");
    std::fs::create_dir(&empty).unwrap();
    let settings = |repository: &str| {
        let xml = format!("<settings><localRepository>{repository}</localRepository></settings>");
        project.write("../home/.m2/settings.xml", xml);
    };
    settings(empty.to_str().unwrap());
    check(&project, &["fix"], "unverified", &["lacks dependencies", "mvn test"]);

    settings(REPOSITORY);
    leave_old_tax_class(&project, "shop.app", "core/target/classes");
    check(&project, &["fix", "--apply"], "verified", &["mvn test-compile"]);
    assert_contains(&project.read(TILL), "package shop.app;\n\nimport shop.core.Tax;\n\npublic");

    // The project can name the repository too.
    settings("");
    project.write(".mvn/maven.config", format!("-Dmaven.repo.local={REPOSITORY}\n"));
    let before = project.snapshot();
    let steps = [edit(TAX, "/ 10", "/ 5"), done(3)];
    let (_, model) = check_with(&project, steps, &["do", "Change the tax"], "failed", &[]);
    assert_eq!(project.snapshot(), before);
    assert_contains(&model.everything_sent(), "expected:<110> but was:<120>");
}

/// One task only, since each start of Gradle takes many seconds.
#[test]
fn gradle_verifies_an_import_from_another_project() {
    if !installed(&["gradle"]) || !has_repository() {
        return;
    }
    let project = java_project(MODULES);
    project.write("settings.gradle", "include 'core', 'app'\n");
    project.write("core/build.gradle", "plugins { id 'java' }\n");
    project.write(
        "app/build.gradle",
        "plugins { id 'java' }
        test { ignoreFailures = true; doFirst { assert !ignoreFailures } }
        dependencies {
            implementation project(':core')
            testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar')
        }\n",
    );
    // Gradle keeps its compiled scripts here, which makes the later runs faster.
    std::fs::create_dir_all(project.scratch.path().join("home/.gradle/caches")).unwrap();
    let json = check(&project, &["fix"], "verified", &["gradle testClasses"]);
    assert_adds(&json, "import shop.core.Tax;");
    assert_eq!(json["checks"][1]["command"], "gradle test");
}

#[test]
fn a_check_may_rewrite_its_xml_report_and_no_other_xml() {
    let project = Project::new(
        "//- pom.xml\n<project/>\n//- out.xml\n<?xml version=\"1.0\"?>\n<testsuites/>\n",
    );
    let rewriting = |path| format!("echo '<!-- -->' >> {path}");
    check(&project, &["fix", "--check", &rewriting("out.xml")], "clean", &[]);
    check(&project, &["fix", "--check", &rewriting("pom.xml")], "unverified", &["changed pom.xml"]);
}
