//! Joins the shards of a campaign.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::{RECORD_FILE, Record, Settings, page};
use crate::files;
use crate::shard::{self, Shard};

/// Writes the whole campaign to `out`, with the findings that several shards share given once.
pub fn merge(folders: &[PathBuf], out: &Path) -> Result<Record> {
    let records: Vec<_> =
        folders.iter().map(|folder| Record::load(folder)).collect::<Result<_>>()?;
    shard::check_whole(records.iter().map(|record| record.settings.shard))?;
    let as_whole = |record: &Record| Settings { shard: Shard::WHOLE, ..record.settings.clone() };
    let mut whole = Record::new(as_whole(&records[0]));
    for (folder, record) in folders.iter().zip(&records) {
        // Each machine may keep the compiler somewhere else.
        let settings = Settings { compiler: whole.settings.compiler.clone(), ..as_whole(record) };
        if let Some(setting) = whole.settings.difference(&settings) {
            bail!("{} is from a campaign with another {setting}", folder.display());
        }
    }
    let _claim = files::claim_folder(out, RECORD_FILE)?;
    let is_free = !out.join(RECORD_FILE).exists() || Record::load(out)?.fingerprint.is_empty();
    ensure!(is_free, "{} holds a campaign of its own; name a new folder", out.display());
    whole.save(out)?;

    for record in &records {
        whole.absorb(record);
    }
    let findings = folders.iter().zip(&records);
    let mut findings: Vec<_> =
        findings.flat_map(|(at, record)| record.findings.iter().map(move |f| (at, f))).collect();
    findings.sort_by_key(|(_, finding)| (finding.is_fixed, finding.source.len()));
    for (folder, finding) in findings {
        if let Some(known) = whole.findings.iter_mut().find(|known| known.explains(finding)) {
            known.duplicates += 1 + finding.duplicates;
            continue;
        }
        finding.fill_folder(out, |draft| {
            fs::read_dir(finding.folder(folder))?
                .flatten()
                .filter(|entry| entry.path().is_file())
                .try_for_each(|entry| {
                    fs::copy(entry.path(), draft.join(entry.file_name())).map(drop)
                })
        })?;
        whole.findings.push(finding.clone());
    }
    whole.add_time(std::time::Duration::ZERO);
    whole.save(out)?;
    page::write(&whole, out)?;
    Ok(whole)
}

impl Record {
    fn absorb(&mut self, shard: &Self) {
        self.programs += shard.programs;
        self.unusable += shard.unusable;
        self.source_bytes += shard.source_bytes;
        self.seconds = self.seconds.max(shard.seconds);
        self.skipped.extend(shard.skipped.clone());
        shard.legs.iter().for_each(|(&leg, runs)| *self.legs.entry(leg).or_default() += runs);
        for (&feature, theirs) in &shard.features {
            let reach = self.features.entry(feature).or_default();
            reach.programs += theirs.programs;
            reach.failures += theirs.failures;
        }
    }
}
