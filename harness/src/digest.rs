//! Fingerprints, which tell whether saved work is still good.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result};
use sha2::{Digest as _, Sha256};
use walkdir::WalkDir;

/// A hash of a series of parts.
#[derive(Clone, Default)]
pub struct Digest(Sha256);

impl Digest {
    pub fn add(&mut self, part: impl AsRef<[u8]>) {
        self.0.update((part.as_ref().len() as u64).to_le_bytes());
        self.0.update(part);
    }

    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        let mut read = || {
            let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
            while let chunk @ [_, ..] = file.fill_buf()? {
                let length = chunk.len();
                self.0.update(chunk);
                file.consume(length);
            }
            io::Result::Ok(())
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Adds the names and contents of a file, or of all the files in a folder.
    pub fn add_tree(&mut self, root: &Path) -> Result<()> {
        for entry in WalkDir::new(root).sort_by_file_name() {
            let entry = entry?;
            self.add(entry.path().strip_prefix(root)?.as_os_str().as_encoded_bytes());
            if entry.file_type().is_file() {
                self.add_file(entry.path())?;
            } else if let Ok(target) = fs::read_link(entry.path()) {
                self.add(target.as_os_str().as_encoded_bytes());
            }
        }
        Ok(())
    }

    /// Adds only the sizes and times of files, for those that are too large to read each time.
    pub fn add_stamps(&mut self, root: &Path) {
        for entry in WalkDir::new(root).sort_by_file_name().into_iter().flatten() {
            let found = entry.metadata().ok().filter(|found| found.is_file());
            let stamp = found.map(|found| (found.len(), found.modified().ok()));
            self.add(format!("{:?} {stamp:?}", entry.file_name()));
        }
    }

    pub fn finish_as_integer(self) -> u64 {
        self.0.finalize()[..8].iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
    }

    pub fn finish(self) -> String {
        self.0.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
