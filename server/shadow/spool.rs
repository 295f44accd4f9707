//! Long texts that a run may need again, kept out of memory. They are in one file with no name,
//! which the system deletes however Rein ends.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use crate::config::folders;

#[derive(Default)]
pub struct Spool(Mutex<Option<Arc<Mutex<File>>>>);

#[derive(Debug, Clone)]
pub struct Spooled {
    file: Arc<Mutex<File>>,
    start: u64,
    bytes: usize,
}

impl Spool {
    pub fn add(&self, text: &str) -> Result<Spooled> {
        let file = match &mut *self.0.lock() {
            Some(file) => file.clone(),
            // The system's temporary folder may be in memory.
            none => {
                let file = tempfile::tempfile_in(folders::cache("output")?)?;
                none.insert(Arc::new(Mutex::new(file))).clone()
            }
        };
        let mut writer = file.lock();
        let start = writer.seek(SeekFrom::End(0))?;
        writer.write_all(text.as_bytes())?;
        Ok(Spooled { file: file.clone(), start, bytes: text.len() })
    }
}

impl Spooled {
    pub fn read(&self) -> io::Result<String> {
        let (mut file, mut text) = (self.file.lock(), String::with_capacity(self.bytes));
        file.seek(SeekFrom::Start(self.start))?;
        (&*file).take(self.bytes as u64).read_to_string(&mut text)?;
        Ok(text)
    }
}
