//! A summary for the page of a GitHub Actions run.

use std::env;
use std::fs::OpenOptions;
use std::io::Write;

use anyhow::{Context, Result};

use crate::text;

/// Keeps the summary well under the 1 MiB past which it is dropped.
const MOST_ROWS: usize = 1000;

/// Adds a table to the step's summary, if this is a step of a workflow.
pub fn append_table(
    heading: &str,
    columns: [&str; 2],
    rows: impl Iterator<Item = [String; 2]>,
) -> Result<()> {
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let mut summary =
        format!("### {}\n\n| {} |\n|---|---|\n", escape_markdown(heading), columns.join(" | "));
    for [first, second] in rows.take(MOST_ROWS) {
        summary += &format!("| {} | {} |\n", escape_markdown(&first), escape_markdown(&second));
    }
    let file = OpenOptions::new().create(true).append(true).open(path);
    file.and_then(|mut file| writeln!(file, "{summary}")).context("cannot write the step's summary")
}

/// Text that Markdown shows as it is.
pub fn escape_markdown(text: &str) -> String {
    let escape = |c: char| if c.is_ascii_punctuation() { format!("\\{c}") } else { c.into() };
    text::clip(text.as_bytes(), text::escape).chars().map(escape).collect()
}
