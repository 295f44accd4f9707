//! From a request to a judgement: the change, the settings that count, the cache and the checks.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::cache;
use super::change::{Base, Change, Subject, collect};
use super::problems::Judged;
use crate::config::{Config, NetworkSetting, Overrides, PROJECT_FILE};
use crate::run::{Goal, Reporter};
use crate::shadow::{Shadow, git};
use crate::verdict::Judgement;
use crate::verify::{Depth, Existing, Verifier};

#[derive(Default)]
pub struct Request {
    pub subject: Subject,
    /// What the change was meant to do, in the user's own words.
    pub task: Option<String>,
    /// A command that must pass too.
    pub goal: Option<Goal>,
    pub overrides: Overrides,
    /// The base's settings count as trusted, and the change's never do.
    pub trusts_base: bool,
    pub skips_cache: bool,
}

pub fn run(root: &Path, request: &Request, reporter: &Reporter) -> Result<Judged> {
    let started = Instant::now();
    // Both walk the whole project, so they go side by side. An agent's turn often changes nothing.
    let is_likely_changed = !matches!(request.subject.base, Base::Snapshot(_));
    let (collected, disk) = std::thread::scope(|scope| {
        let disk = (is_likely_changed && git::is_repository(root))
            .then(|| scope.spawn(|| cache::disk_hash(root)));
        (collect(root, &request.subject), disk.and_then(|it| it.join().ok()))
    });
    let Change { view, unseen, hash } = collected?;
    let change = view.proposal();
    let finish = |it: Judged| Judged {
        change: view.proposal(),
        seconds: started.elapsed().as_secs_f64(),
        ..it
    };
    if change.is_empty() {
        return Ok(finish(Judged::new(&Judgement::of_no_change(unseen), &view)));
    }
    let texts = [view.without_edits(), view.clone()].map(|it| it.skim(Path::new(PROJECT_FILE)));
    let config =
        Arc::new(Config::for_change(root, &request.overrides, texts, request.trusts_base)?);
    config.notices.iter().for_each(|notice| reporter.notice(notice));

    let existing = Existing { task: request.task.clone(), goal: request.goal.clone(), unseen };
    let asked = format!("{hash} {existing:?}");
    let key = cache::key(&config, &asked, disk.unwrap_or_else(|| cache::disk_hash(root))?)?;
    if let Some(judged) = cache::find(root, &key).filter(|_| !request.skips_cache) {
        return Ok(finish(Judged { is_cached: true, ..judged }));
    }
    let mut for_checks = Config::clone(&config);
    for_checks.settings.remember_checks &= !request.skips_cache;
    let shadow = Arc::new(Shadow::open(for_checks.into(), reporter.clone())?);
    let judgement = Verifier::for_change(shadow, &view, existing)?.judge(&view, Depth::Thorough)?;
    let is_merge = matches!(request.subject.base, Base::Head) && git::is_merging(root);
    let note = "A merge is in progress, so Rein checked everything that it adds to HEAD.";
    let judged =
        Judged::new(&judgement.clone().with_notes(is_merge.then(|| note.to_owned())), &view);

    let has_network =
        config.settings.check.iter().any(|it| it.network != NetworkSetting::default());
    let lasts = !has_network
        && !judgement.depends_on_the_machine()
        && cache::key(&config, &asked, cache::disk_hash(root)?)? == key;
    cache::keep(root, &key, lasts.then_some(&judged));
    Ok(finish(judged))
}
