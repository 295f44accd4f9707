//! Tells, without reading any file, whether what a check can see of the disk has changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::area::Area;
use super::files::Stamp;
use super::products::Product;
use super::scan::Scan;
use super::slot::venv::site_packages;

/// The stamp of every source, of each thing that is ignored and of each environment's folder of
/// packages. It leaves out history, builds and caches, which no check's result depends on.
pub fn stamps(root: &Path) -> anyhow::Result<BTreeMap<PathBuf, Stamp>> {
    let area = Area::find(root)?;
    let scan = Scan::new(&area, &Scan::default());
    let mut stamps = BTreeMap::from_iter(scan.sources);
    for (path, product) in scan.ignored.into_iter().filter(|it| !it.0.ends_with(".git")) {
        let full = area.top.join(&path);
        let watched = match product {
            Some(Product::Build | Product::Output | Product::Cache) => Vec::new(),
            Some(Product::Environment) => site_packages(&full),
            _ => vec![full],
        };
        stamps.extend(watched.into_iter().filter_map(|it| Some((it.clone(), Stamp::at(&it)?))));
    }
    Ok(stamps)
}
