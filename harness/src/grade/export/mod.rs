//! Grading platforms: the package that a platform runs, and the results and gradebooks it reads.

mod autograde;
mod binary;
mod classroom50;
mod contents;
mod course;
mod gradebook;
mod gradescope;
mod package;
mod summary;

pub use autograde::autograde_submission;
pub use gradebook::{Gradebook, GradebookScore};
pub use package::{build_package, check_package_output};

/// A service that runs autograders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Platform {
    /// Gradescope, which reads results.json
    Gradescope,
    /// Classroom 50, which reads result.json and release-body.md
    Classroom50,
}
