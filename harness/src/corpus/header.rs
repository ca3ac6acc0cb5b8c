//! The comment that opens a case.
//!
//! ```text
//! // The divisor is zero, but the loop never runs.
//! // stage: 5
//! // tags: trapping
//! // rules: opt.trap
//! ```

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;

use super::Stage;
use crate::subject::Suite;
use crate::text;

/// What a case says of itself. Every part is optional.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// What it checks.
    pub description: String,
    /// The assignment that it is aimed at.
    pub stage: Option<Stage>,
    /// Names by which it can be switched on and off, some of which ask for checks on shape.
    pub tags: Vec<String>,
    /// The rules of the language reference that it checks.
    pub rules: Vec<String>,
    /// The message of each error that it has, in order.
    pub errors: Vec<Vec<u8>>,
    listed_suites: Option<Vec<Suite>>,
}

impl Header {
    /// Reads the comment lines at the top of a source.
    pub fn parse(source: &[u8]) -> Result<Self> {
        let mut header = Self::default();
        let lines = text::without_bom(source).split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        for (line, number) in lines.zip(1..).filter(|(line, _)| !line.is_empty()) {
            let Some(comment) = line.strip_prefix(b"//") else { break };
            header.read(comment.trim_ascii()).with_context(|| format!("line {number}"))?;
        }
        Ok(header)
    }

    fn read(&mut self, comment: &[u8]) -> Result<()> {
        let mut halves = comment.splitn(2, |&byte| byte == b':');
        let key = halves.next().unwrap_or_default().trim_ascii().to_ascii_lowercase();
        let value = halves.next().map(<[u8]>::trim_ascii);
        match (key.strip_suffix(b"s").unwrap_or(&key), value) {
            (b"stage", Some(value)) => self.stage = Some(text::escape(value).parse()?),
            (b"tag", Some(value)) => self.tags.extend(words(value)),
            (b"rule", Some(value)) => self.rules.extend(words(value)),
            (b"error", Some(value)) => self.errors.push(value.to_vec()),
            (b"suite", Some(value)) => {
                for name in words(value) {
                    let suite = Suite::from_str(&name, true);
                    let suite = suite.map_err(|_| anyhow!("no suite is called '{name}'"))?;
                    self.listed_suites.get_or_insert_default().push(suite);
                }
            }
            _ => {
                let longer = format!("{} {}", self.description, text::escape(comment));
                longer.trim().clone_into(&mut self.description);
            }
        }
        Ok(())
    }

    /// Whether a line of a source names an error.
    pub fn names_an_error(line: &[u8]) -> bool {
        Self::parse(line).is_ok_and(|header| !header.errors.is_empty())
    }

    /// Whether the case is meant for a suite, or `None` if it has neither a stage nor a list.
    pub fn asks_for(&self, suite: Suite) -> Option<bool> {
        if let Some(listed) = &self.listed_suites {
            return Some(listed.contains(&suite));
        }
        Some(match self.stage? {
            Stage::Parser => matches!(suite, Suite::Parse | Suite::Semantic),
            stage if stage == Stage::Semantics || !self.errors.is_empty() => {
                suite == Suite::Semantic
            }
            _ => !matches!(suite, Suite::Parse | Suite::Semantic),
        })
    }
}

fn words(list: &[u8]) -> Vec<String> {
    let list = text::escape(&list.to_ascii_lowercase()).replace("\\t", " ");
    list.split([',', ';', ' ']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_key_and_stops_at_the_code() {
        let source = b"// Note: two\n// lines.\n// stage: 2\n// tags: a, b\n// rules: x.y\n\
            // error: Expected: ; but saw: }\nint f\n// tags: c\n";
        let header = Header::parse(source).unwrap();
        assert_eq!(header.description, "Note: two lines.");
        assert_eq!(header.stage, Some(Stage::Semantics));
        assert_eq!(header.tags, ["a", "b"]);
        assert_eq!(header.rules, ["x.y"]);
        assert_eq!(header.errors, [b"Expected: ; but saw: }"]);
    }

    #[test]
    fn the_way_it_was_saved_does_not_matter() {
        let saved = Header::parse(b"\xEF\xBB\xBF\r\n//Stage : 3\r\n\r\n  // TAG: A;\tb\r\n");
        assert_eq!(saved.unwrap(), Header::parse(b"// stage: 3\n// tags: a, b\n").unwrap());
    }

    #[test]
    fn a_bad_value_names_its_line() {
        let error = Header::parse(b"// Fine.\n// suites: emit, omit\n").unwrap_err();
        assert_eq!(format!("{error:#}"), "line 2: no suite is called 'omit'");
    }
}
