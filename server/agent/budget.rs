//! The limits on steps, tokens, cost and time, shared by every conversation of a turn.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use super::models::lacks_a_price;
use crate::config::{Price, Settings};
use crate::model::{Model, Reply};
use crate::run::{Cancelled, Reporter, Usage, runtime};
use crate::text::count;

pub struct Budget {
    pub max_steps: u32,
    max_tokens: Option<u64>,
    max_time: Option<Duration>,
    max_cost: Option<f64>,
    prices: BTreeMap<String, Price>,
    started: Instant,
    usage: Mutex<Usage>,
}

/// A limit was reached. The text says which, and how to raise it.
#[derive(Debug)]
pub struct Exhausted(pub String);

impl std::fmt::Display for Exhausted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Exhausted {}

impl Budget {
    pub fn new(settings: &Settings) -> Self {
        Self {
            max_steps: settings.max_steps.get(),
            max_tokens: settings.max_tokens.map(u64::from),
            max_time: settings.max_seconds.map(|seconds| Duration::from_secs(seconds.get())),
            max_cost: settings.max_cost,
            prices: settings.prices.clone(),
            started: Instant::now(),
            usage: Mutex::default(),
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn out_of_steps(&self) -> String {
        format!(
            "stopped at the limit of {} (`--max-steps`)",
            count(self.max_steps as usize, "step")
        )
    }

    /// Fails with [`Exhausted`] at a limit. `send` gets a reporter that the time limit cancels.
    pub fn request(
        &self,
        reporter: &Reporter,
        model: &dyn Model,
        send: impl FnOnce(&Reporter) -> Result<Reply>,
    ) -> Result<Reply> {
        self.ensure_left()?;
        let price = self.prices.get(model.name()).copied().or_else(|| model.facts(reporter).price);
        reporter.ensure_running()?;
        ensure!(price.is_some() || self.max_cost.is_none(), lacks_a_price(model.name()));
        let timed = reporter.child();
        let alarm = self.max_time.map(|max_time| {
            let (timed, left) = (timed.clone(), max_time.saturating_sub(self.elapsed()));
            runtime().spawn(async move {
                tokio::time::sleep(left).await;
                timed.cancel();
            })
        });
        let mut reply = send(&timed);
        alarm.inspect(|alarm| alarm.abort());
        match &mut reply {
            Ok(reply) => {
                let cost = price.map(|price| cost(&price, reply));
                reply.usage = Usage { requests: 1, cost, ..reply.usage };
                *self.usage.lock() += reply.usage;
            }
            Err(error) if error.is::<Cancelled>() => {
                reporter.ensure_running()?;
                self.ensure_left()?;
            }
            Err(_) => {}
        }
        reply
    }

    pub fn requests(&self) -> u32 {
        self.usage.lock().requests.try_into().unwrap_or(u32::MAX)
    }

    pub fn is_spent(&self) -> bool {
        self.ensure_left().is_err()
    }

    fn ensure_left(&self) -> Result<(), Exhausted> {
        let usage = *self.usage.lock();
        let spent_tokens = usage.input_tokens.saturating_add(usage.output_tokens);
        if let Some(limit) = self.max_tokens.filter(|&limit| spent_tokens >= limit) {
            return Err(Exhausted(format!(
                "stopped at the limit of {limit} tokens (`max_tokens`)"
            )));
        }
        if let Some(limit) = self.max_cost.filter(|&limit| usage.cost.is_some_and(|it| it >= limit))
        {
            return Err(Exhausted(format!(
                "stopped at the spending limit of {limit} (`max_cost`)"
            )));
        }
        if let Some(limit) = self.max_time.filter(|&limit| self.elapsed() >= limit) {
            let seconds = limit.as_secs();
            return Err(Exhausted(format!(
                "stopped at the time limit of {seconds} s (`max_seconds`)"
            )));
        }
        Ok(())
    }
}

fn cost(price: &Price, reply: &Reply) -> f64 {
    let (usage, written) = (reply.usage, reply.cache_write_tokens);
    let fresh = usage.input_tokens.saturating_sub(usage.cached_tokens).saturating_sub(written)
        as f64
        * price.input;
    let written = written as f64 * price.cache_write.unwrap_or(price.input);
    let cached = usage.cached_tokens as f64 * price.cached_input.unwrap_or(price.input);
    (fresh + written + cached + usage.output_tokens as f64 * price.output) / 1e6
}
