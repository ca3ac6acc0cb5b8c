//! Identifies and removes the outputs and caches of a student's own builds.
//!
//! A file is removed only on evidence that a build recreates it. Any other prebuilt file may be an
//! input, so it is kept, and `timestamps` makes it older than every source.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::makefile::{MakefileRules, has_makefile, is_generated_by_cmake};
use super::tree::{self, TreeIndex, get_extension, get_file_name};

const C_FAMILY: &[&str] = &["c", "cc", "cpp", "cxx", "c++", "C", "s", "S", "asm", "l", "y"];
/// The extensions of object files, each with the extensions of its possible sources.
const OBJECT_TYPES: [(&[&str], &[&str]); 5] = [
    (&["o", "obj", "lo"], C_FAMILY),
    (&["gch", "pch"], &["h", "hh", "hpp", "hxx"]),
    (&["class"], &["java", "kt", "scala"]),
    (&["o", "cmi", "cmo", "cmx"], &["ml", "mli", "mll", "mly"]),
    (&["o", "hi"], &["hs"]),
];
const CACHE_FILES: [&str; 5] =
    ["CMakeCache.txt", "cmake_install.cmake", ".ninja_deps", ".ninja_log", "config.cache"];
const CACHE_DIRECTORIES: [&str; 7] = [
    "CMakeFiles",
    "__pycache__",
    "autom4te.cache",
    ".gradle",
    ".stack-work",
    ".zig-cache",
    "dist-newstyle",
];
/// A build tool's output directory: its name, the manifest beside it, and entries that confirm it.
const TOOL_DIRECTORIES: [(&str, &str, &[&str]); 6] = [
    ("target", "Cargo.toml", &["CACHEDIR.TAG", "debug", "release"]),
    ("target", "pom.xml", &["classes", "maven-status", "maven-archiver"]),
    ("target", "build.sbt", &["streams"]),
    ("build", "build.gradle", &["classes", "libs", "tmp"]),
    ("build", "build.gradle.kts", &["classes", "libs", "tmp"]),
    ("_build", "dune-project", &["default", "log"]),
];
/// Entries that only an output directory has, whatever its name.
const OUTPUT_DIRECTORY_MARKERS: [&str; 4] =
    [".rustc_info.json", "meson-private", "_digests", "pyvenv.cfg"];
/// Names of directories in which a binary with the compiler's name is a build output.
const BINARY_DIRECTORIES: [&str; 7] = ["bin", "build", "out", "dist", "target", "debug", "release"];
const STAMP_EXTENSIONS: [&str; 7] = ["", "built", "done", "flag", "ok", "stamp", "timestamp"];
const MAX_LAUNCHER_BYTES: u64 = 4096;
const MAX_DEPENDENCY_FILE_BYTES: u64 = 1 << 20;

/// What a file is to a build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileKind {
    /// The compiler under test, a file of the same name, or a target that its launcher script names.
    Compiler,
    /// Machine code or a Java archive, which may contain a whole compiler.
    Program,
    /// A static library or LLVM bitcode.
    Library,
    Script,
    Other,
}

/// The files of a working copy, with what is known about their origin.
pub(super) struct FileClassifier<'a> {
    pub(super) index: TreeIndex,
    pub(super) rules: MakefileRules,
    /// The instructor's files, which are never removed.
    pub(super) overlay_files: &'a BTreeSet<PathBuf>,
    pub(super) kinds: BTreeMap<PathBuf, FileKind>,
    /// The compiler's path after symlinks are resolved.
    resolved_compiler: Option<PathBuf>,
}

impl<'a> FileClassifier<'a> {
    pub(super) fn scan(
        tree: &Path,
        compiler: &Path,
        overlay_files: &'a BTreeSet<PathBuf>,
    ) -> io::Result<Self> {
        let index = TreeIndex::scan(tree)?;
        let resolved_compiler = tree::resolve_in_tree(tree, compiler);
        let rules = MakefileRules::read(tree, &index)?;
        let launcher = match &resolved_compiler {
            Some(path) if path.is_file() && !tree::is_binary(path)? => {
                tree::read_prefix(path, MAX_LAUNCHER_BYTES)?
            }
            _ => Vec::new(),
        };
        let launcher = String::from_utf8_lossy(&launcher);
        let launcher_words: HashSet<_> = launcher
            .split(|c: char| c.is_whitespace() || "/\"'".contains(c))
            .filter(|word| !word.is_empty())
            .collect();
        let mut kinds = BTreeMap::new();
        for path in &index.files {
            let is_compiler = path.file_name() == compiler.file_name()
                || Some(path) == resolved_compiler.as_ref()
                || (rules.targets.contains_key(path)
                    && launcher_words.contains(get_file_name(path)));
            let kind = if is_compiler { FileKind::Compiler } else { detect_file_kind(path)? };
            kinds.insert(path.clone(), kind);
        }
        Ok(Self { index, rules, overlay_files, kinds, resolved_compiler })
    }

    /// Returns the paths for which removal could be either right or wrong: a CMake build directory,
    /// which a recipe may test for, and an object whose apparent source is in another directory.
    pub(super) fn find_uncertain_outputs(&self) -> BTreeSet<PathBuf> {
        let has_no_rule = |path: &&PathBuf| !self.rules.targets.contains_key(*path);
        let directories = self.index.directories.iter().filter(|path| is_cmake_directory(path));
        let source_names = self.list_file_names();
        let objects = self.index.files.iter().filter(|path| {
            let sources = C_FAMILY.iter().map(|extension| path.with_extension(extension));
            get_extension(path) == "o"
                && sources.clone().any(|source| source_names.contains(get_file_name(&source)))
                && !sources.into_iter().any(|source| self.index.files.contains(&source))
        });
        directories.chain(objects).filter(has_no_rule).cloned().collect()
    }

    fn list_file_names(&self) -> HashSet<&str> {
        self.index.files.iter().map(|path| get_file_name(path)).collect()
    }

    /// Removes build outputs and caches, except `retained_files`, and returns their paths. For
    /// `inverted_paths`, it makes the opposite decision.
    pub(super) fn remove_build_outputs(
        &self,
        root: &Path,
        retained_files: &BTreeSet<PathBuf>,
        inverted_paths: &BTreeSet<PathBuf>,
    ) -> io::Result<BTreeSet<PathBuf>> {
        let contains_overlay = |path: &PathBuf| {
            let next = self.overlay_files.range(path.clone()..).next();
            next.is_some_and(|overlay_file| overlay_file.starts_with(path))
        };
        let source_names = self.list_file_names();
        let mut outputs = BTreeSet::new();
        for path in self.index.directories.iter().chain(&self.index.files) {
            if path.ancestors().any(|ancestor| outputs.contains(ancestor))
                || root.starts_with(path)
                || contains_overlay(path)
                || retained_files.contains(path)
            {
                continue;
            }
            let is_output = match self.kinds.get(path) {
                Some(&kind) => self.is_output_file(path, kind, root, &source_names)?,
                None => self.is_output_directory(path),
            };
            outputs.extend((is_output != inverted_paths.contains(path)).then(|| path.clone()));
        }
        // A directory that is a target would count as up to date after it was emptied.
        for directory in self.index.directories.iter().filter(|path| !root.starts_with(path)) {
            let files = self.index.files.range(directory.clone()..);
            let mut files = files.take_while(|path| path.starts_with(directory)).peekable();
            if self.rules.targets.contains_key(directory)
                && files.peek().is_some()
                && files.all(|path| path.ancestors().any(|ancestor| outputs.contains(ancestor)))
                && !directory.ancestors().any(|ancestor| outputs.contains(ancestor))
            {
                outputs.retain(|path| !path.starts_with(directory));
                outputs.insert(directory.clone());
            }
        }
        outputs.iter().try_for_each(|path| tree::remove_path(path))?;
        Ok(outputs)
    }

    fn is_output_directory(&self, path: &Path) -> bool {
        let name = get_file_name(path);
        let contains_any = |entries: &[&str]| entries.iter().any(|entry| path.join(entry).exists());
        let is_tool_directory = TOOL_DIRECTORIES.iter().any(|(directory, manifest, markers)| {
            name == *directory && path.with_file_name(manifest).is_file() && contains_any(markers)
        });
        // With `build: ; cmake -B build`, an emptied directory would count as up to date.
        let is_cmake_target = self.rules.targets.contains_key(path) && is_cmake_directory(path);
        CACHE_DIRECTORIES.contains(&name)
            || is_tool_directory
            || is_cmake_target
            || contains_any(&OUTPUT_DIRECTORY_MARKERS)
    }

    fn is_output_file(
        &self,
        path: &Path,
        kind: FileKind,
        root: &Path,
        source_names: &HashSet<&str>,
    ) -> io::Result<bool> {
        let (name, extension) = (get_file_name(path), get_extension(path));
        let has_rule = self.rules.targets.contains_key(path);
        // `main.o`, `main.c.o` and `Main$Inner.class` all have the stem of their source.
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let stem = stem.split('$').next().unwrap_or(stem);
        let is_source = |source_extension: &&str| {
            source_names.contains(&*format!("{stem}.{source_extension}"))
                || (get_extension(stem.as_ref()) == *source_extension
                    && source_names.contains(stem))
        };
        let is_rebuildable_object = OBJECT_TYPES.iter().any(|(extensions, sources)| {
            extensions.contains(&extension) && (has_rule || sources.iter().any(is_source))
        });
        Ok(match kind {
            _ if is_rebuildable_object || CACHE_FILES.contains(&name) => true,
            FileKind::Compiler => {
                (has_rule || self.is_compiler_output_path(path, root)) && tree::is_binary(path)?
            }
            FileKind::Program | FileKind::Library => has_rule,
            _ if matches!(name, "Makefile" | "build.ninja") => is_generated_by_cmake(path),
            _ if extension == "d" => self.is_stale_dependency_file(path)?,
            // An empty target is a stamp, which would stand for the outputs that are removed.
            FileKind::Other => {
                has_rule && STAMP_EXTENSIONS.contains(&extension) && path.metadata()?.len() == 0
            }
            FileKind::Script => false,
        })
    }

    fn is_compiler_output_path(&self, path: &Path, root: &Path) -> bool {
        let directory = path.parent().unwrap_or(root);
        let names =
            directory.strip_prefix(root).unwrap_or(directory).to_string_lossy().to_lowercase();
        self.resolved_compiler.as_deref() == Some(path)
            || directory == root
            || has_makefile(directory)
            || names.split(['/', '-', '_']).any(|word| BINARY_DIRECTORIES.contains(&word))
    }

    /// Returns whether `path` is the output of `cc -MD` and names a file that is not available here,
    /// which would stop `make`. Any other `.d` file is harmless, and may be a source in D.
    fn is_stale_dependency_file(&self, path: &Path) -> io::Result<bool> {
        let bytes = tree::read_prefix(path, MAX_DEPENDENCY_FILE_BYTES)?;
        let text = String::from_utf8_lossy(&bytes).replace("\\\r\n", " ").replace("\\\n", " ");
        let first_rule = text.lines().next().and_then(|line| line.split_once(": "));
        let Some((targets, prerequisites)) = first_rule else { return Ok(false) };
        let is_object =
            |name: &str| matches!(get_extension(name.as_ref()), "o" | "obj" | "d" | "bc");
        let is_required = self.rules.required_includes.contains(path);
        let is_unavailable = |name: &str| match name.as_bytes() {
            [b'/', ..] | [_, b':', ..] => !(name.starts_with("/usr/") && Path::new(name).exists()),
            _ => !is_required && !path.ancestors().any(|directory| directory.join(name).exists()),
        };
        Ok(targets.split_whitespace().all(is_object)
            && prerequisites.split_whitespace().any(is_unavailable))
    }
}

/// Returns whether `path` is the directory of an out-of-source CMake build.
fn is_cmake_directory(path: &Path) -> bool {
    path.join("CMakeCache.txt").exists() && !path.join("CMakeLists.txt").exists()
}

fn detect_file_kind(path: &Path) -> io::Result<FileKind> {
    let prefix = tree::read_prefix(path, 64)?;
    Ok(match prefix[..] {
        _ if matches!(get_extension(path), "a" | "lib" | "bc") => FileKind::Library,
        _ if matches!(get_extension(path), "jar" | "o" | "obj" | "pyc") => FileKind::Program,
        // ELF, Mach-O, a Java class or universal Mach-O, and WebAssembly.
        [0x7f, b'E', b'L', b'F', ..]
        | [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..]
        | [0xca, 0xfe, 0xba, 0xbe, ..]
        | [0, b'a', b's', b'm', ..] => FileKind::Program,
        [b'M', b'Z', ..] | [b'#', b'!', ..] if prefix.contains(&0) => FileKind::Program,
        [b'#', b'!', ..] => FileKind::Script,
        _ => FileKind::Other,
    })
}
