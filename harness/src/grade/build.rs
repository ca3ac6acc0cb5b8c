//! Builds a submission in a copy of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use super::origin::{self, Evidence, Origin};
use super::rubric::Rubric;
use super::submission::{CopyError, CopySettings, WorkingCopy, is_binary};
use crate::digest::Digest;
use crate::process::{self, Denial, Job, Limits, TempDirectory};
use crate::subject::{ExternalCompiler, Profile, Subject, TOOLCHAIN_SETTING};
use crate::text;

/// How many of a failed build's last lines are kept.
const LOG_LINE_COUNT: usize = 30;

/// The limits of the run in which a compiler creates its caches.
const CACHE_LIMITS: Limits = Limits { time: Duration::from_secs(5), ..Limits::TOOL };

/// How every submission is built.
pub(super) struct Builder<'a> {
    rubric: &'a Rubric,
    compiler: &'a Path,
    profile: Profile,
    pub(super) toolchain: Vec<PathBuf>,
}

/// A compiler that is ready to run.
pub(super) struct Built {
    directory: TempDirectory,
    root: PathBuf,
    command: (PathBuf, Vec<String>),
}

/// Why a submission has no compiler.
pub(super) struct BuildFailure {
    pub(super) log: String,
    /// The denied operation or the missing tool, if the cause is not the submission's own.
    pub(super) denial: Option<String>,
}

impl From<String> for BuildFailure {
    fn from(log: String) -> Self {
        Self { log, denial: None }
    }
}

/// The outer error is the grader's or the machine's.
type BuildResult<T> = Result<Result<T, BuildFailure>>;

impl<'a> Builder<'a> {
    pub(super) fn new(rubric: &'a Rubric) -> Result<Self> {
        let build = &rubric.build;
        let profile = build.profile.as_ref().map(|path| Profile::load(&rubric.resolve(path)));
        let find = |folder: &PathBuf| {
            let found = rubric.resolve(folder);
            ensure!(found.is_dir(), "the toolchain folder {} does not exist", found.display());
            Ok(found)
        };
        Ok(Self {
            rubric,
            compiler: build.compiler.as_deref().unwrap_or("bin/uscc".as_ref()),
            profile: profile.transpose()?.unwrap_or_default(),
            toolchain: build.toolchain.iter().map(find).collect::<Result<_>>()?,
        })
    }

    /// Adds all that bears on a build, but for the submission.
    pub(super) fn describe_to(&self, digest: &mut Digest) -> Result<()> {
        let Rubric { build, limits, .. } = self.rubric;
        digest.add(format!(
            "{:?}",
            (&build.command, &build.interpreter, self.compiler, &self.profile)
        ));
        digest.add(format!("{:?}", (limits.build_time, limits.build_memory_mb)));
        self.toolchain.iter().for_each(|folder| digest.add_stamps(folder));
        build.overlay.iter().try_for_each(|overlay| digest.add_tree(&self.rubric.resolve(overlay)))
    }

    /// Returns the paths outside its own directory that a submission needs to read.
    pub(super) fn list_shared_paths(&self) -> Vec<PathBuf> {
        let interpreter = self.rubric.build.interpreter.first().into_iter().flat_map(which::which);
        self.toolchain.iter().cloned().chain(interpreter).collect()
    }

    /// Builds a submission, sets `note` to how its copy differs from it, and records the digest of
    /// its sources in `origin`.
    pub(super) fn build(
        &self,
        submission: &Path,
        note: &mut Option<String>,
        origin: &mut Origin,
    ) -> BuildResult<Built> {
        let settings = CopySettings {
            compiler: self.compiler,
            build_command: self.rubric.build.command.as_deref(),
            overlay: self.rubric.build.overlay.as_ref().map(|path| self.rubric.resolve(path)),
            toolchain: &self.toolchain,
        };
        let mut next_copy = WorkingCopy::create(submission, &settings);
        let WorkingCopy { directory, root, .. } = loop {
            let copy = match next_copy {
                Ok(copy) => copy,
                Err(CopyError::Submission(reason)) => return Ok(Err(reason.into())),
                Err(error) => return Err(error).context("cannot copy it"),
            };
            *note = copy.format_notes();
            if origin.source_digest.is_none() {
                origin.source_digest = origin::compute_source_digest(&copy.root)?;
            }
            let Err(failure) = self.run_build_command(&copy)? else { break copy };
            let Some(fallback) = copy.create_fallback(&failure.log) else {
                return Ok(Err(failure));
            };
            next_copy = fallback;
        };
        directory.seal()?;
        let command = self.prepare_compiler_command(&root)?;
        let built = Built { directory, root, command };
        if !process::get_active_layers().namespaces {
            let compiler = self.describe_compiler(&built, self.profile.clone());
            compiler.create_caches(&built.directory, CACHE_LIMITS)?;
        }
        Ok(Ok(built))
    }

    /// Runs the copy's build command, if it has one, and checks that the compiler exists.
    fn run_build_command(&self, copy: &WorkingCopy) -> BuildResult<()> {
        let has_compiler = || {
            let path = copy.root.join(self.compiler).canonicalize();
            path.is_ok_and(|path| path.is_file() && path.starts_with(copy.directory.path()))
        };
        let missing_compiler = format!("there is no {} in it", self.compiler.display());
        let Some(command) = copy.build_command else {
            return Ok(if has_compiler() { Ok(()) } else { Err(missing_compiler.into()) });
        };
        let limits = Limits {
            time: self.rubric.limits.build_time.unwrap_or(Duration::from_secs(300)),
            memory_bytes: u64::from(self.rubric.limits.build_memory_mb.unwrap_or(2048)) << 20,
            disk_bytes: 2 << 30,
            ..Limits::TOOL
        };
        let args = ["-c", &format!("exec 2>&1\n{command}")];
        let job = Job::new("/bin/sh".as_ref(), &args, &copy.directory, limits);
        let job = Job { working_directory: copy.root.clone(), readable: &self.toolchain, ..job };
        job.link_package_caches()?;
        let output = process::run_job(&job)?;
        let summary = match output.succeeded() {
            true if has_compiler() => return Ok(Ok(())),
            true => missing_compiler,
            false => format!("`{command}` {}", output.exit_reason),
        };
        let lines = output.stdout.trim_ascii_end().rsplit(|&byte| byte == b'\n');
        let last_lines: Vec<_> = lines.take(LOG_LINE_COUNT).collect();
        let log = last_lines.iter().rev().map(|line| text::clip(line, text::escape));
        let log = log.collect::<Vec<_>>().join("\n");
        let log = log.replace(&*copy.directory.path().to_string_lossy(), "");
        let denial = Denial::find(&output.stdout, &self.toolchain);
        let denial = denial.map(|denial| denial.describe(TOOLCHAIN_SETTING));
        Ok(Err(BuildFailure { log: format!("{summary}\n{log}"), denial }))
    }

    /// Returns the program and the leading arguments that run the compiler built in `root`.
    fn prepare_compiler_command(&self, root: &Path) -> Result<(PathBuf, Vec<String>)> {
        let path = root.join(self.compiler);
        if !is_binary(&path)?
            && let script = fs::read(&path)?
            && text::has_crlf(&script)
            && script.len() < 1 << 20
        {
            fs::write(&path, text::with_lf(text::without_bom(&script)))?;
            process::await_starts();
        }
        let Some((interpreter, args)) = self.rubric.build.interpreter.split_first() else {
            return Ok((path, Vec::new()));
        };
        let program = which::which(interpreter)
            .map_err(|_| anyhow!("the interpreter {interpreter} is not installed"))?;
        process::allow_tool(&program);
        Ok((program, [args, &[path.to_string_lossy().into()]].concat()))
    }

    /// Returns the compiler to test. With `flags`, it is called as an instructor's own suite says.
    pub(super) fn create_subject(&self, built: &Built, flags: Option<&[String]>) -> Subject {
        let profile = flags.into_iter().fold(self.profile.clone(), Profile::with_dump_flags);
        Subject::External(self.describe_compiler(built, profile).into())
    }

    /// Returns the signs that `subject`, which runs `built`, is a wrapper around another compiler.
    pub(super) fn inspect(&self, built: &Built, subject: &Subject) -> Vec<Evidence> {
        origin::collect_evidence(subject, &built.root, self.compiler)
    }

    fn describe_compiler(&self, built: &Built, profile: Profile) -> ExternalCompiler {
        let Built { directory, root, command } = built;
        ExternalCompiler::from_build(directory, root, command.clone(), profile, &self.toolchain)
    }
}
