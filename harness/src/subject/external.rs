//! Runs an external compiler, in a fresh directory each time so that no stale file counts as output.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use super::profile::Profile;
use super::{Compilation, Mode, Source, TRIVIAL_PROGRAM, arguments};
use crate::digest::Digest;
use crate::process::{
    self, Denial, ExitReason, Job, Limit, Limits, Overlay, ProcessOutput, TempDirectory,
};
use crate::{files, text, tools};

/// The name under which the `uscheck` executable acts as the reference compiler.
pub const REFERENCE_NAME: &str = "uscc";

/// Programs that build a project before they run it, and find it from their working directory.
const BUILD_TOOLS: [&str; 14] = [
    "cabal", "cargo", "dotnet", "dune", "go", "gradle", "mvn", "npm", "npx", "poetry", "sbt",
    "stack", "swift", "uv",
];

/// The limits of the first run of a build tool, which may compile the whole project.
const BUILD_LIMITS: Limits =
    Limits { time: Duration::from_secs(300), disk_bytes: 2 << 30, ..Limits::TOOL };

/// A compiler that is a command.
#[derive(Debug, Default)]
pub struct ExternalCompiler {
    program: PathBuf,
    /// The words between the program and the flags, such as the script that an interpreter runs.
    leading_args: Vec<String>,
    pub(super) profile: Profile,
    /// What it can read in the sandbox, besides the system's directories and the toolchains.
    readable: Vec<PathBuf>,
    /// The directory in which it may write caches, through an overlay.
    project_directory: Option<PathBuf>,
    /// The temporary directory in which it was built, which users are not shown.
    build_root: Option<PathBuf>,
    warm_up: Mutex<WarmUp>,
}

/// The result of compiling a trivial program before the first test.
#[derive(Debug, Default)]
enum WarmUp {
    #[default]
    Pending,
    /// Contains what it wrote in its project directory, if it wrote anything.
    Done(Option<Arc<TempDirectory>>),
}

impl ExternalCompiler {
    /// Finds a compiler from its path, its profile or both. The path replaces the profile's command.
    pub fn new(compiler: Option<&Path>, profile_path: Option<&Path>) -> Result<Self> {
        let profile = profile_path.map_or(Ok(Profile::default()), Profile::load)?;
        let (program, leading_args) = match compiler {
            Some(path) => (locate_program(Path::new("."), path)?, Vec::new()),
            None => {
                let mut words = profile.command().into_iter();
                let program = words
                    .next()
                    .context("the profile has no `command`, so --compiler is needed too")?;
                (locate_program(&profile.folder, program.as_ref())?, words.collect())
            }
        };
        files::protect_input(&program);
        leading_args.iter().for_each(|word: &String| files::protect_input(word.as_ref()));
        // A program that takes leading arguments is an interpreter or a launcher.
        let mut readable = Vec::from_iter(profile_path.map(|_| profile.folder.clone()));
        let index = if leading_args.is_empty() { 0 } else { readable.len() };
        readable.splice(index..index, process::find_own_directories(&program));
        let project_directory = readable.first().and_then(|path| path.canonicalize().ok());
        readable.extend(profile.readable());
        Ok(Self { program, leading_args, profile, readable, project_directory, ..Self::default() })
    }

    /// Lets it read `paths` in the sandbox.
    pub(crate) fn allow_reading(&mut self, paths: impl Iterator<Item = PathBuf>) {
        self.readable.extend(paths);
    }

    /// Describes the compiler `script`, which the program `interpreter` runs after `args`.
    pub(crate) fn from_script(
        (interpreter, args): (&String, &[String]),
        script: &Path,
        profile_path: Option<&Path>,
    ) -> Result<Self> {
        ensure!(script.is_file(), "the compiler {} does not exist", script.display());
        let program = which::which(interpreter)
            .with_context(|| format!("cannot find the interpreter {interpreter}"))?;
        let (mut compiler, script) =
            (Self::new(Some(&program), profile_path)?, path::absolute(script)?);
        files::protect_input(&script);
        let directories = process::find_own_directories(&script);
        compiler.project_directory = directories.first().and_then(|path| path.canonicalize().ok());
        compiler.readable.extend(directories);
        compiler.leading_args = [args, &[script.to_string_lossy().into_owned()]].concat();
        Ok(compiler)
    }

    /// See [`Profile::with_dump_flags`].
    pub(crate) fn set_dump_flags(&mut self, flags: &[String]) {
        self.profile = std::mem::take(&mut self.profile).with_dump_flags(flags);
    }

    /// Describes a compiler that was built in `build_root`, inside `build_directory`. It can read
    /// only that directory, `toolchain` and what its profile names.
    pub fn from_build(
        build_directory: &TempDirectory,
        build_root: &Path,
        (program, leading_args): (PathBuf, Vec<String>),
        profile: Profile,
        toolchain: &[PathBuf],
    ) -> Self {
        let project_directory = build_directory.path().to_owned();
        let readable = toolchain.iter().cloned().chain(profile.readable());
        Self {
            readable: readable.chain([project_directory.clone()]).collect(),
            program,
            leading_args,
            profile,
            project_directory: Some(project_directory),
            build_root: Some(build_root.to_owned()),
            warm_up: Mutex::default(),
        }
    }

    /// Copies the running `uscheck` into `directory`, where it acts as the reference compiler.
    pub(crate) fn install_reference(directory: &TempDirectory) -> Result<Self> {
        let program = directory.path().join(REFERENCE_NAME);
        let executable = env::current_exe()?;
        let executable_name = executable.file_name().unwrap_or_default();
        let command = if executable_name.as_encoded_bytes().starts_with(b"ld-") {
            // A packaged `uscheck` may start through the dynamic loader that lies beside it.
            for entry in fs::read_dir(executable.with_file_name(""))? {
                let entry = entry?;
                fs::copy(entry.path(), directory.path().join(entry.file_name()))?;
            }
            fs::rename(directory.path().join("uscheck"), &program)?;
            let args = ["--library-path".as_ref(), directory.path(), &program];
            let args = args.map(|arg| arg.to_string_lossy().into_owned());
            (directory.path().join(executable_name), args.to_vec())
        } else {
            fs::copy(&executable, &program).context("cannot copy the reference compiler")?;
            (program, Vec::new())
        };
        directory.seal()?;
        process::await_starts();
        let profile = Profile::for_reference();
        let compiler = Self::from_build(directory, directory.path(), command, profile, &[]);
        Ok(Self { warm_up: WarmUp::Done(None).into(), ..compiler })
    }

    pub(super) fn command(&self) -> Vec<String> {
        let program = self.program.to_string_lossy().into_owned();
        let words = [&program].into_iter().chain(&self.leading_args);
        let root = self.build_root.as_ref().map(|root| format!("{}/", root.display()));
        words
            .map(|word| root.iter().fold(word.clone(), |word, root| word.replace(root, "")))
            .collect()
    }

    pub(super) fn add_to_digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add(format!("{:?}", self.profile));
        let scripts = self.leading_args.iter().map(Path::new).filter(|word| word.is_file());
        scripts.chain([self.program.as_path()]).try_for_each(|file| digest.add_file(file))
    }

    /// Returns whether a file that it can read has changed after `time`, apart from hidden files
    /// and the directories that contain a file named `output_marker`.
    pub(crate) fn has_changed_since(&self, time: SystemTime, output_marker: &str) -> bool {
        self.readable.iter().any(|root| files::has_changed_since(root, time, output_marker))
    }

    /// Returns the denied operation or missing tool that `output` reports, if there is one.
    pub(crate) fn find_denial(&self, output: &[u8]) -> Option<Denial> {
        Denial::find(output, &self.readable)
    }

    pub(super) fn compile(
        &self,
        source: &Source,
        mode: &Mode,
        limits: Limits,
    ) -> Result<Compilation> {
        let (changes, exceeded_limit) = self.ensure_warmed_up(mode, limits)?;
        // A compiler that hangs need not do so twice on the same program.
        if let Some(limit) = exceeded_limit.filter(|_| source.text == TRIVIAL_PROGRAM) {
            return Ok(Compilation::OverLimit(limit));
        }
        let overlay = changes.as_deref().and_then(|changes| self.describe_overlay(changes, false));
        let directory = TempDirectory::new()?;
        let output = self.run_on_source(source, mode, &directory, overlay, limits)?;
        let file = source.output_name(mode.product).and_then(|name| directory.read(&name));
        Ok(Compilation::new(output, file))
    }

    pub(super) fn capture_unbuffered_output(
        &self,
        source: &Source,
        mode: &Mode,
        limits: Limits,
    ) -> Result<Option<Vec<u8>>> {
        let Some(stdbuf) = tools::find_stdbuf() else { return Ok(None) };
        let (changes, _) = self.ensure_warmed_up(mode, limits)?;
        let overlay = changes.as_deref().and_then(|changes| self.describe_overlay(changes, false));
        let directory = TempDirectory::new()?;
        let job = self.prepare_job(source, mode, &directory, overlay, limits)?;
        // `stdbuf` sets environment variables, so it also reaches a compiler behind a shell script.
        let script = r#"PYTHONUNBUFFERED=1 exec "$0" "$@" 2>&1"#;
        let prefix = ["-o0", "/bin/sh", "-c", script].map(OsString::from);
        let args = [&prefix[..], &[self.program.clone().into()], &job.args].concat();
        let readable = [job.readable, std::slice::from_ref(&self.program)].concat();
        let output = process::run_job(&Job { program: stdbuf, args, readable: &readable, ..job })?;
        Ok(output.succeeded().then_some(output.stdout))
    }

    /// Compiles a trivial program while `build_directory` is still writable, so that the compiler
    /// can create its caches where the sandbox has no overlays.
    pub(crate) fn create_caches(
        &self,
        build_directory: &TempDirectory,
        limits: Limits,
    ) -> Result<()> {
        // The build could have left a symlink under any name that it can predict.
        let file_name = format!("warm-up-{}.usc", fastrand::u64(..));
        let source = Source { file_name, text: TRIVIAL_PROGRAM.to_vec() };
        let mode = &self.profile.modes(super::Suite::Semantic)[0];
        self.run_on_source(&source, mode, build_directory, None, limits)?;
        Ok(build_directory.seal()?)
    }

    /// Compiles a trivial program once, and returns the caches that it wrote. The call that does
    /// so also returns any limit that it exceeded. It is an error if the sandbox kept the compiler
    /// from working at all.
    fn ensure_warmed_up(
        &self,
        mode: &Mode,
        limits: Limits,
    ) -> Result<(Option<Arc<TempDirectory>>, Option<Limit>)> {
        let mut warm_up = self.warm_up.lock().unwrap_or_else(PoisonError::into_inner);
        if let WarmUp::Done(changes) = &*warm_up {
            return Ok((changes.clone(), None));
        }
        let changes = Arc::new(TempDirectory::new()?);
        let overlay = self.describe_overlay(&changes, true);
        let source = Source { file_name: "simple.usc".to_owned(), text: TRIVIAL_PROGRAM.to_vec() };
        let limits = if self.is_build_tool() { BUILD_LIMITS } else { limits };
        let output = self.run_on_source(&source, mode, &TempDirectory::new()?, overlay, limits)?;
        let was_written = overlay.is_some_and(|overlay| overlay.was_written());
        if !output.succeeded() {
            if let Some(denial) = self.find_denial(&output.stderr) {
                let setting =
                    if self.build_root.is_some() { TOOLCHAIN_SETTING } else { READABLE_SETTING };
                bail!("the compiler cannot start: {}", denial.describe(setting));
            }
            ensure!(
                was_written || !self.is_build_tool(),
                "the sandbox denied {} writing in its project's directory: enable user namespaces, \
                 or build the compiler first and name its executable in the profile's `command`\n{}",
                self.program.display(),
                text::excerpt(&output.stderr)
            );
        }
        let changes = was_written.then_some(changes);
        *warm_up = WarmUp::Done(changes.clone());
        Ok(match output.exit_reason {
            ExitReason::OverLimit(limit) => (changes, Some(limit)),
            _ => (changes, None),
        })
    }

    fn is_build_tool(&self) -> bool {
        !self.leading_args.is_empty() && BUILD_TOOLS.iter().any(|name| self.program.ends_with(name))
    }

    fn describe_overlay<'a>(
        &'a self,
        changes: &'a TempDirectory,
        saves_changes: bool,
    ) -> Option<Overlay<'a>> {
        let directory = self.project_directory.as_deref()?;
        Some(Overlay { directory, changes, saves_changes, starts_inside: self.is_build_tool() })
    }

    fn run_on_source(
        &self,
        source: &Source,
        mode: &Mode,
        directory: &TempDirectory,
        overlay: Option<Overlay>,
        limits: Limits,
    ) -> Result<ProcessOutput> {
        process::run_job(&self.prepare_job(source, mode, directory, overlay, limits)?)
    }

    fn prepare_job<'a>(
        &'a self,
        source: &Source,
        mode: &Mode,
        directory: &'a TempDirectory,
        overlay: Option<Overlay<'a>>,
        limits: Limits,
    ) -> Result<Job<'a>> {
        directory.write(&source.file_name, &source.text)?;
        let args = [self.leading_args.clone(), arguments(source, mode)].concat();
        let job = Job::new(&self.program, &args, directory, limits);
        let job = Job { readable: &self.readable, overlay, ..job };
        if self.is_build_tool() {
            job.link_package_caches()?;
        }
        Ok(job)
    }
}

/// The setting that lets a user's own compiler read another directory.
pub(crate) const READABLE_SETTING: &str = "`readable` in the compiler's profile";

/// The setting that lets a submission read another directory.
pub(crate) const TOOLCHAIN_SETTING: &str = "`toolchain` under [build] in the rubric";

/// Returns the absolute path of a program that is named relative to `directory`, or by a bare name
/// on `PATH`.
fn locate_program(directory: &Path, program: &Path) -> Result<PathBuf> {
    let path = path::absolute(directory.join(program))?;
    if !path.is_file()
        && program.components().count() == 1
        && let Ok(found) = which::which(program)
    {
        return Ok(path::absolute(found)?);
    }
    let shown = path.display();
    ensure!(path.exists(), "the compiler {shown} does not exist");
    ensure!(!path.is_dir(), "the compiler {shown} is a directory");
    which::which(&path)
        .ok()
        .with_context(|| format!("the compiler {shown} is not executable (try chmod +x)"))?;
    Ok(path)
}
