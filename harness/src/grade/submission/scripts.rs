//! Restores what scripts lose on their way through Windows: LF line endings and execute permission.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::tree::{self, TreeIndex};
use crate::text;

/// The extensions of scripts that need no `#!` line, because they are sourced or passed by name.
const SCRIPT_EXTENSIONS: [&str; 5] = ["sh", "bash", "env", "sed", "awk"];
const MAX_SCRIPT_BYTES: u64 = 4 << 20;

/// Makes scripts and ELF programs executable, and converts scripts with CR LF line endings to LF.
/// Returns the paths of the converted scripts.
pub(super) fn repair_scripts(tree: &Path) -> io::Result<Vec<PathBuf>> {
    let mut converted_scripts = Vec::new();
    for path in TreeIndex::scan(tree)?.files {
        let prefix = tree::read_prefix(&path, 8)?;
        let is_script = text::without_bom(&prefix).starts_with(b"#!")
            || SCRIPT_EXTENSIONS.contains(&tree::get_extension(&path));
        if !is_script && !prefix.starts_with(b"\x7fELF") {
            continue;
        }
        let metadata = path.metadata()?;
        if metadata.permissions().mode() & 0o100 == 0 {
            let mode = metadata.permissions().mode() | 0o111;
            fs::set_permissions(&path, Permissions::from_mode(mode))?;
        }
        if is_script && metadata.len() <= MAX_SCRIPT_BYTES {
            let contents = fs::read(&path)?;
            if let Some(converted) = convert_line_endings(&contents) {
                fs::write(&path, converted)?;
                converted_scripts.push(path);
            }
        }
    }
    Ok(converted_scripts)
}

/// Returns `script` without CR LF and a byte order mark, or `None` if it has neither or must keep them.
fn convert_line_endings(script: &[u8]) -> Option<Vec<u8>> {
    let body = text::without_bom(script);
    let first_line = body.split_inclusive(|&byte| byte == b'\n').next()?;
    // In a script that otherwise uses LF, a CR may be data in a here-document.
    let may_contain_data =
        !first_line.ends_with(b"\r\n") && memchr::memmem::find(body, b"<<").is_some();
    let converted = if may_contain_data { body.to_vec() } else { text::with_lf(body) };
    (converted != script && !script.contains(&0)).then_some(converted)
}
