//! Compares what the command prints with a file, or with `BLESS=1` rewrites the file.

use std::ffi::OsString;

use datatest_stable::Utf8Path;
use similar::TextDiff;
use uscc::driver::{self, MemoryHost};

/// Compiles a source with the flags on its first line, and `more`.
pub fn check(source: &str, more: &str, golden: &Utf8Path) -> datatest_stable::Result<()> {
    let flags = source.lines().next().and_then(|line| line.strip_prefix("// flags:"));
    let flags = flags.ok_or("the first line must be `// flags: ...`")?;
    let command = format!("{flags} {more} case.usc");
    let args: Vec<OsString> = command.split_whitespace().map(Into::into).collect();
    let mut host = MemoryHost::default();
    host.files.insert("case.usc".into(), source.into());
    let status = driver::run(&args, &mut host);
    assert_eq!(status, 0, "{}", String::from_utf8_lossy(&host.stderr));
    let found = String::from_utf8(host.stdout)?;
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(golden, &found)?;
    }
    let expected = std::fs::read_to_string(golden)?;
    assert!(
        found == expected,
        "{golden}:\n{}",
        TextDiff::from_lines(&expected, &found).unified_diff()
    );
    Ok(())
}
