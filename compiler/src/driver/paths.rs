//! The several ways to spell the path of one file.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Host;

pub fn from_bytes(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The object that `extern { "name" }` means in the file `importer`.
pub fn imported(importer: &Path, name: &[u8]) -> PathBuf {
    importer.with_file_name("").join(from_bytes(&[name, b".o"].concat()))
}

/// The one absolute path of a file, with no link or `..` in it. The file need not exist yet.
pub fn real(path: &Path, host: &dyn Host) -> PathBuf {
    let in_folder = || {
        let folder = host.canonicalize(&Path::new(".").join(path.parent()?)).ok()?;
        Some(folder.join(path.file_name()?))
    };
    host.canonicalize(path).ok().or_else(in_folder).unwrap_or_else(|| path.into())
}

/// The way to the file `to` from the folder of the file `from`.
pub fn between(from: &Path, to: &Path, host: &dyn Host) -> PathBuf {
    let to = real(to, host);
    pathdiff::diff_paths(&to, real(from, host).with_file_name("")).unwrap_or(to)
}

/// The way to a file from the working folder.
pub fn shown(path: &Path, host: &dyn Host) -> PathBuf {
    let path = real(path, host);
    let here = host.canonicalize(Path::new(".")).ok();
    here.and_then(|here| pathdiff::diff_paths(&path, here)).unwrap_or(path)
}

/// A path that no tool can take for an option, or for a file of options.
pub fn argument(path: &Path) -> PathBuf {
    match path.as_os_str().as_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path),
        _ => path.into(),
    }
}

pub fn has_extension(path: &Path, wanted: &[&str]) -> bool {
    path.extension().is_some_and(|own| wanted.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// Whether `path` names an open file descriptor of this process, as `/dev/stdout` does.
pub fn is_file_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|it| path.starts_with(it))
}
