//! Reads Makefiles, without running them, to learn which committed files are generated.
//!
//! Explicit rules, pattern rules, `include` and plain variables are understood. Functions expand to
//! nothing and both branches of a conditional are read. A file whose rule is missed keeps its
//! submitted modification time, and `make` decides by that.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::tree::{self, TreeIndex};

pub(super) const MAKEFILE_NAMES: [&str; 3] = ["Makefile", "makefile", "GNUmakefile"];
/// The rules for lex and yacc that `make` has built in.
const BUILT_IN_RULES: &str = "%.c: %.l\n\tlex\n%.c: %.y\n\tyacc\n";
/// Bounds on the work that one submission can cause.
const MAX_MAKEFILE_BYTES: u64 = 1 << 20;
const MAX_PROCESSED_BYTES: usize = 16 << 20;
const MAX_NESTING_DEPTH: usize = 16;

pub(super) fn has_makefile(directory: &Path) -> bool {
    MAKEFILE_NAMES.iter().any(|name| directory.join(name).is_file())
}

/// Returns whether `path` is a Makefile or a Ninja file that CMake wrote.
pub(super) fn is_generated_by_cmake(path: &Path) -> bool {
    tree::read_prefix(path, 64).is_ok_and(|prefix| prefix.starts_with(b"# CMAKE generated file"))
}

/// An existing file or directory that a Makefile names as a target.
#[derive(Default)]
pub(super) struct Target {
    /// The prerequisites that are files in the submission.
    pub(super) prerequisites: Vec<PathBuf>,
    /// Identifies the rule that has its recipe. Targets of one rule have the same generator.
    pub(super) rule_index: Option<usize>,
}

/// What the Makefiles of a submission declare.
#[derive(Default)]
pub(super) struct MakefileRules {
    /// The targets that have a recipe.
    pub(super) targets: BTreeMap<PathBuf, Target>,
    /// The files named by an `include` directive that fails if they are missing.
    pub(super) required_includes: BTreeSet<PathBuf>,
}

impl MakefileRules {
    pub(super) fn read(tree: &Path, index: &TreeIndex) -> io::Result<Self> {
        let mut reader = MakefileReader {
            tree,
            index,
            directory: tree,
            variables: HashMap::new(),
            remaining_bytes: MAX_PROCESSED_BYTES,
            rule_count: 0,
            rules: Self::default(),
        };
        for path in &index.files {
            if MAKEFILE_NAMES.contains(&tree::get_file_name(path)) && !is_generated_by_cmake(path) {
                reader.directory = path.parent().unwrap_or(tree);
                reader.variables = HashMap::from([("CURDIR".to_owned(), ".".to_owned())]);
                reader.read_file(path, 0)?;
                reader.read_text(BUILT_IN_RULES, 0)?;
            }
        }
        reader.rules.targets.retain(|_, target| target.rule_index.is_some());
        Ok(reader.rules)
    }
}

struct MakefileReader<'a> {
    tree: &'a Path,
    index: &'a TreeIndex,
    /// The directory in which `make` would run.
    directory: &'a Path,
    variables: HashMap<String, String>,
    remaining_bytes: usize,
    rule_count: usize,
    rules: MakefileRules,
}

impl MakefileReader<'_> {
    /// Returns whether any of the budget remains after `byte_count` is deducted.
    fn charge_bytes(&mut self, byte_count: usize) -> bool {
        self.remaining_bytes = self.remaining_bytes.saturating_sub(byte_count + 1);
        self.remaining_bytes > 0
    }

    fn read_file(&mut self, path: &Path, depth: usize) -> io::Result<()> {
        if depth > MAX_NESTING_DEPTH || !self.index.files.contains(path) || !self.charge_bytes(256)
        {
            return Ok(());
        }
        let bytes = tree::read_prefix(path, MAX_MAKEFILE_BYTES)?;
        let text = String::from_utf8_lossy(crate::text::without_bom(&bytes));
        self.read_text(&text.replace("\r\n", "\n").replace("\\\n", " "), depth)
    }

    fn read_text(&mut self, text: &str, depth: usize) -> io::Result<()> {
        static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?:export\s+|override\s+)*([\w.-]+)\s*(:*|[?+])=(.*)")
                .expect("the pattern is valid")
        });
        if !self.charge_bytes(text.len()) {
            return Ok(());
        }
        let strip_comment = |line| str::split(line, '#').next().unwrap_or_default().trim_end();
        let mut lines = text.lines().map(strip_comment).filter(|line| !line.is_empty()).peekable();
        while let Some(line) = lines.next() {
            if line.starts_with('\t') {
                continue;
            }
            let line = line.trim_start();
            if let Some(captures) = ASSIGNMENT.captures(line) {
                self.assign_variable(&captures[1], &captures[2], captures[3].trim());
            } else if let Some((directive @ ("include" | "-include" | "sinclude"), names)) =
                line.split_once([' ', '\t'])
            {
                for name in self.expand_variables(names, 0).split_whitespace() {
                    let Some(path) = self.resolve_name(name) else { continue };
                    if tree::get_extension(&path) != "d" {
                        self.read_file(&path, depth + 1)?;
                    }
                    self.rules.required_includes.extend((directive == "include").then_some(path));
                }
            } else {
                let is_recipe = |next: &&str| next.starts_with('\t') || next.starts_with("if");
                let (rule, inline_recipe) = line.split_once(';').unwrap_or((line, ""));
                let has_recipe = !inline_recipe.is_empty() || lines.peek().is_some_and(is_recipe);
                // A committed download, such as a parser generator's jar, cannot be fetched again.
                let recipe = lines.clone().take_while(|next| next.starts_with('\t'));
                let is_download = recipe
                    .chain([inline_recipe])
                    .any(|command| command.contains("curl ") || command.contains("wget "));
                let rule = self.expand_variables(rule, 0);
                self.add_rule(&rule, has_recipe && !is_download);
            }
        }
        Ok(())
    }

    fn assign_variable(&mut self, name: &str, operator: &str, value: &str) {
        let value =
            if operator.starts_with(':') { self.expand_variables(value, 0) } else { value.into() };
        match (operator, self.variables.get_mut(name)) {
            ("?", Some(_)) => {}
            ("+", Some(previous)) => previous.extend([" ", &value]),
            _ => _ = self.variables.insert(name.to_owned(), value),
        }
    }

    fn expand_variables(&mut self, mut text: &str, depth: usize) -> String {
        let mut expanded = String::new();
        if depth > MAX_NESTING_DEPTH || !self.charge_bytes(text.len()) {
            return expanded;
        }
        while let Some((literal, reference)) = text.split_once('$') {
            expanded.push_str(literal);
            let mut nesting = 0;
            let Some((end, last)) = reference.char_indices().find(|(_, character)| {
                nesting += i32::from("({".contains(*character));
                nesting -= i32::from(")}".contains(*character));
                nesting <= 0
            }) else {
                return expanded;
            };
            let (name, rest) = reference.split_at(end + last.len_utf8());
            if let Some(value) = self.variables.get(name.trim_matches(['(', ')', '{', '}'])) {
                let value = if self.remaining_bytes > 0 { value.clone() } else { String::new() };
                self.charge_bytes(value.len());
                expanded += &self.expand_variables(&value, depth + 1);
            }
            text = rest;
        }
        expanded + text
    }

    /// Records `targets: prerequisites`, or `targets: pattern: prerequisites`.
    fn add_rule(&mut self, rule: &str, has_recipe: bool) {
        let mut fields = rule.rsplit(':');
        let prerequisites = fields.next().unwrap_or_default();
        let Some(targets) = fields.find(|field| !field.is_empty()) else { return };
        if prerequisites.contains('=') {
            return;
        }
        let prerequisites = prerequisites.split('|').next().unwrap_or_default();
        self.rule_count += 1;
        let rule_index = has_recipe.then_some(self.rule_count);
        for name in targets.trim_end_matches('&').split_whitespace() {
            for (path, stem) in self.match_target(name) {
                if !self.charge_bytes(prerequisites.len() * stem.len().max(1)) {
                    return;
                }
                let names = prerequisites.replace('%', &stem);
                let paths = names.split_whitespace().filter_map(|name| self.resolve_name(name));
                let paths: Vec<_> = paths.filter(|path| self.index.files.contains(path)).collect();
                // A pattern rule applies only if its source exists.
                if stem.is_empty() || has_stem_source(prerequisites, &stem, &paths) {
                    let target = self.rules.targets.entry(path).or_default();
                    target.prerequisites.extend(paths);
                    target.rule_index = target.rule_index.or(rule_index);
                }
            }
        }
    }

    /// Returns the existing paths that the target `name` matches, each with the text that matches `%`.
    fn match_target(&mut self, name: &str) -> Vec<(PathBuf, String)> {
        let TreeIndex { files, directories } = self.index;
        let Some((prefix, suffix)) = name.trim_start_matches("./").split_once('%') else {
            let exists = |path: &PathBuf| files.contains(path) || directories.contains(path);
            let path = self.resolve_name(name).filter(exists);
            return path.map(|path| (path, String::new())).into_iter().collect();
        };
        let directory = self.directory;
        let descendants =
            files.range(directory.to_owned()..).take_while(|path| path.starts_with(directory));
        let match_file = |path: &PathBuf| {
            let relative = path.strip_prefix(directory).ok()?.to_str()?;
            let stem = relative.strip_prefix(prefix)?.strip_suffix(suffix)?;
            (!stem.is_empty()).then(|| (path.clone(), stem.to_owned()))
        };
        descendants.take_while(|_| self.charge_bytes(0)).filter_map(match_file).collect()
    }

    fn resolve_name(&self, name: &str) -> Option<PathBuf> {
        tree::resolve_in_tree(self.tree, &self.directory.join(name))
    }
}

/// Returns whether `existing` has a file that one of the `%` patterns in `prerequisites` names.
fn has_stem_source(prerequisites: &str, stem: &str, existing: &[PathBuf]) -> bool {
    prerequisites.split_whitespace().filter(|name| name.contains('%')).any(|pattern| {
        let name = pattern.replace('%', stem);
        existing.iter().any(|path| path.file_name() == Path::new(&name).file_name())
    })
}
