//! Turns texts into vectors, through `/embeddings` or Ollama's `/api/embed`.

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::Overflow;
use super::endpoint::{Endpoint, process_variable};
use super::error::RequestError;
use super::http::Http;
use super::protocol::items;
use super::providers::Api;
use super::retry::with_retries;
use crate::config::{Config, ModelSettings};
use crate::run::Reporter;
use crate::sort::Sort;

/// A token is at least a byte, so a batch stays within OpenAI's 8,192 each and 300,000 in all.
const LONGEST_INPUT_BYTES: usize = 8_000;
const BATCH_SIZE: usize = 32;
/// A server that refuses even this much has some other trouble.
const SHORTEST_CUT_BYTES: usize = 64;

pub struct Embedder {
    http: Http,
}

impl Embedder {
    /// This checks the settings and contacts nothing.
    pub fn connect(config: &Config, model: &ModelSettings) -> Result<Self> {
        ensure!(
            !model.model.starts_with("anthropic/"),
            "Anthropic has no embedding models. Choose a model from openai, openai-compatible or ollama."
        );
        Ok(Self { http: Http::new(Endpoint::resolve(&config.settings, model, &process_variable)?) })
    }

    /// One vector for each text, in order and all of one length. A text that is too long for the
    /// model is represented by its start.
    pub fn embed(&self, reporter: &Reporter, texts: &[impl AsRef<str>]) -> Result<Vec<Vec<f32>>> {
        let inputs: Vec<&str> =
            texts.iter().map(|text| cut(text.as_ref(), LONGEST_INPUT_BYTES)).collect();
        let mut vectors = Vec::with_capacity(inputs.len());
        for batch in inputs.chunks(BATCH_SIZE) {
            vectors.extend(self.embed_to_fit(reporter, batch)?);
        }
        ensure!(
            vectors.iter().all(|vector| vector.len() == vectors[0].len()),
            "{} sent vectors of different lengths. Check that it is an embedding model.",
            self.http.endpoint.name
        );
        Ok(vectors)
    }

    /// Halves a batch that is too large, and then the one text that is.
    fn embed_to_fit(&self, reporter: &Reporter, batch: &[&str]) -> Result<Vec<Vec<f32>>> {
        match (self.request(reporter, batch), batch) {
            (Err(error), [text]) if error.is::<Overflow>() && text.len() > SHORTEST_CUT_BYTES => {
                self.embed_to_fit(reporter, &[cut(text, text.len() / 2)])
            }
            (Err(error), [_, _, ..]) if error.is::<Overflow>() => {
                let (head, tail) = batch.split_at(batch.len() / 2);
                Ok([self.embed_to_fit(reporter, head)?, self.embed_to_fit(reporter, tail)?]
                    .concat())
            }
            (result, _) => result,
        }
    }

    fn request(&self, reporter: &Reporter, batch: &[&str]) -> Result<Vec<Vec<f32>>> {
        let endpoint = &self.http.endpoint;
        let path = if endpoint.api == Api::Ollama { "embed" } else { "embeddings" };
        let body = json!({"model": endpoint.model, "input": batch}).to_string();
        with_retries(reporter, &self.http, async |idle_timeout| {
            let answer = self.http.json(path, Some(body.clone()), idle_timeout).await?;
            if !answer["error"].is_null() {
                return Err(RequestError::in_stream(&answer));
            }
            vectors(&answer).filter(|vectors| vectors.len() == batch.len()).ok_or_else(|| {
                RequestError::Fatal(
                    "the answer is not one vector for each text. Check that it is an embedding model".into(),
                )
            })
        })
    }
}

/// The start of `text`, and never nothing, which servers refuse.
fn cut(text: &str, bytes: usize) -> &str {
    if text.is_empty() { " " } else { &text[..text.floor_char_boundary(bytes)] }
}

fn vectors(answer: &Value) -> Option<Vec<Vec<f32>>> {
    let mut entries: Vec<&Value> = items(&answer["data"]).iter().collect();
    entries.stable_sort_by_key(|entry| entry["index"].as_u64());
    let listed = entries.into_iter().map(|entry| &entry["embedding"]);
    let is_valid = |vector: &Vec<f32>| !vector.is_empty() && vector.iter().all(|it| it.is_finite());
    let read = |vector: &Value| Vec::deserialize(vector).ok().filter(is_valid);
    listed.chain(items(&answer["embeddings"])).map(read).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_come_in_the_order_of_their_texts_or_not_at_all() {
        let expected = Some(vec![vec![1.0], vec![0.5]]);
        let data = json!([{"index": 1, "embedding": [0.5]}, {"index": 0, "embedding": [1]}]);
        assert_eq!(vectors(&json!({"data": data})), expected);
        assert_eq!(vectors(&json!({"embeddings": [[1], [0.5]]})), expected);
        for unsound in [json!([]), json!([1e300]), json!([[1.0]]), json!("AAA=")] {
            assert_eq!(vectors(&json!({"embeddings": [[1], unsound]})), None);
        }
    }
}
