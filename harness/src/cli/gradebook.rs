//! The gradebook options that `uscheck grade` and `uscheck merge` share.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::grade::export::{Gradebook, GradebookScore};
use crate::grade::{GRADEBOOK_FILE, PendingResults, Submission};
use crate::{files, process};

/// The mapping file in the results directory. It is never replaced.
const MAPPING_FILE: &str = "mapping.csv";

#[derive(clap::Args, Debug)]
pub(super) struct GradebookArgs {
    /// A gradebook's CSV export, to be filled in as gradebook.csv
    #[arg(long, value_name = "FILE")]
    pub(super) gradebook: Option<PathBuf>,
    /// The gradebook's column for the scores [default: the rubric's title]
    #[arg(long, value_name = "NAME", requires = "gradebook")]
    column: Option<String>,
    /// A CSV file with the columns submission and student [default: mapping.csv in the results]
    #[arg(long, value_name = "FILE", requires = "gradebook")]
    mapping: Option<PathBuf>,
}

impl GradebookArgs {
    /// Reads the gradebook and the mapping file, if `--gradebook` was passed.
    pub(super) fn read_gradebook(
        &self,
        output_directory: &Path,
        title: &str,
    ) -> Result<Option<Gradebook>> {
        let Some(path) = &self.gradebook else { return Ok(None) };
        let default_mapping = Some(output_directory.join(MAPPING_FILE)).filter(|it| it.exists());
        let mapping_path = self.mapping.clone().or(default_mapping);
        for input in mapping_path.iter().chain([path]) {
            for output in [GRADEBOOK_FILE, "grades.csv"].map(|name| output_directory.join(name)) {
                ensure!(
                    files::resolve_path(input)? != files::resolve_path(&output)?,
                    "{} would be overwritten; move it out of the results directory",
                    input.display()
                );
            }
            process::deny_path(input);
        }
        let mut gradebook = Gradebook::read(path, self.column.as_deref(), title)?;
        if let Some(mapping_path) = mapping_path {
            gradebook.read_mappings(&mapping_path)?;
        }
        Ok(Some(gradebook))
    }

    /// Stages `gradebook` with the scores of `results`, and prints what staff should check.
    ///
    /// `submissions` that are not in `results` belong to other shards. They take part in matching, so
    /// that a conflict between two shards' submissions is detected.
    pub(super) fn write_gradebook(
        &self,
        gradebook: Option<Gradebook>,
        results: &PendingResults,
        submissions: &[Submission],
        output_directory: &Path,
    ) -> Result<()> {
        let (path, stdout) = (output_directory.join(GRADEBOOK_FILE), &mut io::stdout().lock());
        let Some(gradebook) = gradebook else {
            if path.exists() {
                writeln!(
                    stdout,
                    "{GRADEBOOK_FILE} is from an earlier run; --gradebook writes it again"
                )?;
            }
            return Ok(());
        };
        let sheet = &results.report;
        let graded = sheet.entries.iter().map(|entry| {
            let scale = sheet.max_score / sheet.get_max_score(entry);
            (&entry.submission, &entry.identity, entry.score.map(|score| score * scale))
        });
        let ungraded = submissions.iter().map(|it| (&it.name, &it.identity, None));
        let mut identities = HashSet::new();
        let scores: Vec<_> = (graded.chain(ungraded))
            .filter(|&(_, identity, _)| identities.insert(identity))
            .map(|(name, identity, score)| GradebookScore { name, identity, score })
            .collect();
        let filled = gradebook.fill_scores(&scores, sheet.max_score)?;
        results.stage_file(GRADEBOOK_FILE, &filled.csv)?;
        filled.messages.iter().try_for_each(|message| writeln!(stdout, "{message}"))?;
        if let Some(template) = filled.mapping_template {
            let mapping_path = self.mapping.clone().unwrap_or(output_directory.join(MAPPING_FILE));
            if !mapping_path.exists() {
                files::write_atomically(&mapping_path, &template)?;
            }
            writeln!(
                stdout,
                "give each unmatched submission a student in {}, or - for none, and run this again",
                mapping_path.display()
            )?;
        }
        Ok(())
    }
}
