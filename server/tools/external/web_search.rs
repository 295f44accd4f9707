//! `web_search`: the results of a SearXNG-style JSON endpoint that the user names.

use anyhow::{Context, Result};
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::http::{self, Addresses};
use crate::tools::error::{Reply, reject};
use crate::tools::output;
use crate::tools::tool::{Effect, Tool, Workspace};

const MAX_RESULTS: usize = 8;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    query: String,
}

pub fn tool(endpoint: &str) -> Result<Tool> {
    let url = Url::parse(endpoint).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.context("`web.search_url` must be an address such as http://localhost:8888/search")?;
    Ok(Tool::new("web_search", "Search the web.", Effect::Reads, move |workspace, arguments| {
        run(workspace, url.clone(), arguments)
    }))
}

fn run(workspace: &Workspace, mut url: Url, Arguments { query }: Arguments) -> Reply {
    url.query_pairs_mut().append_pair("q", &query).append_pair("format", "json");
    let page = http::get(workspace, &url, Addresses::Any)?;
    let answer: Value = serde_json::from_str(&page.text).unwrap_or_default();
    let Some(results) = answer["results"].as_array().filter(|_| page.status.is_success()) else {
        let fault = format!("The search endpoint answered {} with no JSON results.", page.status);
        workspace
            .reporter
            .advise(format!("{fault} Check `web.search_url`, and that it allows format=json."));
        reject!("{fault} Go on without it.");
    };
    let describe = |result: &Value| {
        let [title, url, content] =
            ["title", "url", "content"].map(|key| result[key].as_str().unwrap_or_default());
        format!("{title}\n{url}\n{}\n\n", output::clip(content, 400))
    };
    Ok(match results.is_empty() {
        true => "No results. Try other words.".into(),
        false => results.iter().take(MAX_RESULTS).map(describe).collect(),
    })
}
