//! Each `transcripts/**/NAME.txt` is a test: some files, then shell commands with what they print.
//!
//! ```text
//! What the test shows.
//! needs: cc gdb
//! --- folder/file.usc
//! The file's contents.
//! $ a command
//! > its second line
//! Its stdout and stderr.
//! [its status, unless that is 0]
//! ```
//!
//! The commands share a folder and nothing else. With `BLESS=1`, what they print is rewritten.

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Failed, Trial};
use similar::TextDiff;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/uscc/transcripts");

pub fn trials() -> Vec<Trial> {
    let trial = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let needs = text.lines().find_map(|line| line.strip_prefix("needs:")).unwrap_or_default();
        let name = path.strip_prefix(FOLDER).unwrap().with_extension("").display().to_string();
        let script = text.clone();
        super::test(name, needs, move |folder| check(&path, &script, folder))
    };
    super::files(FOLDER).map(trial).collect()
}

fn check(path: &Path, expected: &str, folder: &Path) -> Result<(), Failed> {
    let (setting, commands) = expected.split_once("\n$ ").ok_or("there is no command")?;
    for file in setting.split("\n--- ").skip(1) {
        let (name, contents) = file.split_once('\n').unwrap_or((file, ""));
        fs::create_dir_all(folder.join(name).with_file_name(""))?;
        fs::write(folder.join(name), format!("{contents}\n"))?;
    }
    let mut found = format!("{setting}\n");
    for step in commands.split("\n$ ") {
        let mut lines = step.lines();
        let first = lines.next().into_iter();
        let command: Vec<_> = first.chain(lines.map_while(|it| it.strip_prefix("> "))).collect();
        found +=
            &format!("$ {}\n{}", command.join("\n> "), super::shell(&command.join("\n"), folder));
    }
    if found == expected {
        Ok(())
    } else if std::env::var_os("BLESS").is_some() {
        Ok(fs::write(path, found)?)
    } else {
        Err(TextDiff::from_lines(expected, &found).unified_diff().into())
    }
}
