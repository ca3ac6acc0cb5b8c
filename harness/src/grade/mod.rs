//! Grades a class.
//!
//! A [`Rubric`] and its corpus make an [`Exam`]. Each submission is built in a copy and asked the
//! exam's questions, and its verdicts are saved. Points, pages and the [`Sheet`] are worked out from
//! verdicts alone, so a regrade runs only what has no saved verdict.

mod adjustment;
mod answers;
mod baseline;
mod build;
mod class_page;
mod class_run;
mod csv_file;
mod exam;
pub mod export;
mod feedback;
mod late_policy;
mod local_run;
mod merge;
mod number;
mod origin;
mod pools;
#[cfg(test)]
mod property_tests;
mod results;
mod rubric;
mod score;
mod sheet;
mod submission;

use anyhow::{Result, bail};

use answers::Examiner;
pub use class_run::ClassRun;
pub use exam::Exam;
pub use local_run::LocalRun;
pub use merge::merge_shards;
pub use results::{GRADEBOOK_FILE, PendingResults, RegradeOptions};
pub use rubric::{PLACEHOLDER_SEED, Rubric};
pub use sheet::{Entry, SHEET_FILE, Sheet};
pub use submission::{DownloadLayout, Submission, SubmissionSet};

use crate::process;

/// An examiner, if the sandbox can keep everything from the submissions or they are trusted, and
/// if the control run passes.
fn confined_examiner(exam: &Exam, trust: bool) -> Result<Examiner<'_>> {
    // With nowhere to run, the sandbox would seem not to work.
    process::TempDirectory::new()?.check_free_space()?;
    let examiner = Examiner::new(exam)?;
    process::deny_installed_copies(&examiner.builder.toolchain);
    let gaps = process::get_active_layers().list_gaps(&examiner.builder.list_shared_paths());
    if let Some(gap) = gaps.first().filter(|_| !trust) {
        bail!("a submission cannot be confined here: {gap}. To grade all the same, pass --trust");
    }
    exam.run_control()?;
    Ok(examiner)
}
