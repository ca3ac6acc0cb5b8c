//! Builds the zip that a platform runs as its autograder.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use zip::ZipArchive;

use super::binary::{LAUNCHER_PREFIX, add_binary};
use super::contents::{PackageContents, get_utf8_path};
use super::{Platform, course, gradescope};
use crate::grade::Exam;
use crate::{files, text};

/// One minute less than Gradescope's default timeout.
const DEFAULT_DEADLINE_SECONDS: u64 = 540;
/// Classroom 50 refuses a gzipped bundle over 10 MiB. The 2% margin allows for its own compressor.
const MAX_BUNDLE_BYTES: usize = (10 << 20) / 100 * 98;

/// A packaged autograder.
pub struct Package {
    /// The bytes of the zip.
    pub zip: Vec<u8>,
    /// What was filtered out of the rubric's overlay and toolchains.
    pub omitted_paths: Vec<PathBuf>,
}

/// Packages `exam` with the `uscheck` executable at `binary`.
pub fn build_package(
    platform: Platform,
    exam: &Exam,
    binary: &Path,
    trust: bool,
) -> Result<Package> {
    let mut tests = exam.parts.iter().flat_map(|part| &part.questions);
    let has_hidden_tests = exam.has_hidden_cases || tests.any(|test| test.is_hidden);
    ensure!(
        platform != Platform::Classroom50 || !has_hidden_tests,
        "anyone with the link can read a Classroom 50 bundle, \
         so its rubric can have no hidden or generated case"
    );
    let mut contents = PackageContents::default();
    let readable_directories = match &exam.rubric.path {
        Some(path) => course::add_course(exam, path, &mut contents)?,
        None => Vec::new(),
    };
    add_binary(binary, &mut contents)?;
    add_scripts(platform, exam, trust, &readable_directories, &mut contents)?;
    if platform == Platform::Classroom50 {
        check_bundle_size(&contents)?;
    }
    Ok(Package { zip: contents.encode_zip()?, omitted_paths: contents.list_omitted_paths() })
}

fn add_scripts(
    platform: Platform,
    exam: &Exam,
    trust: bool,
    readable_directories: &[PathBuf],
    contents: &mut PackageContents,
) -> Result<()> {
    let rubric = &exam.rubric;
    let options = [
        trust.then(|| "--trust".to_owned()),
        rubric.stage.map(|stage| format!("--stage={stage}")),
        rubric.path.as_ref().map(|_| format!("--rubric={}", course::RUBRIC_PATH)),
    ];
    let deadline =
        rubric.limits.deadline.map_or(DEFAULT_DEADLINE_SECONDS, |time| time.as_secs().max(1));
    let not_graded = gradescope::render_not_graded("uscheck did not start, or crashed").to_string();
    let (entry_name, entry_script) = match platform {
        Platform::Gradescope => ("run_autograder", include_str!("scripts/run_autograder")),
        Platform::Classroom50 => ("autograder.py", include_str!("scripts/autograder.py")),
    };
    let entry_script = entry_script
        .replace("@DEADLINE@", &deadline.to_string())
        .replace("@OPTIONS@", &Vec::from_iter(options.into_iter().flatten()).join(" "))
        .replace("@NOT_GRADED@", &text::shell_line(&[not_graded]));
    contents.add_file(entry_name, entry_script);

    let setup_command = rubric.build.setup.as_ref().map(|script| {
        format!("(cd course && bash -- {})", text::shell_line(&[script.to_string_lossy()]))
    });
    let setup_script = include_str!("scripts/setup.sh")
        .replace("@RESTORE@", &contents.restore_commands.join("\n"))
        .replace("@SETUP@", &setup_command.unwrap_or_default());
    contents.add_file("setup.sh", setup_script);

    let directories = readable_directories.iter().map(|path| get_utf8_path(path));
    let directories = text::shell_line(&directories.collect::<Result<Vec<_>>>()?);
    let permissions_script = include_str!("scripts/permissions.sh");
    contents.add_file("permissions.sh", permissions_script.replace("@READABLE@", &directories));
    Ok(())
}

fn check_bundle_size(contents: &PackageContents) -> Result<()> {
    let size = contents.measure_tarball()?;
    ensure!(
        size <= MAX_BUNDLE_BYTES,
        "the bundle compresses to {:.1} MiB, which does not fit Classroom 50's limit of 10 MiB; \
         its largest file is {}. Install toolchains from the rubric's setup script, \
         and pass a stripped release build to --binary",
        size as f64 / f64::from(1 << 20),
        contents.find_largest_file().unwrap_or(Path::new("")).display()
    );
    Ok(())
}

/// Fails unless `path` is absent, empty or a package that some release of `uscheck` wrote.
pub fn check_package_output(path: &Path) -> Result<()> {
    let resolved = files::resolve_path(path)?;
    let has_contents =
        resolved.metadata().is_ok_and(|metadata| !metadata.is_file() || metadata.len() > 0);
    ensure!(
        !has_contents || is_package(&resolved),
        "{} exists and is not a package that uscheck wrote; remove it, or pass another --out",
        path.display()
    );
    files::check_output(path, &[])
}

pub(super) fn is_package(path: &Path) -> bool {
    let read_launcher = || {
        let mut archive = ZipArchive::new(File::open(path)?)?;
        archive.by_name("bin/uscheck")?;
        io::read_to_string(archive.by_name("uscheck")?.take(LAUNCHER_PREFIX.len() as u64))
    };
    let mut magic = [0; 2];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"PK"
        && read_launcher().is_ok_and(|launcher| launcher == LAUNCHER_PREFIX)
}
