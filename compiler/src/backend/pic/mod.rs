//! The back end for Microchip's mid-range PICs, after the design of SDCC's PIC port.
//!
//! | Step | Does |
//! |---|---|
//! | `prepare` | adds the library, and takes `printf` apart |
//! | `plan` | places arrays and strings, and finds how many bytes each value needs |
//! | `select`, `emit` | write [`code`], a function at a time, callees first |
//! | [`peephole`], `allocate` | improve it by rules, and give its bytes registers |
//! | `link` | joins the routines, and selects banks and pages |
//! | `output` | writes assembly, Intel HEX and reports |

mod allocate;
pub mod code;
mod device;
mod emit;
mod link;
mod output;
pub mod peephole;
mod plan;
mod prepare;
mod program;
mod select;

pub use device::{Device, Special};
pub use output::{LISTING_HEADER, Statistics, is_generated_hex};

use crate::ir::printf::UnsupportedFormat;
use crate::ir::{Module, Type};

/// The status of a program whose software stack overflows: a shell's for a segmentation fault.
pub const STACK_OVERFLOW_STATUS: u8 = 139;

/// Why a module cannot be compiled for a PIC.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("The program does not fit: it needs about {needs} words of flash, \
        and the {device} has {}.", device.flash_words())]
    Flash { needs: usize, device: Device },
    #[error("The program does not fit: it needs {needs} bytes of RAM or more, \
        and the {device} has {}.", device.ram_bytes())]
    Ram { needs: usize, device: Device },
    #[error(
        "The program does not fit: an array needs {needs} bytes in one run, \
        and the {device} has {has}."
    )]
    Array { needs: usize, has: usize, device: Device },
    #[error("The program does not fit: its arrays need {needs} bytes or more, each in one run, \
        and the {device} has {}.", runs(*device))]
    Arrays { needs: usize, device: Device },
    #[error("A PIC program needs a function 'main'.")]
    NoMain,
    #[error("A PIC program must be whole, but function '{0}' has no definition.")]
    Undefined(String),
    #[error("The PIC back end does not support this program's use of the type {0}.")]
    Type(Type),
    #[error("The PIC back end does not support the volatile accesses in function '{0}'.")]
    Volatile(String),
    #[error("Unable to compile for a PIC: {0}.")]
    Format(#[from] UnsupportedFormat),
}

fn runs(device: Device) -> String {
    let sizes: Vec<_> = device.regions().iter().map(|region| region.len().to_string()).collect();
    sizes.join(" + ")
}

/// A program that fits its device, ready to be written out.
pub struct Compiled<'rules> {
    plan: plan::Plan,
    program: program::Program<'rules>,
    linked: link::Linked,
}

/// Compiles a whole program. `extra_rules` are tried before the shipped peephole rules.
pub fn compile<'rules>(
    module: &Module,
    device: Device,
    extra_rules: &'rules [peephole::Rule],
) -> Result<Compiled<'rules>, Error> {
    let plan = plan::Plan::new(prepare::Whole::new(module)?, device)?;
    let mut program = program::Program::new(device, extra_rules);
    let reset = select::select(&plan, &mut program)?;
    let linked = link::link(&mut program, reset, &plan.memory)?;
    Ok(Compiled { plan, program, linked })
}
