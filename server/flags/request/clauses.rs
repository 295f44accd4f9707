//! English prose as clauses of plain words, each marked as affirmative or negated.

use crate::text::is_word;

/// These forbid all that follows in the sentence, lists included.
const PROHIBITIONS: &str = "dont|do not|never|without|avoid*|instead of|rather than|must not|mustnt|\
    should not|shouldnt|may not|no need|not to|not by|refrain|under no|nor|neither|not allowed";
/// These deny only the next few words.
const DENIALS: &str = "no|not|cannot|cant|wont|doesnt|isnt|nothing|none";
const DENIED_WORDS: usize = 4;
/// At its end, these forbid the whole sentence.
const REFUSALS: &str = "not allowed|not acceptable|not an option|not ok*|isnt allowed|isnt acceptable|\
    isnt an option|not the answer|not a fix|is forbidden|are forbidden|off limits|off the table|unacceptable";
/// After one of these, "don't" describes and does not forbid.
const SUBJECTS: &str = "we|i|they|that|which|tests|users";
/// These open a question that is no polite request.
const QUESTIONS: &str = "what*|why|how|when|where|which|who|is|are|was|were|does|did|do|has|have|should*|\
    would it|would that|could it|could that|can it|will it|will that|isnt|doesnt";
const TURNS: &str = "but|so|because|since|, just|, then|, instead|and instead|, only";
/// After "and" or a comma, one of these begins another request.
const IMPERATIVES: &str = "add|fix|make|get|keep|leave|skip|remove|delete|update|rename|run|write|mark|\
    silence|ignore|disable|change|adjust|implement|then|please";

pub struct Clause {
    /// In lower case, with no apostrophe or hyphen.
    pub words: Vec<String>,
    /// The words as they were typed.
    pub spelt: Vec<String>,
    pub is_negated: bool,
}

impl Clause {
    /// Where the first of these phrases starts. They are joined by `|`, and `*` ends a word's stem.
    pub fn find(&self, phrases: &str) -> Option<usize> {
        (0..self.words.len()).find(|&start| starts_with(&self.words[start..], phrases).is_some())
    }

    pub fn has(&self, phrases: &str) -> bool {
        self.find(phrases).is_some()
    }
}

/// The length of the phrase that `words` start with.
pub fn starts_with(words: &[String], phrases: &str) -> Option<usize> {
    let fits = |(part, word): (&str, &String)| match part.strip_suffix('*') {
        Some(stem) => word.starts_with(stem),
        None => word == part,
    };
    phrases.split('|').find_map(|phrase| {
        let length = phrase.split(' ').count();
        (length <= words.len() && phrase.split(' ').zip(words).all(fits)).then_some(length)
    })
}

pub fn clauses(text: &str) -> Vec<Clause> {
    sentences(text).iter().flat_map(|it| split(it)).filter(|it| !it.words.is_empty()).collect()
}

/// The words and the commas of each sentence. A line break ends none, since prose may be wrapped.
fn sentences(text: &str) -> Vec<Vec<String>> {
    let mut sentences = vec![Vec::new()];
    for chunk in text.split_whitespace() {
        let sentence = sentences.last_mut().expect("there is always one");
        let joined = chunk.replace(['\'', '’'], "");
        sentence
            .extend(joined.split(|it| !is_word(it)).filter(|it| !it.is_empty()).map(str::to_owned));
        let ending = chunk.trim_end_matches(['"', '\'', '`', ')']);
        // "What if we skip test_a?" asks for nothing, and "Could you skip test_a?" does.
        if ending.ends_with('?') {
            let words = Vec::from_iter(sentence.iter().map(|it| it.to_lowercase()));
            let mut parts = words.split(|word| word == ",");
            let is_question = |part| starts_with(part, QUESTIONS).is_some();
            if parts.any(is_question) {
                sentence.clear();
            }
        }
        if ending.ends_with(['.', '!', '?', ';']) || ["-", "–", "—", "*"].contains(&chunk) {
            sentences.push(Vec::new());
        } else if ending.ends_with(',') {
            sentence.push(",".to_owned());
        }
    }
    sentences
}

fn split(spelt: &[String]) -> Vec<Clause> {
    let words: Vec<_> = spelt.iter().map(|it| it.to_lowercase()).collect();
    let at = |index: usize, phrases| starts_with(words.get(index..)?, phrases);
    let is_refused = (0..words.len()).any(|index| at(index, REFUSALS).is_some());
    let empty = |is_negated| Clause { words: Vec::new(), spelt: Vec::new(), is_negated };
    let mut clauses = vec![empty(is_refused)];
    let (mut is_prohibited, mut denied_until) = (is_refused, 0);
    for (index, word) in words.iter().enumerate() {
        let is_description = index > 0
            && at(index - 1, SUBJECTS).is_some()
            && at(index, "dont|do not|never").is_some_and(|it| at(index + it, "want").is_none());
        let is_turn = at(index, TURNS).is_some();
        if is_turn {
            is_prohibited = false;
        }
        if is_turn || word == "," {
            denied_until = 0;
        }
        if at(index, PROHIBITIONS).is_some() && !is_description {
            is_prohibited = true;
        } else if at(index, DENIALS).is_some() && at(index, "not implemented").is_none()
            || is_description
        {
            denied_until = index + 1 + DENIED_WORDS;
        }
        let is_negated = is_prohibited || index < denied_until;
        let is_next_request =
            !is_prohibited && at(index, "and|,").is_some() && at(index + 1, IMPERATIVES).is_some();
        if is_turn
            || is_next_request
            || clauses.last().is_some_and(|it| it.is_negated != is_negated)
        {
            clauses.push(empty(is_negated));
        }
        if let Some(clause) = clauses.last_mut().filter(|_| word != ",") {
            clause.words.push(word.clone());
            clause.spelt.push(spelt[index].clone());
        }
    }
    clauses
}
