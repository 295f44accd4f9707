//! What is published about hosted models, for the many servers that do not say.

use super::protocol::{ModelInfo, Reasoning};
use crate::config::Price;

const ROWS: &str = include_str!("catalogue.tsv");
/// Whose row a model gets when it is reached through someone else.
const MAKERS: &[&str] =
    &["anthropic", "openai", "gemini", "deepseek", "mistral", "moonshot", "xai"];

/// A model that `provider` is not known to sell has its maker's limits, and no price.
pub fn look_up(provider: &str, model: &str) -> ModelInfo {
    let name = model.rsplit('/').next().unwrap_or(model);
    let by_maker = || MAKERS.iter().find_map(|maker| row(maker, name));
    let unpriced = || by_maker().map(|info| ModelInfo { price: None, ..info });
    row(provider, name).or_else(unpriced).unwrap_or_default()
}

fn row(provider: &str, name: &str) -> Option<ModelInfo> {
    let start = format!("{provider}/{name}\t");
    parse(ROWS.lines().find_map(|line| line.strip_prefix(&start))?)
}

fn parse(row: &str) -> Option<ModelInfo> {
    let [window, output, reasoning, prices @ ..]: [&str; 7] =
        Vec::from_iter(row.split('\t')).try_into().ok()?;
    let [input, cached_input, cache_write, output_price] = prices.map(|it| it.parse().ok());
    let price = input.zip(output_price).map(|(input, output)| Price {
        input,
        cached_input,
        cache_write,
        output,
    });
    let reasoning = match reasoning {
        "never" => Reasoning::Never,
        "optional" => Reasoning::Optional,
        "budget" => Reasoning::Budget,
        "between_tools" => Reasoning::BetweenTools,
        "always" => Reasoning::Always,
        _ => return None,
    };
    Some(ModelInfo {
        window: Some(window.parse().ok()?),
        output_limit: output.parse().ok(),
        reasoning: Some(reasoning),
        price,
        ..ModelInfo::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_understood() {
        let rows = Vec::from_iter(ROWS.lines().filter(|it| !it.starts_with('#')));
        assert!(rows.len() > 100);
        for row in rows {
            assert!(parse(row.split_once('\t').unwrap().1).is_some(), "{row}");
        }
    }
}
