//! The quick look at a program on the PICs.

use uscc::backend::pic::{Error, compile};
use uscc::ir::Module;

use super::screen::Look;
use crate::execute::pic::{self, Device, End, Landmarks, gpsim};
use crate::oracle::Run;

/// A longer source seldom fits, and takes long to say so.
const LONGEST_SOURCE: usize = 16 << 10;

/// Whether a program is small and brief enough to be worth trying on a PIC.
pub(super) fn may_fit(source: &[u8], expected: &Run) -> bool {
    source.len() <= LONGEST_SOURCE && pic::is_sure_to_end(expected.steps, expected.output.len())
}

/// Runs a module on the simulator and, if `tools` are given, on gpsim too.
pub(super) fn look(
    module: &Module,
    device: Device,
    expected: &Run,
    tools: Option<&gpsim::Tools>,
) -> Look {
    let compiled = match compile(module, device, &[]) {
        Ok(compiled) => compiled,
        Err(
            Error::Flash { .. } | Error::Ram { .. } | Error::Array { .. } | Error::Arrays { .. },
        ) => return Look::Unfit,
        Err(_) => return Look::Wrong,
    };
    let Ok(image) = pic::read_hex(compiled.hex().as_bytes()) else { return Look::Wrong };
    let statistics = compiled.statistics();
    let landmarks = Landmarks { exit: statistics.exit, overflow: statistics.overflow };
    let run = pic::simulate(device, &image, landmarks, pic::MOST_CYCLES);
    match run.end {
        End::OutOfStack(_) if expected.output.starts_with(&run.output) => return Look::Unfit,
        End::Exited(status) if status == expected.status && run.output == expected.output => {}
        _ => return Look::Wrong,
    }
    let Some(tools) = tools else { return Look::Right };
    match tools.disagreement(compiled.assembly(b"").as_bytes(), &image, &run) {
        Ok(None) if gpsim::can_repeat(&run) => Look::Right,
        Ok(None) => Look::Unfit,
        Ok(Some(_)) => Look::Wrong,
        Err(_) => Look::Undecided,
    }
}
