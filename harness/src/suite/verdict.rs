//! What can be said of one case in one suite.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{diff, text};

const KEPT_BYTES: usize = 64 << 10;

/// The judgement on a job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "verdict", content = "why", rename_all = "lowercase")]
pub enum Verdict {
    /// Everything asked was right.
    Passed,
    /// The compiler fell short.
    Failed(Box<Failure>),
    /// This machine cannot judge it, for this reason.
    Skipped(String),
    /// There is no evidence either way, for this reason, so staff must review it.
    Held(String),
}

impl Verdict {
    /// Whether the test is held because it exceeded a shortened timeout. Any other held test has
    /// run correctly, and lacks only a check of its IR or its allocation trace.
    pub fn is_unconfirmed_timeout(&self) -> bool {
        matches!(self, Self::Held(reason) if reason == super::timeout::UNCONFIRMED_TIMEOUT)
    }
}

/// How a compiler fell short. Every text in it is escaped, and safe to show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// Its kind.
    pub fault: Fault,
    /// What went wrong, in a sentence.
    pub summary: String,
    /// The call of the compiler that it came from.
    pub command: String,
    /// What a tool said, or the instruction at fault. It may be empty.
    pub detail: String,
    /// What was expected against what came, which gives the golden away. It may be empty.
    pub diff: String,
    /// The start of what came, not escaped. It is never saved with the rest.
    #[serde(skip)]
    pub actual: Vec<u8>,
}

impl Failure {
    pub(crate) fn new(fault: Fault, summary: impl Into<String>) -> Self {
        let (command, detail, diff, actual) = Default::default();
        Self { fault, summary: summary.into(), command, detail, diff, actual }
    }

    pub(crate) fn quoting(self, printed: &[u8]) -> Self {
        Self { detail: text::excerpt(printed), actual: kept(printed), ..self }
    }

    pub(super) fn comparing(self, expected: &[u8], actual: &[u8]) -> Self {
        Self { diff: diff::unified(expected, actual), actual: kept(actual), ..self }
    }
}

fn kept(printed: &[u8]) -> Vec<u8> {
    printed[..printed.len().min(KEPT_BYTES)].to_vec()
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\ncompiled with: {}", self.summary, self.command)?;
        let mut parts = [&self.detail, &self.diff].into_iter().filter(|part| !part.is_empty());
        parts.try_for_each(|part| write!(f, "\n{part}"))
    }
}

/// A kind of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    /// The compiler was killed by a signal, or gave a status other than 0 and 1.
    CompilerCrash,
    /// The compiler did not end.
    CompilerHang,
    /// The compiler printed, allocated, wrote or forked without end.
    CompilerOverLimit,
    /// It refused a valid program.
    WrongRejection,
    /// It gave status 0 for an invalid program.
    WrongAcceptance,
    /// It refused an invalid program, but said the wrong thing.
    WrongDiagnostics,
    /// It printed the wrong tree or symbols.
    WrongDump,
    /// It gave status 0 and wrote no file.
    MissingOutput,
    /// Its file is not a program.
    InvalidOutput,
    /// The compiled program crashed.
    ProgramCrash,
    /// The compiled program did not end.
    ProgramHang,
    /// The compiled program printed the wrong thing.
    WrongOutput,
    /// The compiled program gave the wrong exit status.
    WrongStatus,
    /// A variable other than an array lives in memory.
    ScalarInMemory,
    /// A phi merges only one value.
    TrivialPhi,
    /// An operation on two constants is left.
    Unfolded,
    /// A branch on a constant is left.
    ConstantBranch,
    /// A block that cannot be reached is left.
    UnreachableBlock,
    /// An invariant instruction is left in its loop.
    InvariantInLoop,
    /// An instruction that may trap was hoisted.
    HoistedTrap,
    /// A callee-saved register was lost, or `printf` was called with a wrong `%rsp` or `%al`.
    CallingConvention,
    /// The allocator's trace breaks the rules of colouring.
    WrongTrace,
    /// The compiler rejects `--num-colors`, or prints no removal from an interference graph.
    MissingTrace,
}

impl Fault {
    /// Whether something ran out of time.
    pub fn is_timeout(self) -> bool {
        matches!(self, Self::CompilerHang | Self::ProgramHang)
    }

    /// Whether it lies in what the front end says of a program.
    pub fn is_in_front_end(self) -> bool {
        (Self::WrongAcceptance..=Self::WrongDump).contains(&self)
    }

    /// Whether the compiler made a program, which then misbehaved.
    pub fn is_at_run_time(self) -> bool {
        (Self::ProgramCrash..=Self::WrongStatus).contains(&self)
    }

    /// Whether it is a fault of the code's form, which the course's own scripts do not see.
    pub fn is_shape(self) -> bool {
        self >= Self::ScalarInMemory
    }

    /// The rule of the language reference that it breaks, whatever the case.
    pub fn rule(self) -> Option<&'static str> {
        Some(match self {
            Self::ScalarInMemory => "ssa.promoted",
            Self::TrivialPhi => "ssa.minimal",
            Self::Unfolded => "opt.fold",
            Self::ConstantBranch => "opt.branch",
            Self::UnreachableBlock => "opt.dead-block",
            Self::InvariantInLoop => "opt.hoist",
            Self::HoistedTrap => "opt.hoist-safely",
            Self::CallingConvention => "asm.convention",
            Self::WrongTrace | Self::MissingTrace => "asm.colouring",
            _ => return None,
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why judging a job ended before it had passed.
#[derive(Debug)]
pub(super) enum Halt {
    Verdict(Verdict),
    /// The machine's fault, which ends the whole run.
    Error(anyhow::Error),
}

/// A step in judging a job.
pub(super) type Judged<T = ()> = Result<T, Halt>;

impl From<Verdict> for Halt {
    fn from(verdict: Verdict) -> Self {
        Self::Verdict(verdict)
    }
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Verdict(Verdict::Failed(Box::new(failure)))
    }
}

impl From<anyhow::Error> for Halt {
    fn from(error: anyhow::Error) -> Self {
        Self::Error(error)
    }
}
