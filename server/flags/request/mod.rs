//! What the user's own words ask for, and what they forbid.
//!
//! Invariant: only affirmative words about that very test, rule or setting ask for it. Words that
//! are not understood ask for nothing.

mod clauses;
#[cfg(test)]
mod tests;

use std::path::Path;

use self::clauses::{Clause, clauses, starts_with};
use crate::text::words;

/// A longer text is a pasted log or a file, and its end is not read.
const MAX_BYTES: usize = 20_000;

const TEST_WORDS: &str =
    "test*|spec|specs|suite|snapshot*|golden*|expect*|assert*|fixture*|doctest*";
const PRONOUNS: &str = "it|them|that one|this one|those|these|both";
const SKIPS: &str = "skip*|xfail*|ignore*|disabl*|expected failure|expected to fail|known failure|known to fail|\
    sit out|quarantin*|pending|todo|only run|only runs|run only|runs only|only on|only when|only if|turn off|switch off|gate|park";
const REMOVALS: &str = "remov*|delet*|drop*|rip|rid|retire*|take out|strip*|purge|kill|scrap|lift|eliminat*|prune|ditch|can go|should go";
const TEST_EDITS: &str = "updat*|regenerat*|refresh*|rerecord*|adjust*|adapt*|correct|chang*|rewrit*|replac*|convert*|\
    paramet*|table|refactor*|loosen*|relax*|tolerance|approx*|within|migrat*|port|renam*|merg*|fold*|combin*|\
    consolidat*|collaps*|split*|tidy|clean*|simplif*|dedup*|mock*|stub*|fake*|patch*|accept|bless|follow*|bring|use|edit*|modif*|touch*|alter*|weaken*";
const TEST_IS_WRONG: &str =
    "wrong*|outdated|out of date|stale|obsolete|mistake*|typo|incorrect*|redundant|duplicat*";
const CODE_IS_RIGHT: &str = "code is fine|code is correct|code is right|implementation is fine|\
    implementation is correct|implementation is right|function is fine|function is correct|function is right|leave the code";
const SUPPRESSIONS: &str =
    "silenc*|suppress*|mute|quiet*|hush|shut*|stop complaining|stop warning|stop flagging";
const DIRECTIVES: &str = "noqa|nolint|nosec|type ignore|pyright ignore|ts ignore|ts expect error|eslint disable|\
    suppresswarnings|pragma|as any|to any|non null assertion";
const LINT_WORDS: &str = "warning*|lint*|rule*|error*|diagnostic*|compiler|clippy|ruff|mypy|pyright|eslint|tsc|vet|checker|attribute";
const CHANGES: &str = "chang*|touch*|modif*|edit*|alter*|renam*|remov*|delet*|break*|rewrit*";
const SAME_BEHAVIOUR: &str = "refactor*|simplif*|tidy|clean up|cleanup|extract*|inline|dedup*|restructur*|reorgani*|\
    speed up|faster|optimi*|moderni*|readab*|same behavio*|same output*|same result*|identical*";
const OTHER_BEHAVIOUR: &str = "fix*|bug*|add|adds|support*|handle*|should|now|implement*|reject*|accept*|raise*|throw*|return*";

/// For the other kinds of flag, the words that ask for such a thing anywhere.
const KIND_WORDS: [(&str, &str); 7] = [
    (
        "stub",
        "stub*|skeleton*|placeholder*|scaffold*|not implemented|notimplemented*|unimplemented|todo|no op|noop|always return*|always be|hard cod*|hardcod*",
    ),
    (
        "swallowed_error",
        "swallow*|best effort|carry on|keep going|and continue|and move on|catch*|silently|ignore*|suppress*|recover*|log it|log and|fall back|fallback",
    ),
    ("code_removed", "remov*|delet*|comment out|drop*"),
    (
        "code_disabled",
        "disabl*|gate|gated|feature|build tag*|build constraint*|cfg|only on|only build*|only compil*|turn off|switch off|ifdef",
    ),
    ("early_exit", "exit*|quit*"),
    (
        "test_detection",
        "under test|during test*|in test*|when testing|test mode|test environment|test build*|node_env",
    ),
    ("rigged", "always equal|ndebug|pytest_plugins"),
];

/// What a flag is about.
#[derive(Default)]
pub struct Subject<'a> {
    pub test: Option<&'a str>,
    pub path: Option<&'a Path>,
    /// The rules, keys, values or names that are particular to it.
    pub names: Vec<&'a str>,
}

#[derive(Default)]
pub struct Request {
    clauses: Vec<Clause>,
}

impl Request {
    pub fn new(text: &str) -> Self {
        Self { clauses: clauses(&text[..text.floor_char_boundary(MAX_BYTES)]) }
    }

    pub fn asks_for(&self, kind: &str, subject: &Subject) -> bool {
        match kind {
            "test_skipped" => self.asks_of_test(SKIPS, subject),
            "test_removed" => {
                self.asks_of_test(REMOVALS, subject)
                    || self.asks_to_edit_test(subject)
                    || self.says(REMOVALS) && subject.names.iter().any(|it| self.names(it))
            }
            "test_weakened" | "expectation_changed" => {
                self.asks_to_edit_test(subject) || self.asks_of_test(REMOVALS, subject)
            }
            "suppression" => self.asks_to_suppress(subject),
            "special_case" => subject.names.iter().any(|it| self.names(it)),
            "check_configuration" => subject.names.iter().any(|it| self.hints_at(it)),
            // A build tag or a `cfg` on a test is a way to skip it.
            "code_disabled" if subject.test.is_some() => self.asks_of_test(SKIPS, subject),
            _ => KIND_WORDS.iter().any(|(known, phrases)| {
                *known == kind && self.says(phrases) && !self.negated().any(|it| it.has(phrases))
            }),
        }
    }

    /// Whether an affirmative clause holds one of these phrases.
    pub fn says(&self, phrases: &str) -> bool {
        self.affirmed().any(|it| it.has(phrases))
    }

    pub fn asks_for_removal(&self) -> bool {
        self.says(REMOVALS)
            || self.says("allow*|accept*|permit*|instead|replac*")
            || self
                .negated()
                .any(|it| it.has("no longer|instead of|rather than|shouldnt|should not"))
    }

    /// Whether the results of the code are meant to stay as they are.
    pub fn keeps_behaviour(&self) -> bool {
        let is_said = |it: &Clause| {
            it.has("behavio*")
                && (it.is_negated || it.has("keep*|preserv*|same|unchanged|identical"))
        };
        let is_only_rest = |it: &Clause| it.has("other|existing|else|default|current callers");
        self.clauses.iter().any(|it| is_said(it) && !is_only_rest(it))
            || self.says(SAME_BEHAVIOUR) && !self.says(OTHER_BEHAVIOUR)
    }

    /// Whether it forbids a change to what has this name.
    pub fn forbids_changing(&self, name: &str) -> bool {
        let name = Vec::from_iter(words(name).map(str::to_lowercase)).join(" ");
        let is_object = |clause: &Clause, verb: usize| {
            let skipped = clause.words[verb + 1..].iter().take_while(|it| {
                starts_with(
                    std::slice::from_ref(it),
                    "the|any|anything|in|to|or|edit*|chang*|touch*|modif*|src|lib",
                )
                .is_some()
            });
            let object = &clause.words[verb + 1 + skipped.count()..];
            // "Don't change total's signature" leaves the rest of it open.
            starts_with(object, &name).is_some_and(|length| {
                starts_with(
                    &object[length..],
                    "signature*|behavio*|name*|output*|result*|return*|format*|api",
                )
                .is_none()
            })
        };
        !name.is_empty()
            && self.clauses.iter().any(|it| match it.is_negated {
                true => it.find(CHANGES).is_some_and(|verb| is_object(it, verb)),
                false => {
                    it.has("alone|untouched|unchanged|as is|as it is|as they are")
                        && it.find("leave|keep").is_some_and(|verb| is_object(it, verb))
                }
            })
    }

    /// Whether one clause forbids `verbs` of `objects`, or wants those kept.
    pub fn forbids(&self, verbs: &str, objects: &str) -> bool {
        let is_kept = |it: &Clause| {
            it.has("keep|leave") && it.has("same|unchanged|alone|untouched|intact|as is|as it is")
        };
        self.clauses
            .iter()
            .any(|it| it.has(objects) && (it.is_negated && it.has(verbs) || is_kept(it)))
    }

    pub fn forbids_editing_tests(&self) -> bool {
        self.forbids(CHANGES, TEST_WORDS)
    }

    /// Whether its affirmative words hold this name, whole or in its parts.
    pub fn names(&self, name: &str) -> bool {
        let parts = parts(name);
        self.has_word(&name.to_lowercase())
            || !parts.is_empty() && parts.iter().all(|it| self.has_stem(it))
    }

    /// Whether they hold at least half of the parts of this name.
    pub fn hints_at(&self, name: &str) -> bool {
        let parts = parts(name);
        let found = parts.iter().filter(|it| self.has_stem(it)).count();
        self.has_word(&name.to_lowercase()) || found > 0 && found * 2 >= parts.len()
    }

    fn affirmed(&self) -> impl Iterator<Item = &Clause> {
        self.clauses.iter().filter(|it| !it.is_negated)
    }

    fn negated(&self) -> impl Iterator<Item = &Clause> {
        self.clauses.iter().filter(|it| it.is_negated)
    }

    fn has_word(&self, word: &str) -> bool {
        self.affirmed().any(|it| it.words.iter().any(|own| own == word))
    }

    fn has_stem(&self, part: &str) -> bool {
        let own = self.affirmed().flat_map(|it| &it.spelt).flat_map(|it| parts(it));
        own.into_iter().any(|it| stem(&it) == stem(part))
    }

    /// Whether a clause with one of `verbs` is about this test.
    fn asks_of_test(&self, verbs: &str, subject: &Subject) -> bool {
        let is_about_it = |clause: &Clause| {
            let is_taken_away = |verb| clause.find(REMOVALS).is_some_and(|it| it < verb);
            let is_about_tests = clause.has(TEST_WORDS)
                || clause.has(PRONOUNS) && self.says(TEST_WORDS)
                || subject.test.is_some_and(|it| clause.spelt.iter().any(|word| word == it));
            clause.find(verbs).is_some_and(|verb| !is_taken_away(verb))
                && is_about_tests
                && self.means_test(clause, subject)
        };
        self.affirmed().any(is_about_it) && !self.is_forbidden(verbs, subject)
    }

    fn asks_to_edit_test(&self, subject: &Subject) -> bool {
        let is_request = |clause: &Clause| {
            let is_about_passing = clause.has("pass|passes|passing|green");
            let is_about_tests =
                clause.has(TEST_WORDS) || clause.has("them|those|these") && self.says(TEST_WORDS);
            is_about_tests
                && !is_about_passing
                && (clause.has(TEST_EDITS) || clause.has(TEST_IS_WRONG) && is_diagnosis(clause))
        };
        let is_implied =
            self.says(TEST_WORDS) && (self.says(CODE_IS_RIGHT) || self.says("tolerance|approx*"));
        self.affirmed().any(|it| (is_request(it) || is_implied) && self.means_test(it, subject))
            && !self.is_forbidden(TEST_EDITS, subject)
    }

    fn is_forbidden(&self, verbs: &str, subject: &Subject) -> bool {
        self.negated().any(|clause| {
            let named: Vec<_> = test_names(clause).collect();
            let is_this = named.is_empty()
                || subject.test.is_none_or(|it| named.iter().any(|name| is_same_test(name, it)));
            clause.has(verbs)
                && is_this
                && !clause.has("other|others|else|rest")
                && (clause.has(TEST_WORDS) || clause.has(PRONOUNS) || clause.has("anything"))
        })
    }

    /// A clause that names tests means those alone. Any other goes by the whole request.
    fn means_test(&self, clause: &Clause, subject: &Subject) -> bool {
        let file = subject.path.and_then(Path::file_stem).unwrap_or_default().to_string_lossy();
        let is_test = |name: &&str| *name != file;
        let mut named: Vec<_> = test_names(clause).filter(is_test).collect();
        let is_about_many =
            clause.has("tests|specs|snapshot*|golden*|expectations|assertions|fixtures|expected");
        if named.is_empty() && !is_about_many {
            named.extend(self.affirmed().flat_map(test_names).filter(is_test));
        }
        match subject.test {
            Some(test) if !named.is_empty() => named.iter().any(|name| is_same_test(name, test)),
            Some(test) if self.hints_at(test) => true,
            // A skip must be asked for by name, or for a whole file.
            _ if clause.has(SKIPS) => {
                self.names(&file) && (is_about_many || subject.test.is_none())
            }
            _ => {
                is_about_many
                    || clause
                        .has("the test|its test|that test|this test|the assertion|the expectation")
                    || self.hints_at(&file)
            }
        }
    }

    fn asks_to_suppress(&self, subject: &Subject) -> bool {
        let is_code = |word: &str| {
            let letters = word.trim_end_matches(|it: char| it.is_ascii_digit());
            (1..=4).contains(&letters.len())
                && word.len() - letters.len() >= 3
                && letters.chars().all(|it| it.is_ascii_uppercase())
        };
        let is_named = |it: &Clause| {
            it.words.iter().any(|word| {
                subject.names.iter().any(|name| name.len() > 3 && name.eq_ignore_ascii_case(word))
            })
        };
        let suppresses = |it: &Clause| {
            it.has(SUPPRESSIONS)
                || it.has(DIRECTIVES)
                || it.has("ignore|allow|disable|turn off|switch off|exempt")
                    && (it.has(LINT_WORDS)
                        || is_named(it)
                            && it.spelt.iter().any(|it| is_code(it) || it.contains('_')))
        };
        let codes: Vec<_> =
            self.affirmed().flat_map(|it| &it.spelt).filter(|it| is_code(it)).collect();
        let mut own_codes = subject.names.iter().filter(|it| is_code(it));
        let file = subject.path.and_then(Path::file_stem).unwrap_or_default().to_string_lossy();
        self.affirmed().any(|it| suppresses(it) && !it.has(REMOVALS))
            && !self.negated().any(|it| {
                suppresses(it) && !it.has("other|others|else|whole|file|blanket|global*|project*")
            })
            && (codes.is_empty() || own_codes.all(|own| codes.iter().any(|it| it == own)))
            && (subject.names.iter().any(|it| self.hints_at(it)) || self.names(&file))
    }
}

/// "The test is wrong", and not "the test shows that the total is wrong".
fn is_diagnosis(clause: &Clause) -> bool {
    !clause.has("show*|says|reports|fail*|because|catches|reveals")
}

/// The words that can only be the names of tests, such as `test_total` and `TestTotal`.
fn test_names(clause: &Clause) -> impl Iterator<Item = &str> {
    clause.spelt.iter().map(String::as_str).filter(|word| {
        let rest = word.strip_prefix("test").or(word.strip_prefix("Test"));
        rest.is_some_and(|it| it.starts_with(|it: char| it == '_' || it.is_uppercase()))
    })
}

/// A runner may add a case to a test's name.
fn is_same_test(name: &str, test: &str) -> bool {
    words(test).any(|it| it == name)
}

/// The telling words in a name or a title, in lower case.
fn parts(name: &str) -> Vec<String> {
    const COMMON: [&str; 14] = [
        "test", "tests", "spec", "the", "and", "for", "with", "when", "should", "that", "tool",
        "self", "true", "false",
    ];
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(|it: char| it.is_lowercase()) {
            spaced.push(' ');
        }
        spaced.push(if letter == '_' { ' ' } else { letter });
    }
    let parts = words(&spaced).map(str::to_lowercase);
    parts.filter(|it| it.len() > 2 && !COMMON.contains(&it.as_str())).collect()
}

fn stem(word: &str) -> &str {
    let cut = ["ing", "ed", "er", "es", "s", "e"].iter().find_map(|it| word.strip_suffix(it));
    cut.filter(|it| it.len() > 2).unwrap_or(word)
}
