//! Bitcode of any origin: running it on `lli`, and importing it for our own interpreter.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use anyhow::{Result, bail};
use sha2::{Digest, Sha256};
use uscc::ir::Module;

use super::{Execution, interpreter};
use crate::process::{self, ExitReason, Limits, TempDirectory};
use crate::tools::{self, Llvm};

/// Precedes the writer's major version in LLVM's error for bitcode that it cannot read.
const PRODUCER_LABEL: &str = "Producer: 'LLVM";

/// Whether a file begins as bitcode does, bare or in Apple's wrapper. `lli` would also run IR text.
pub fn is_bitcode(file: &[u8]) -> bool {
    file.starts_with(b"BC\xC0\xDE") || file.starts_with(b"\xDE\xC0\x17\x0B")
}

/// Runs bitcode on `lli`, which verifies it first.
pub fn run(llvm: &Llvm, bitcode: &[u8], limits: Limits) -> Result<Execution> {
    let folder = TempDirectory::new()?;
    folder.write("program.bc", bitcode)?;
    let finished = process::run(&llvm.lli, &["program.bc"], &folder, limits)?;
    // A USC program cannot write to stderr, so this is lli itself giving up.
    if finished.stderr.is_empty() || !matches!(finished.exit_reason, ExitReason::Exited(1..)) {
        return Ok(Execution::Ran(finished));
    }
    tools::check_tool_starts(&llvm.lli)?;
    if tools::number_after(PRODUCER_LABEL, &finished.stderr).is_some()
        && let Some(producer) = find_unreadable_producer(llvm, bitcode)?
        && producer > llvm.version
    {
        bail!(
            "the compiler writes bitcode of LLVM {producer}, which LLVM {} cannot read: \
             install LLVM {producer} or later",
            llvm.version
        );
    }
    Ok(Execution::Refused(finished.stderr))
}

/// Returns the version of LLVM that wrote `bitcode`, if `llvm` cannot read it. The file is not run,
/// because a program can print the same message.
fn find_unreadable_producer(llvm: &Llvm, bitcode: &[u8]) -> Result<Option<u32>> {
    let Some(disassembler) = llvm.tool("llvm-dis") else { return Ok(None) };
    let directory = TempDirectory::new()?;
    directory.write("program.bc", bitcode)?;
    let errors = tools::run(&disassembler, &["program.bc"], &directory)?.stderr;
    Ok(tools::number_after(PRODUCER_LABEL, &errors))
}

/// The version of LLVM, and the hash of a bitcode file.
type CacheKey = (u32, [u8; 32]);

/// The text of verified bitcode files. Reruns produce the same file for a test, and so do many
/// submissions that share starter code.
#[derive(Default)]
struct TextCache {
    texts: HashMap<CacheKey, Arc<[u8]>>,
    total_bytes: usize,
}

static TEXT_CACHE: LazyLock<Mutex<TextCache>> = LazyLock::new(Mutex::default);

impl TextCache {
    const MAX_BYTES: usize = 16 << 20;

    fn insert(&mut self, key: CacheKey, text: &Arc<[u8]>) {
        if self.total_bytes > Self::MAX_BYTES {
            *self = Self::default();
        }
        self.total_bytes += text.len();
        self.texts.insert(key, text.clone());
    }
}

/// Imports bitcode files, starting each tool once for them all.
///
/// A module comes back only if LLVM's verifier and ours both accept it. `None` is no verdict: such
/// a file is for [`run`] to judge.
pub fn import(llvm: &Llvm, files: &[&[u8]]) -> Result<Vec<Option<Module>>> {
    let (Some(linker), Some(disassembler)) = (llvm.tool("llvm-link"), llvm.tool("llvm-dis")) else {
        tools::allow_missing_tool(&format!("LLVM {} lacks llvm-link or llvm-dis", llvm.version))?;
        return Ok(files.iter().map(|_| None).collect());
    };
    let keys = files.iter().map(|file| (llvm.version, Sha256::digest(file).into()));
    let keys: Vec<CacheKey> = keys.collect();
    let lock_cache = || TEXT_CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let cached: Vec<_> = keys.iter().map(|key| lock_cache().texts.get(key).cloned()).collect();
    let folder = TempDirectory::new()?;
    let mut names = Vec::new();
    for (index, file) in files.iter().enumerate().filter(|(index, _)| cached[*index].is_none()) {
        folder.write(names.push_mut(format!("{index}.bc")), file)?;
    }
    // llvm-dis does not verify, and llvm-link is the one tool that verifies many files in a call.
    // It checks each input when the debug type map is off, and so links next to nothing.
    let verify =
        ["--disable-debug-info-type-map", "--disable-lazy-loading", "--only-needed", "-o=linked"];
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let valid = accepted_by(&linker, &verify, &names, &folder)?;
    let readable = accepted_by(&disassembler, &[], &valid, &folder)?;
    let read_text = |index: usize| {
        let is_readable = readable.contains(&format!("{index}.bc").as_str());
        let text: Arc<[u8]> = folder.read(&format!("{index}.ll")).filter(|_| is_readable)?.into();
        lock_cache().insert(keys[index], &text);
        Some(text)
    };
    let texts =
        cached.into_iter().enumerate().map(|(index, text)| text.or_else(|| read_text(index)));
    Ok(texts.map(|text| interpreter::load(&text?).ok()).collect())
}

/// The files on which a tool succeeds. It stops at the first bad one, so a failed batch is halved.
fn accepted_by<'a>(
    tool: &Path,
    flags: &[&str],
    names: &[&'a str],
    folder: &TempDirectory,
) -> Result<Vec<&'a str>> {
    if names.is_empty() || tools::run(tool, &[flags, names].concat(), folder)?.succeeded() {
        return Ok(names.to_vec());
    } else if names.len() == 1 {
        return Ok(Vec::new());
    }
    let (first, second) = names.split_at(names.len() / 2);
    let mut accepted = accepted_by(tool, flags, first, folder)?;
    accepted.extend(accepted_by(tool, flags, second, folder)?);
    Ok(accepted)
}
