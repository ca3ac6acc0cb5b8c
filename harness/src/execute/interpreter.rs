//! Runs IR on the reference's interpreter, which needs no process and no outside tool.

use std::io::{self, Write};

use uscc::ir::{self, Module, Trap};

use super::Execution;
use crate::process::{ExitReason, Limit, Limits, ProcessOutput};

/// Turns a time limit into a step limit, so that results do not depend on the machine.
const STEPS_PER_SECOND: f64 = 500e6;

/// Past this many steps a program counts as long, and is better left to `lli`.
const BRIEF_STEPS: u64 = 30_000_000;

/// Parses and verifies IR text, or says what is wrong with it.
pub fn load(text: &[u8]) -> Result<Module, String> {
    let module = ir::parse(text).map_err(|error| error.to_string())?;
    ir::verify(&module).map_err(|error| error.to_string())?;
    Ok(module)
}

/// A run that took few steps.
pub struct Brief {
    /// What the program did.
    pub finished: ProcessOutput,
    /// The instructions that it executed, if `main` returned.
    pub steps: Option<u64>,
}

/// Runs `main` for as many steps as the time limit is worth.
pub fn run(module: &Module, limits: Limits) -> Execution {
    let steps = limits.time.as_secs_f64() * STEPS_PER_SECOND;
    match run_for(module, steps as u64, limits) {
        Ok(brief) => Execution::Ran(brief.finished),
        Err(Trap::StepLimit) => Execution::Ran(ProcessOutput {
            exit_reason: ExitReason::OverLimit(Limit::Time(limits.time)),
            stdout: Vec::new(),
            stderr: Vec::new(),
        }),
        Err(trap) => Execution::Undecided(trap.to_string()),
    }
}

/// Runs `main`, or gives `None` if the program is long or does what the interpreter cannot.
pub fn run_briefly(module: &Module, limits: Limits) -> Option<Brief> {
    run_for(module, BRIEF_STEPS, limits).ok()
}

/// An error is a trap that says nothing against the program.
fn run_for(module: &Module, steps: u64, limits: Limits) -> Result<Brief, Trap> {
    let mut stdout = Capped { bytes: Vec::new(), most: limits.output_bytes };
    let budget = ir::Limits { steps, ..ir::Limits::default() };
    let (exit_reason, steps) = match ir::interpret(module, budget, &mut stdout) {
        Ok(finished) => (ExitReason::Exited(finished.status), Some(finished.steps)),
        Err(trap @ (Trap::StepLimit | Trap::Unsupported(_))) => return Err(trap),
        Err(Trap::Output(_)) => (ExitReason::OverLimit(Limit::Output(limits.output_bytes)), None),
        Err(trap) => (ExitReason::Crashed(trap.to_string()), None),
    };
    Ok(Brief {
        finished: ProcessOutput { exit_reason, stdout: stdout.bytes, stderr: Vec::new() },
        steps,
    })
}

/// A buffer that fails rather than grow past a size.
struct Capped {
    bytes: Vec<u8>,
    most: usize,
}

impl Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + bytes.len() > self.most {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
