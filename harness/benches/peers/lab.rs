//! A folder to run commands in, and the means to time them.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// What makes a C compiler read USC.
pub const AS_C: &str = "-fwrapv -fsigned-char -fno-builtin -w -include prelude.h -x c";

/// A compiler that widens `char` without its sign.
pub const UNSIGNED_CHARS: &str = r#"case "$*" in -a*) exec "$uscc" "$@";; esac
for last; do :; done
"$uscc" -G -o raw.ll "$last" && sed 's/sext i8/zext i8/' raw.ll >"${last%.usc}.ll" || exit
case "$*" in *-s\ *) set -- -s;; -O*) set -- -O;; *) set --;; esac
exec "$uscc" "$@" "${last%.usc}.ll""#;

pub struct Lab {
    folder: tempfile::TempDir,
    pub seed: u32,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub megabytes: f64,
}

impl Lab {
    /// It holds a copy of `uscc` as `tools/compiler`, for use as an outside one.
    pub fn new(seed: u32) -> Result<Self> {
        let lab = Self { folder: tempfile::tempdir()?, seed };
        lab.write("prelude.h", uscheck::execute::c::PRELUDE)?;
        lab.run("mkdir tools && cp \"$(command -v uscc)\" tools/compiler")?;
        Ok(lab)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        uscheck::files::write_atomically(&self.path(name), contents.as_ref())
    }

    /// Writes a shell script in which `$uscc` is the copy of the reference.
    pub fn script(&self, name: &str, body: &str) -> Result<()> {
        self.write(
            name,
            format!("#!/bin/sh\nuscc='{}'\n{body}\n", self.path("tools/compiler").display()),
        )?;
        Ok(fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755))?)
    }

    fn command(&self, words: &[String]) -> Result<Command> {
        let built = Path::new(env!("CARGO_BIN_EXE_uscheck")).with_file_name("");
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(self.folder.path());
        command.env("PATH", format!("{}:{}", built.display(), env::var("PATH")?));
        Ok(command)
    }

    /// Runs a shell line that must succeed, and gives what it printed.
    pub fn run(&self, line: &str) -> Result<String> {
        let output = self.command(&["sh".into(), "-c".into(), line.into()])?.output()?;
        let printed = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        ensure!(output.status.success(), "`{line}` failed: {}", printed.concat());
        Ok(printed[0].clone())
    }

    /// Times one run of a command, which leaves what it prints in the file `printed`.
    fn clock(&self, line: &str) -> Result<f64> {
        let printed = fs::File::create(self.path("printed"))?;
        let mut command = self.command(&shlex::split(line).context("bad quoting")?)?;
        command.stdout(printed.try_clone()?).stderr(printed);
        let started = Instant::now();
        let status = command.status()?;
        let seconds = started.elapsed().as_secs_f64();
        ensure!(status.success(), "`{line}` failed: {}", self.printed()?);
        Ok(seconds)
    }

    /// The same, with the CPU time and the memory too.
    pub fn once(&self, line: &str) -> Result<Cost> {
        let seconds = self.clock(&format!("/usr/bin/time -o usage -f '%U %S %M' {line}"))?;
        let usage = fs::read_to_string(self.path("usage"))?;
        let usage: Vec<f64> = usage.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        Ok(Cost { seconds, cpu_seconds: usage[0] + usage[1], megabytes: usage[2] / 1024.0 })
    }

    pub fn printed(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs::read(self.path("printed"))?).into_owned())
    }

    /// The quickest of up to nine runs, which stop once they have taken a second.
    pub fn time(&self, line: &str) -> Result<Cost> {
        let (started, mut best) = (Instant::now(), self.once(line)?);
        for _ in (1..9).take_while(|_| started.elapsed().as_secs() < 1) {
            best.seconds = best.seconds.min(self.clock(line)?);
        }
        Ok(best)
    }
}

/// Begins a table, whose columns are separated by `|`.
pub fn table(title: &str, columns: &str) {
    println!("\n## {title}\n\n| {columns} |\n|{}", "---|".repeat(columns.split('|').count()));
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
