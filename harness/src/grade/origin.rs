//! Detects a submission that may not be its author's own work. The result is a note for staff,
//! and never affects a score.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::Sheet;
use super::submission::{compile_regex, is_binary};
use crate::digest::Digest;
use crate::process::Limits;
use crate::subject::{Compilation, Mode, Product, Source, Subject, Suite};

/// Part of the reference compiler's help text, which survives renaming and stripping.
const REFERENCE_MARKER: &[u8] = b"The reference compiler for University Simple C";
const MAX_SCANNED_BYTES: u64 = 256 << 20;
/// A longer script is a compiler in its own right, not a wrapper.
const MAX_WRAPPER_BYTES: u64 = 8 << 10;
/// How many identical submissions one note names.
const MAX_LISTED_NAMES: usize = 5;
const PROBE_LIMITS: Limits = Limits { time: Duration::from_secs(5), ..Limits::TOOL };

const USC_PROBE: &str = "int main()\n{\n\tint i = 0;\n\tint sum = 0;\n\twhile (i < 9)\n\t{\n\
    \t\tsum = sum + i * 3;\n\t\t++i;\n\t}\n\tprintf(\"%d\\n\", sum);\n\treturn 0;\n}\n";
/// Valid C that is far outside USC.
const C_PROBE: &str = "typedef struct { unsigned bits : 3; double real; } pair;\n\
    int c_only_function(pair *p) { switch (p->bits) { case 1: goto end; } end: return sizeof *p; }\n\
    int main() { pair p = { 1, 2.0 }; return c_only_function(&p) ? 0 : 1; }\n";
const C_PROBE_SYMBOL: &[u8] = b"c_only_function";

/// What is known of a submission apart from its verdicts. All of it is unknown for 0.1.0's results.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Origin {
    /// The digest of the directory or archive as it was submitted.
    pub(super) upload_digest: Option<String>,
    /// The digest of the project's files, whatever directories or archives contained them.
    pub(super) source_digest: Option<String>,
    /// Whether its compiler was built, could be graded, and passed a test.
    pub(super) is_working: Option<bool>,
    /// `None` until its compiler has been inspected.
    pub(super) evidence: Option<Vec<Evidence>>,
}

/// A sign that another compiler does the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Evidence {
    ReferenceOutput,
    ReferenceBinary,
    CFrontEnd,
    ClangScript,
}

impl Evidence {
    fn describe(self) -> &'static str {
        match self {
            Self::ReferenceOutput => "its output is byte-identical to the reference compiler's",
            Self::ReferenceBinary => "it contains a copy of the reference compiler",
            Self::CFrontEnd => "it compiles C that is not USC, as a wrapper around clang would",
            Self::ClangScript => "its compiler is a script that runs clang on C source",
        }
    }
}

fn list_project_files(root: &Path) -> impl Iterator<Item = DirEntry> {
    let entries = WalkDir::new(root).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| entry.file_name() != ".git").flatten();
    entries.filter(|entry| entry.file_type().is_file())
}

/// Returns the digest of the files below `root`, or `None` if there are none.
pub(super) fn compute_source_digest(root: &Path) -> Result<Option<String>> {
    let mut digest = None::<Digest>;
    for entry in list_project_files(root) {
        let digest = digest.get_or_insert_default();
        digest.add(entry.relative_path().as_os_str().as_encoded_bytes());
        digest.add_file(entry.path())?;
    }
    Ok(digest.map(Digest::finish))
}

/// Inspects `compiler`, which was built in `root` as the file `compiler_path`.
pub(super) fn collect_evidence(
    compiler: &Subject,
    root: &Path,
    compiler_path: &Path,
) -> Vec<Evidence> {
    let compile_probe = |text| compile_probe(compiler, text, compiler.modes(Suite::Emit).first()?);
    let reference_evidence = if compile_probe(USC_PROBE).is_some_and(is_reference_output) {
        Some(Evidence::ReferenceOutput)
    } else {
        contains_reference_binary(root).then_some(Evidence::ReferenceBinary)
    };
    let has_symbol = |output: Vec<u8>| memmem::find(&output, C_PROBE_SYMBOL).is_some();
    let clang_evidence = if compile_probe(C_PROBE).is_some_and(has_symbol) {
        Some(Evidence::CFrontEnd)
    } else {
        let script = read_regular_file(&root.join(compiler_path), MAX_WRAPPER_BYTES);
        let is_wrapper = script.is_some_and(|it| runs_clang_on_c(&String::from_utf8_lossy(&it)));
        is_wrapper.then_some(Evidence::ClangScript)
    };
    reference_evidence.into_iter().chain(clang_evidence).collect()
}

fn compile_probe(compiler: &Subject, text: &str, mode: &Mode) -> Option<Vec<u8>> {
    let source = Source { file_name: "sum.usc".to_owned(), text: text.into() };
    match compiler.compile(&source, mode, PROBE_LIMITS) {
        Ok(Compilation::Accepted(_, output)) => output,
        _ => None,
    }
}

fn is_reference_output(output: Vec<u8>) -> bool {
    ["", "-M", "-O", "-M -O", "-OO", "-OOO"].iter().any(|flags| {
        let mode = Mode::new(flags, Product::Bitcode);
        compile_probe(&Subject::Reference, USC_PROBE, &mode).as_ref() == Some(&output)
    })
}

fn read_regular_file(path: &Path, max_bytes: u64) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= max_bytes)?;
    fs::read(path).ok()
}

fn contains_reference_binary(root: &Path) -> bool {
    let binaries = list_project_files(root).filter(|it| is_binary(it.path()).unwrap_or(false));
    let mut contents = binaries.filter_map(|it| read_regular_file(it.path(), MAX_SCANNED_BYTES));
    contents.any(|bytes| memmem::find(&bytes, REFERENCE_MARKER).is_some())
}

/// Using clang to compile C++, to assemble IR or to link does not count.
fn runs_clang_on_c(script: &str) -> bool {
    let clang = compile_regex(r#"(?i)\bclang(-\d+)?["'}]*\s"#);
    let c_input = compile_regex(r#"\s-x\s*c\s|\$[^\s/]*(/[^\s/]*)?\.c["']?\s"#);
    let script = script.replace("\\\n", " ");
    let mut lines = script.split_inclusive('\n').filter(|it| !it.trim_start().starts_with('#'));
    lines.any(|line| {
        let is_runtime = ["runtime", "lib"].iter().any(|word| line.contains(word));
        let reads_c = c_input.is_match(line) && (!is_runtime || line.contains("-x"));
        clang.is_match(line) && line.contains("-emit-llvm") && reads_c
    })
}

/// Recomputes the staff notes of every entry in `report`.
pub(super) fn assign_staff_notes(report: &mut Sheet) {
    let starter = report.starter_origin.clone().unwrap_or_default();
    let mut names_by_digest = HashMap::<_, Vec<_>>::new();
    for entry in &report.entries {
        if let Some(digest) = entry.provenance.origin.source_digest.clone() {
            names_by_digest.entry(digest).or_default().push(entry.submission.clone());
        }
    }
    for entry in &mut report.entries {
        let origin = &entry.provenance.origin;
        // What the starter code shares is the course's choice, not the student's.
        let evidence = (origin.evidence.iter().flatten())
            .filter(|&evidence| !starter.evidence.iter().flatten().any(|it| it == evidence));
        let mut notes: Vec<_> = evidence.map(|evidence| evidence.describe().to_owned()).collect();
        if origin.source_digest.is_some() && origin.source_digest == starter.source_digest {
            notes.push("identical to the starter code".to_owned());
        } else if let Some(digest) = &origin.source_digest {
            let mut names = names_by_digest[digest].clone();
            names.retain(|name| *name != entry.submission);
            if names.len() > MAX_LISTED_NAMES {
                let omitted_count = names.split_off(MAX_LISTED_NAMES).len();
                names.push(format!("and {omitted_count} more"));
            }
            notes.extend((!names.is_empty()).then(|| format!("identical to {}", names.join(", "))));
        }
        notes.extend(entry.provenance.describe_absence().map(str::to_owned));
        entry.provenance.staff_notes = notes;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_clang_as_c_front_end_marks_wrapper() {
        for (script, expected) in [
            ("clang-15 -x c -emit-llvm -c \"$1\" -o - | opt -O1\n", true),
            ("$CLANG -S \\\n -emit-llvm \"$tmp/input.c\" -o out.ll\n", true),
            ("# clang -x c -emit-llvm \"$1\"\n", false),
            ("clang++ -x c++ -emit-llvm main.cpp\n", false),
            ("python3 main.py \"$1\" && clang -c -emit-llvm \"$stem.ll\" -o \"$stem.bc\"\n", false),
            ("clang -c -emit-llvm \"$here/runtime.c\" -o runtime.bc\n", false),
        ] {
            assert_eq!(runs_clang_on_c(script), expected, "{script}");
        }
    }
}
