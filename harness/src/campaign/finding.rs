//! One fault that a campaign has found, and its folder.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::shrink::is_like;
use super::{Judge, Leg, Specimen, Trial};
use crate::corpus::Golden;
use crate::feature::Feature;
use crate::subject::Suite;
use crate::suite::Failure;
use crate::tools::Llvm;
use crate::{files, oracle, text};

/// A fault, shown by its smallest program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// The name of its folder.
    pub id: String,
    /// The number of the program that first showed it.
    pub program: u64,
    /// How that program was compiled and run.
    pub trial: Trial,
    /// How the smallest program fails.
    pub failure: Failure,
    /// The smallest program, escaped for showing.
    pub source: String,
    /// That program's features.
    pub features: Vec<Feature>,
    /// For an outside compiler, the one of those that goes most with failure.
    pub feature: Option<Feature>,
    /// The error that the program has, if it is an invalid one.
    pub error: Option<String>,
    /// For the reference, the part that is at fault.
    pub part: Option<String>,
    /// How many later failures were laid to it.
    pub duplicates: u64,
    /// Whether a rerun ever passed.
    pub is_flaky: bool,
    /// Whether the compiler has changed since, and no longer shows it.
    pub is_fixed: bool,
}

impl Finding {
    /// Its folder within a campaign's.
    pub fn folder(&self, campaign: &Path) -> PathBuf {
        campaign.join("findings").join(&self.id)
    }

    /// What it is, in a line.
    pub fn title(&self) -> String {
        let cause = match (&self.part, self.feature, &self.error) {
            (Some(part), ..) => format!(", traced to {part}"),
            (_, Some(feature), _) => format!(", in programs with {}", feature.description()),
            (.., Some(error)) => format!(", where the error is \"{error}\""),
            _ => String::new(),
        };
        let mark = if self.is_fixed {
            " (fixed)"
        } else if self.is_flaky {
            " (flaky)"
        } else {
            ""
        };
        format!("{}{cause}{mark}", self.failure.summary)
    }

    /// The shell command that shows it, within its folder.
    pub fn command(&self) -> String {
        let compile = &self.failure.command;
        let lli = Llvm::newest().map_or("lli".into(), |llvm| llvm.lli.to_string_lossy());
        match self.trial.leg {
            Leg::Errors | Leg::Suite(Suite::Parse | Suite::Semantic) => compile.clone(),
            Leg::Lli | Leg::Suite(Suite::Emit | Suite::Opt) => {
                format!("{compile} && {} reduced.bc", text::shell_line(&[lli]))
            }
            Leg::Native | Leg::FewRegisters | Leg::Suite(Suite::Asm) => {
                format!("{compile} && cc -no-pie reduced.s -o reduced && ./reduced")
            }
            Leg::Aarch64 => format!(
                "{compile} && aarch64-linux-gnu-gcc -static reduced.s -o reduced \
                 && qemu-aarch64 reduced"
            ),
            Leg::Gcc => "cc -fwrapv -fsigned-char -fno-builtin -w -include stdio.h \
                 -x c reduced.usc -o reduced && ./reduced"
                .to_owned(),
            leg if leg.is_for_pic() || leg == Leg::Suite(Suite::Pic) => compile.clone(),
            _ => format!("{compile} --run"),
        }
    }

    /// Whether another failure probably has the same cause.
    pub(super) fn explains(&self, other: &Self) -> bool {
        let at_run_time = |finding: &Self| finding.failure.fault.is_at_run_time();
        if self.is_flaky != other.is_flaky {
            return false;
        } else if self.part.is_some() {
            return self.part == other.part && at_run_time(self) == at_run_time(other);
        }
        // A program that fails one way of compiling is not tried on the next, but its fault is there too.
        let is_as_basic = self.trial.leg <= other.trial.leg
            && self.failure.fault.is_in_front_end() == other.failure.fault.is_in_front_end();
        is_as_basic
            && at_run_time(self) == at_run_time(other)
            && match (&self.error, &other.error) {
                (Some(ours), Some(theirs)) => is_like(ours, theirs),
                (None, None) => {
                    self.is_flaky
                        || self.feature.is_none_or(|feature| other.features.contains(&feature))
                }
                _ => false,
            }
    }

    pub(super) fn name_itself(&mut self) {
        self.id = format!("{}-{}-{}", self.trial.leg, self.failure.fault, self.program);
    }

    pub(super) fn still_fails(&self, campaign: &Path, judge: &Judge) -> Result<bool> {
        // Whoever removes a finding's folder is done with it.
        let Ok(source) = fs::read(self.folder(campaign).join("reduced.usc")) else {
            return Ok(false);
        };
        match Specimen::of(&source, oracle::Limits::QUICK) {
            Ok(specimen) if self.trial.leg.suits(&specimen) => {
                // Three tries, since a fault that reads freed memory does not show every time.
                let mut tries =
                    (0..3).filter_map(|_| judge.judge(&self.trial, &specimen).transpose());
                Ok(tries.next().transpose()?.is_some())
            }
            _ => Ok(true),
        }
    }

    /// Writes its folder, which appears whole or not at all.
    pub(super) fn save(
        &self,
        campaign: &Path,
        original: &Specimen,
        reduced: &Specimen,
    ) -> Result<()> {
        let suite = if let Leg::Suite(suite) = self.trial.leg { suite } else { Suite::Emit };
        let case = reduced.job(suite)?.case;
        let expected = Golden::ALL.into_iter().find_map(|golden| case.goldens.get(golden));
        let status = reduced
            .examined()
            .map(|run| format!("# It should exit with status {}.\n", run.run.status));
        let script = format!(
            "#!/bin/sh\n# {}\n{}cd \"$(dirname \"$0\")\" || exit\n{}\n",
            self.title(),
            status.unwrap_or_default(),
            self.command()
        );
        let contents: [(&str, &[u8]); 6] = [
            ("original.usc", &original.source),
            ("reduced.usc", &reduced.source),
            ("expected.txt", expected.unwrap_or_default()),
            ("actual.txt", &self.failure.actual),
            ("failure.txt", &format!("{}\n", self.failure).into_bytes()),
            ("reproduce.sh", script.as_bytes()),
        ];
        self.fill_folder(campaign, |draft| {
            contents.iter().try_for_each(|(name, bytes)| fs::write(draft.join(name), bytes))?;
            fs::set_permissions(draft.join("reproduce.sh"), Permissions::from_mode(0o755))
        })
    }

    pub(super) fn fill_folder(
        &self,
        campaign: &Path,
        fill: impl FnOnce(&Path) -> std::io::Result<()>,
    ) -> Result<()> {
        let folder = self.folder(campaign);
        let write = || {
            let draft = tempfile::Builder::new().prefix(files::DRAFT).tempdir_in(campaign)?;
            fill(draft.path())?;
            fs::create_dir_all(campaign.join("findings"))?;
            // A run that was killed may have got this far with the same program.
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            fs::rename(draft.path(), &folder)
        };
        write().with_context(|| format!("cannot write {}", folder.display()))
    }
}
