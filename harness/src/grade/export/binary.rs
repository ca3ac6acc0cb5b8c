//! Adds `uscheck` itself to a package.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::contents::PackageContents;
use crate::process::TempDirectory;
use crate::tools;

/// How the `uscheck` launcher script begins in the packages of every release.
pub(super) const LAUNCHER_PREFIX: &str = "#!/bin/sh\nbin=$(dirname \"$0\")/bin\n";

/// Adds `binary` and its launcher. A dynamically linked binary comes with its loader and libraries,
/// which the launcher uses if those of the platform's image cannot run it.
pub(super) fn add_binary(binary: &Path, contents: &mut PackageContents) -> Result<()> {
    let bytes = fs::read(binary).with_context(|| format!("cannot read {}", binary.display()))?;
    ensure!(
        bytes.starts_with(b"\x7fELF"),
        "{} is not a Linux executable; pass a uscheck built for Linux to --binary",
        binary.display()
    );
    let mut launcher = format!("{LAUNCHER_PREFIX}export USCHECK_EMBEDDED_CORPUS=1\n");
    for library in list_libraries(&bytes)? {
        let name = library.rsplit('/').next().unwrap_or(&library);
        if name.starts_with("ld-") {
            launcher += &format!(
                "\"$bin/uscheck\" --version >/dev/null 2>&1 ||\n    \
                 exec \"$bin/{name}\" --library-path \"$bin\" \"$bin/uscheck\" \"$@\"\n"
            );
        }
        contents.add_file(format!("bin/{name}"), fs::read(&library)?);
    }
    contents.add_file("bin/uscheck", bytes);
    contents.add_file("uscheck", launcher + "exec \"$bin/uscheck\" \"$@\"\n");
    Ok(())
}

fn list_libraries(executable: &[u8]) -> Result<Vec<String>> {
    let Ok(ldd) = which::which("ldd") else { return Ok(Vec::new()) };
    let directory = TempDirectory::new()?;
    directory.write("program", executable)?;
    directory.seal()?;
    let stdout = tools::run(&ldd, &["./program"], &directory)?.stdout;
    let listing = String::from_utf8_lossy(&stdout);
    Ok(listing.split_whitespace().filter(|word| word.starts_with('/')).map(Into::into).collect())
}
