//! What `prepare = "model"` has spent today, over all projects and editors.

use std::fs;
use std::num::NonZeroU64;
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agent::has_price;
use crate::config::{Settings, folders};
use crate::run::Usage;

/// What a request is taken to have used until its reply tells. A cancelled one never does.
const ASSUMED_TOKENS: u64 = 8_000;

#[derive(Serialize, Deserialize)]
pub struct Spent {
    /// Since 1970, in UTC.
    day: i64,
    tokens: u64,
    cost: f64,
}

impl Spent {
    pub fn today() -> Self {
        let (day, bytes) = (
            Timestamp::now().as_second() / (24 * 60 * 60),
            file().ok().and_then(|it| fs::read(it).ok()),
        );
        let stored = bytes.and_then(|it| serde_json::from_slice::<Self>(&it).ok());
        stored.filter(|it| it.day == day).unwrap_or(Self { day, tokens: 0, cost: 0.0 })
    }

    /// Lowers a run's limits to what is left of the day's. Returns false if nothing is.
    pub fn limit(&self, settings: &mut Settings) -> bool {
        let tokens = NonZeroU64::new(settings.prepare_max_tokens.saturating_sub(self.tokens));
        let cost = settings.prepare_max_cost - self.cost;
        let Some(tokens) = tokens.filter(|_| cost > 0.0) else { return false };
        settings.max_tokens = Some(settings.max_tokens.map_or(tokens, |it| it.min(tokens)));
        let roles = settings.roles.all().map(|it| &it.model);
        if roles.chain(&settings.model).all(|it| has_price(settings, it)) {
            settings.max_cost = Some(settings.max_cost.map_or(cost, |it| it.min(cost)));
        }
        true
    }

    pub fn add_request() -> Result<()> {
        let mut spent = Self::today();
        spent.tokens += ASSUMED_TOKENS;
        spent.save()
    }

    pub fn add_reply(usage: &Usage) -> Result<()> {
        let (mut spent, tokens) =
            (Self::today(), usage.input_tokens.saturating_add(usage.output_tokens));
        if tokens > 0 {
            spent.tokens = spent.tokens.saturating_sub(ASSUMED_TOKENS).saturating_add(tokens);
        }
        spent.cost += usage.cost.unwrap_or_default();
        spent.save()
    }

    fn save(&self) -> Result<()> {
        Ok(fs::write(file()?, serde_json::to_vec(self)?)?)
    }
}

fn file() -> Result<PathBuf> {
    Ok(folders::state("prepare")?.join("spent.json"))
}
