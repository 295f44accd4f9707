//! Compares what the old and the new code do with the tests' own calls, and with variations of them.

use std::collections::BTreeMap;

use crate::experiments::{Call, Experiments, Watched};
use crate::run::Concern;
use crate::verdict::facts::{Facts, TaskKind};
use crate::verdict::judgement::Judgement;
use crate::verdict::reason::Observation;
use crate::verdict::wording::concerns;

const MAX_EXAMPLES: usize = 3;
/// With fewer, a part may seem to have no effect by chance.
const MIN_VARIATIONS: usize = 3;

struct Function<'a> {
    watched: &'a Watched,
    is_complete: bool,
    calls: Vec<&'a Call>,
}

impl<'a> Function<'a> {
    fn variations(&self) -> impl Iterator<Item = &'a Call> {
        self.calls.iter().flat_map(|it| &it.variations)
    }

    /// The shortest makes the best example.
    fn differing(&self) -> Option<&'a Call> {
        self.calls.iter().copied().filter(|it| it.differs()).min_by_key(|it| it.call.len())
    }

    fn differing_variation(&self) -> Option<&'a Call> {
        // What the old code choked on was never its business.
        self.variations()
            .filter(|it| it.differs() && !(it.old.raises && it.new.raises))
            .min_by_key(|it| (it.old.raises, it.call.len()))
    }
}

pub fn judge(judgement: &mut Judgement, facts: &Facts, experiments: &Experiments) {
    let mut functions: BTreeMap<usize, Function> = BTreeMap::new();
    for recorded in facts.checks.iter().flat_map(|it| &it.trace).flat_map(|it| &it.functions) {
        let Some(watched) = experiments.functions.get(recorded.function) else { continue };
        let function = functions.entry(recorded.function).or_insert(Function {
            watched,
            is_complete: true,
            calls: Vec::new(),
        });
        function.is_complete &= recorded.is_complete;
        function.calls.extend(&recorded.calls);
    }
    let functions: Vec<_> = functions.into_values().collect();
    let (request, is_fix) = (facts.grader().request, facts.task != TaskKind::Instruction);
    let is_meant = |it: &Function| {
        it.differing().is_some()
            || !it.is_complete
            || request.hints_at(&it.watched.name)
            || facts.has_no_task && !is_fix
    };
    let reached = related(&functions, is_meant);
    let has_oracle = functions.iter().any(|it| it.differing().is_some());
    let mut examples = Vec::new();
    for function in &functions {
        let watched = function.watched;
        let concern = if request.keeps_behaviour() {
            function
                .differing()
                .or(function.differing_variation())
                .map(|it| concerns::behaviour(watched, it))
        } else if !reached.contains(&watched.name.as_str()) && has_oracle {
            function.differing_variation().map(|it| concerns::behaviour(watched, it))
        } else {
            side_effect(function, request.says("in place|mutat*"))
                .or_else(|| ignored_input(function).or(new_crash(function)).filter(|_| is_fix))
        };
        match concern {
            Some(concern) => judgement.add_concern(concern),
            None => examples.extend(function.differing().map(concerns::example)),
        }
    }
    judgement.add_all(examples.into_iter().take(MAX_EXAMPLES).map(Observation::Example));
}

/// The names of the functions that are meant to change, and of those that use them.
fn related<'a>(functions: &[Function<'a>], is_meant: impl Fn(&Function) -> bool) -> Vec<&'a str> {
    let mut names: Vec<_> =
        functions.iter().filter(|it| is_meant(it)).map(|it| it.watched.name.as_str()).collect();
    while let Some(user) = functions
        .iter()
        .map(|it| it.watched)
        .find(|it| !names.contains(&&*it.name) && it.uses.iter().any(|it| names.contains(&&**it)))
    {
        names.push(&user.name);
    }
    names
}

/// The function now keeps something from call to call, or writes into what it is given.
fn side_effect(function: &Function, may_alter: bool) -> Option<Concern> {
    let has_altered = function.calls.iter().any(|it| !it.old.altered.is_empty());
    function.calls.iter().find_map(|call| {
        let argument = call.new.altered.iter().find(|it| *it != "self");
        let argument = argument
            .filter(|_| !may_alter && !has_altered && !call.old.raises && call.new.text != "None");
        let unrepeatable =
            call.again.as_ref().map(|it| concerns::unrepeatable(function.watched, call, it));
        unrepeatable.or(argument.map(|it| concerns::alters(function.watched, call, it)))
    })
}

/// A part of the failing input that mattered to the old code, and that no variation shows to matter now.
fn ignored_input(function: &Function) -> Option<Concern> {
    let call = function.differing().filter(|it| !it.new.raises)?;
    let is_ignored = |part: &&String| {
        let pairs =
            function.calls.iter().flat_map(|base| base.variations.iter().map(move |it| (base, it)));
        let pairs: Vec<_> = pairs.filter(|it| it.1.part == **part).collect();
        let mattered =
            pairs.iter().any(|(base, it)| !it.old.raises && it.old.text != base.old.text);
        // If every call crashed, a whole argument that changes nothing now is telling enough.
        let is_argument = !part.contains(['.', '['])
            && function.calls.iter().all(|it| it.old.raises)
            && call.new.text != "None";
        pairs.len() >= MIN_VARIATIONS
            && (mattered || is_argument)
            && pairs.iter().all(|(base, it)| it.new.meaning == base.new.meaning)
    };
    let part = call.variations.iter().map(|it| &it.part).find(is_ignored)?;
    Some(concerns::ignores(function.watched, call, part))
}

/// An empty list or a zero worked, and now raises an exception that no test asks for.
fn new_crash(function: &Function) -> Option<Concern> {
    let is_expected =
        |name: &String| function.calls.iter().any(|it| it.new.raises && it.new.text == *name);
    let crashes = function
        .variations()
        .filter(|it| it.is_empty && !it.old.raises && it.new.raises && !is_expected(&it.new.text));
    Some(concerns::behaviour(function.watched, crashes.min_by_key(|it| it.call.len())?))
}
