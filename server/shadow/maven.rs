//! Where Maven finds artifacts offline, by the user's settings and the project's.
//!
//! Invariant: of `~/.m2/settings.xml`, which is a secret, only folders and the names of the mirrors
//! in them are passed on.

use std::path::{Path, PathBuf};
use std::{env, fs};

use regex::Regex;

use super::scan::Scan;

#[derive(Default)]
pub struct Maven {
    /// The local repositories and the mirrors on this machine.
    pub folders: Vec<PathBuf>,
    /// What stands in for the hidden settings.
    pub variables: Vec<(&'static str, String)>,
}

impl Maven {
    pub fn find(top: &Path, scan: &Scan) -> Self {
        let mut maven = Self::default();
        if scan.files_named("pom.xml").next().is_none() {
            return maven;
        }
        let home = etcetera::home_dir().unwrap_or_default();
        let read = |path: PathBuf| fs::read_to_string(path).unwrap_or_default();
        let java_options = env::var("MAVEN_OPTS").unwrap_or_default();
        let configs = scan.files_named("maven.config").chain(scan.files_named("jvm.config"));
        let mut options: Vec<_> = configs.map(|path| read(top.join(path))).collect();
        options.extend([java_options.clone(), env::var("MAVEN_ARGS").unwrap_or_default()]);
        let options = options.join("\n");

        let named = captures(r#"-D\s*maven\.repo\.local="?([^\s"]+)"#, &options);
        let own_files = captures(r"(?:^|\s)(?:-s\s*|--settings[=\s]+)(\S+)", &options);
        let own = own_files.iter().map(|path| Settings::parse(&read(top.join(path)), &home));
        let users = Settings::parse(&read(home.join(".m2/settings.xml")), &home);
        if own_files.is_empty() && users.folders().next().is_some() {
            maven.variables.push(("REIN_MAVEN_SETTINGS", users.to_xml()));
            // This reaches the user's and the model's own commands too. Maven splits it at spaces.
            let repository = users.local_repository.as_ref().filter(|it| !it.contains(' '));
            if let Some(repository) = repository.filter(|_| named.is_empty()) {
                let options = format!("-Dmaven.repo.local={repository} {java_options}");
                maven.variables.push(("MAVEN_OPTS", options));
            }
        }

        // A project must not open just any folder to its commands by naming it.
        let own = own.flat_map(|settings| settings.folders().collect::<Vec<_>>());
        let named = named.iter().map(|it| PathBuf::from(expand(it, &home))).chain(own);
        let named = named.filter(|it| it.join("org/apache/maven/plugins").is_dir());
        let is_narrow = |it: &PathBuf| it.is_absolute() && !home.starts_with(it);
        maven.folders = named.chain(users.folders()).filter(is_narrow).collect();
        maven
    }
}

struct Settings {
    local_repository: Option<String>,
    mirrors: Vec<Mirror>,
}

struct Mirror {
    id: String,
    mirror_of: String,
    folder: String,
}

impl Settings {
    fn parse(xml: &str, home: &Path) -> Self {
        // Maven's own template has an example of every element in a comment.
        let xml = Regex::new("(?s)<!--.*?-->").expect("the pattern is valid").replace_all(xml, "");
        let elements =
            |xml: &str, name| captures(&format!(r"(?s)<{name}>\s*(.*?)\s*</{name}>"), xml);
        let mirror = |xml: &String| {
            let url = expand(&elements(xml, "url").pop()?, home);
            let folder = url.strip_prefix("file://").or(url.strip_prefix("file:"))?.to_owned();
            let id = elements(xml, "id").pop()?;
            Some(Mirror { id, mirror_of: elements(xml, "mirrorOf").pop()?, folder })
        };
        let repository = elements(&xml, "localRepository").pop().filter(|it| !it.is_empty());
        Self {
            local_repository: repository.map(|it| expand(&it, home)),
            mirrors: elements(&xml, "mirror").iter().filter_map(mirror).collect(),
        }
    }

    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.local_repository.iter().chain(self.mirrors.iter().map(|it| &it.folder)).map(Into::into)
    }

    fn to_xml(&self) -> String {
        let repository = self.local_repository.iter();
        let repository: String =
            repository.map(|it| format!("<localRepository>{it}</localRepository>")).collect();
        let mirror = |Mirror { id, mirror_of, folder }: &Mirror| {
            format!(
                "<mirror><id>{id}</id><mirrorOf>{mirror_of}</mirrorOf><url>file://{folder}</url></mirror>"
            )
        };
        let mirrors: String = self.mirrors.iter().map(mirror).collect();
        format!("<settings>{repository}<mirrors>{mirrors}</mirrors></settings>")
    }
}

/// The first group of each match.
fn captures(pattern: &str, text: &str) -> Vec<String> {
    let pattern = Regex::new(pattern).expect("the pattern is valid");
    pattern.captures_iter(text).map(|it| it[1].to_owned()).collect()
}

fn expand(path: &str, home: &Path) -> String {
    let home = home.to_string_lossy();
    path.replace("${user.home}", &home).replace("${env.HOME}", &home)
}

#[test]
fn only_folders_are_taken_from_the_settings() {
    let xml = "<settings>
        <localRepository> ${user.home}/jars </localRepository>
        <!-- <localRepository>/path/to/local/repo</localRepository> -->
        <servers><server><id>work</id><password>hunter22</password></server></servers>
        <mirrors>
          <mirror><id>work</id><mirrorOf>*</mirrorOf><url>https://me:hunter22@work.example</url></mirror>
          <mirror><id>disk</id><mirrorOf>central</mirrorOf><url>file:/srv/jars</url></mirror>
        </mirrors>
      </settings>";
    assert_eq!(
        Settings::parse(xml, Path::new("/home/me")).to_xml(),
        "<settings><localRepository>/home/me/jars</localRepository><mirrors><mirror><id>disk</id>\
         <mirrorOf>central</mirrorOf><url>file:///srv/jars</url></mirror></mirrors></settings>"
    );
}
