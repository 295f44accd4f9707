//! Embeddings of the index's documents, kept on disk by the documents' content.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::hit::{Hit, best};
use crate::config::{Config, ModelSettings, folders};
use crate::context::cache;
use crate::context::index::{Document, Entry, Index, own_ranges, split};
use crate::model::Embedder;
use crate::run::Reporter;
use crate::shadow::View;
use crate::text::Lines;

/// The start of a symbol says most, and small models read little more.
const TEXT_BYTES: usize = 600;
/// Progress is saved after this many.
const BATCH: usize = 256;
/// As many as a run waits for. More are left to the background.
const FEW: usize = 32;
const FORMAT: &[u8] = b"vectors 1";

/// Whether a query waits for the vectors of a project that has none yet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    Wait,
    Background,
}

/// Of unit length, scaled to a byte for each dimension.
#[derive(Serialize, Deserialize)]
struct Vector {
    scale: f32,
    parts: Box<[i8]>,
}

struct Store {
    file: PathBuf,
    vectors: Mutex<HashMap<u64, Vector>>,
    /// Held by the thread that fills it in the background.
    filling: Mutex<()>,
}

/// `None` while too many vectors are still to be made.
pub fn rank<'a>(
    config: &Config,
    reporter: &Reporter,
    index: &'a Index,
    query: &str,
    patience: Patience,
) -> Result<Option<Vec<Hit<'a>>>> {
    let Some(model) = &config.settings.context.embeddings else { return Ok(None) };
    let store = Store::open(config, model)?;
    if patience == Patience::Background && store.missing(index).len() > FEW {
        fill_in_background(config);
        return Ok(None);
    }
    let embedder = connect(config, model)?;
    let query = Vector::new(&embedder.embed(reporter, &[query])?.concat());
    // Another model may have come to answer under the same name.
    store.vectors.lock().retain(|_, vector| vector.parts.len() == query.parts.len());
    store.fill(&embedder, reporter, index)?;
    let vectors = store.vectors.lock();
    let hit = |(entry, document): (&'a Entry, &'a Document)| {
        Some(Hit { entry, document, score: vectors.get(&document.digest)?.similarity(&query) })
    };
    Ok(Some(best(all(index).filter_map(hit).collect())))
}

/// Does nothing unless the user has named an embedding model. A query reports any failure.
pub fn fill_in_background(config: &Config) {
    let Some(model) = config.settings.context.embeddings.clone() else { return };
    let config = config.clone();
    thread::spawn(move || -> Result<()> {
        let store = Store::open(&config, &model)?;
        let Some(_filling) = store.filling.try_lock() else { return Ok(()) };
        let view = View::new(&config.root, Default::default());
        let reporter = Reporter::default();
        store.fill(&connect(&config, &model)?, &reporter, &Index::complete(&view, &reporter)?)
    });
}

/// Keywords can stand in, so a server that is down is not waited for.
fn connect(config: &Config, model: &ModelSettings) -> Result<Embedder> {
    let mut config = config.clone();
    config.settings.provider.retries = config.settings.provider.retries.min(1);
    Embedder::connect(&config, model)
}

fn all<'a>(index: &'a Index) -> impl Iterator<Item = (&'a Entry, &'a Document)> {
    index.entries().flat_map(|entry| entry.documents.iter().map(move |document| (entry, document)))
}

impl Store {
    fn open(config: &Config, model: &ModelSettings) -> Result<Arc<Self>> {
        static OPEN: Mutex<BTreeMap<PathBuf, Arc<Store>>> = Mutex::new(BTreeMap::new());
        let name = [&config.root, Path::new(&model.model)].map(folders::project_key).join("-");
        let file = folders::cache("vectors")?.join(name);
        let load = |file: &PathBuf| {
            let vectors = Mutex::new(cache::read(file, FORMAT).unwrap_or_default());
            Arc::new(Self { file: file.clone(), vectors, filling: Mutex::default() })
        };
        Ok(OPEN.lock().entry(file).or_insert_with_key(load).clone())
    }

    fn missing<'a>(&self, index: &'a Index) -> Vec<(&'a Entry, &'a Document)> {
        let (vectors, mut seen) = (self.vectors.lock(), HashSet::default());
        all(index)
            .filter(|(_, it)| !vectors.contains_key(&it.digest) && seen.insert(it.digest))
            .collect()
    }

    fn fill(&self, embedder: &Embedder, reporter: &Reporter, index: &Index) -> Result<()> {
        let missing = self.missing(index);
        let live: HashSet<u64> = all(index).map(|(_, document)| document.digest).collect();
        for (number, batch) in missing.chunks(BATCH).enumerate() {
            reporter.status(format!("Embedding symbols: {} of {}", number * BATCH, missing.len()));
            let with_text =
                |&(entry, it): &(&Entry, &Document)| Some((it.digest, text_of(index, entry, it)?));
            let (digests, texts): (Vec<_>, Vec<_>) = batch.iter().filter_map(with_text).unzip();
            let made = embedder.embed(reporter, &texts)?;
            let mut vectors = self.vectors.lock();
            vectors.extend(digests.into_iter().zip(made.iter().map(|it| Vector::new(it))));
            // Some old ones stay, for a return to another branch.
            if vectors.len() > 2 * live.len() {
                vectors.retain(|digest, _| live.contains(digest));
            }
            _ = cache::write(&self.file, FORMAT, &*vectors);
        }
        Ok(())
    }
}

/// The name as words, then the code.
fn text_of(index: &Index, entry: &Entry, document: &Document) -> Option<String> {
    let text = index.text(&entry.path).ok().filter(|text| entry.is_of(text))?;
    let (name, ranges) = match document.symbol {
        Some(symbol) => {
            let def = index.file(&entry.path)?.def(symbol as usize);
            (def.qualified_name(), own_ranges(&def.file.outline, def.index))
        }
        None => {
            let (first, last) = (document.first_line as usize, document.last_line as usize);
            (String::new(), vec![Lines::new(&text).byte_range(first, last)])
        }
    };
    let code =
        ranges.into_iter().filter_map(|range| text.get(range)).flat_map(str::split_whitespace);
    let mut words =
        split(&name).chain([":"]).chain(code).take(TEXT_BYTES).collect::<Vec<_>>().join(" ");
    words.truncate(words.floor_char_boundary(TEXT_BYTES));
    Some(words)
}

impl Vector {
    fn new(parts: &[f32]) -> Self {
        let largest = parts.iter().fold(f32::MIN_POSITIVE, |largest, part| largest.max(part.abs()));
        let parts: Box<[i8]> =
            parts.iter().map(|part| (part / largest * 127.0).round() as i8).collect();
        Self { scale: dot(&parts, &parts).max(1.0).sqrt().recip(), parts }
    }

    fn similarity(&self, other: &Self) -> f32 {
        dot(&self.parts, &other.parts) * self.scale * other.scale
    }
}

fn dot(left: &[i8], right: &[i8]) -> f32 {
    let products = left.iter().zip(right).map(|(&a, &b)| i32::from(a) * i32::from(b));
    products.fold(0, i32::wrapping_add) as f32
}
