//! The ways in which a campaign has a program compiled and run.

use std::fmt;

use serde::{Deserialize, Serialize};
use uscc::backend::native::{self, Target};
use uscc::ir::{self, Module};
use uscc::lower::{Scalars, lower};
use uscc::opt::{self, MAX_LEVEL, PASSES, Pass};
use uscc::syntax::ast::Program;

use super::Specimen;
use crate::execute::batch::Machine;
use crate::execute::c;
use crate::execute::pic::{Device, gpsim};
use crate::subject::Suite;
use crate::tools::{self, Llvm};

/// One way to compile and run. All but the last are for the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Leg {
    /// The front end must reject a planted error.
    Errors,
    /// The IR on our interpreter, not optimised.
    Plain,
    /// The same after `-O`.
    O1,
    /// The same after `-OO`.
    O2,
    /// The same after `-OOO`.
    O3,
    /// The same after passes in a random order.
    RandomPasses,
    /// Assembly for this machine, with all registers.
    Native,
    /// The same with few registers.
    FewRegisters,
    /// Assembly for AArch64, under qemu.
    Aarch64,
    /// Bitcode on LLVM's `lli`.
    Lli,
    /// Code for the PIC16F1788, on our simulator.
    Pic16f1788,
    /// The same for the PIC16F887.
    Pic16f887,
    /// Code for both, through gpasm and on gpsim.
    Gpsim,
    /// What `--emit-c` writes, with warnings as errors and under the sanitizers.
    EmitC,
    /// The source as C, which checks the oracle.
    Gcc,
    /// A suite's way, for an outside compiler.
    #[serde(untagged)]
    Suite(Suite),
}

impl Leg {
    /// The reference's legs, the most basic first, each with how many programs there are for one
    /// that it takes.
    pub const OF_REFERENCE: [(Self, u64); 15] = [
        (Self::Errors, 1),
        (Self::Plain, 1),
        (Self::O1, 1),
        (Self::O2, 1),
        (Self::O3, 1),
        (Self::RandomPasses, 1),
        (Self::Native, 1),
        (Self::FewRegisters, 4),
        (Self::Aarch64, 16),
        (Self::Lli, 400),
        (Self::Pic16f1788, Self::PIC_SHARE),
        (Self::Pic16f887, Self::PIC_SHARE),
        (Self::Gpsim, 32 * Self::PIC_SHARE),
        (Self::EmitC, 400),
        (Self::Gcc, 400),
    ];

    /// The share of the PICs' legs, unless a campaign is for them alone.
    pub(super) const PIC_SHARE: u64 = 16;

    /// The PICs that it compiles for.
    pub(super) fn devices(self) -> &'static [Device] {
        match self {
            Self::Pic16f1788 => &[Device::Pic16f1788],
            Self::Pic16f887 => &[Device::Pic16f887],
            Self::Gpsim => &Device::ALL,
            _ => &[],
        }
    }

    pub(super) fn is_for_pic(self) -> bool {
        !self.devices().is_empty()
    }

    /// Whether it can say anything of a specimen.
    pub fn suits(self, specimen: &Specimen) -> bool {
        match (self, specimen.examined()) {
            (Self::Suite(Suite::Parse | Suite::Semantic), _) | (Self::Errors, None) => true,
            (Self::Gcc, Some(examined)) => examined.agrees_with_c(),
            (Self::Errors, Some(_)) | (_, None) => false,
            (leg, Some(examined)) if leg.is_for_pic() => {
                super::pic::may_fit(&specimen.source, &examined.run)
            }
            (_, Some(_)) => true,
        }
    }

    /// Why it cannot run here, if it cannot.
    pub(super) fn lack(self) -> Option<&'static str> {
        match self {
            Self::Native | Self::FewRegisters | Self::Gcc | Self::Suite(Suite::Asm) => {
                Machine::host().is_none().then_some(tools::NO_C_COMPILER)
            }
            Self::EmitC => (!c::has_sanitizers()).then_some(c::NO_SANITIZERS),
            Self::Aarch64 => Machine::emulated_aarch64().is_none().then_some(tools::NO_QEMU),
            Self::Gpsim => gpsim::Tools::find().is_none().then_some(gpsim::NO_TOOLS),
            Self::Lli | Self::Suite(Suite::Emit | Suite::Opt) => {
                Llvm::newest().is_none().then_some(tools::NO_LLVM)
            }
            _ => None,
        }
    }

    /// Where its assembly runs, if it makes any in a batch.
    pub(super) fn machine(self) -> Option<(Target, &'static Machine)> {
        match self {
            Self::Native | Self::FewRegisters => Some((Target::default(), Machine::host()?)),
            Self::Aarch64 => Some((Target::named("aarch64")?, Machine::emulated_aarch64()?)),
            _ => None,
        }
    }
}

impl fmt::Display for Leg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A leg, with all that was drawn at random for one program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    /// How the result is run.
    pub leg: Leg,
    /// Whether variables start in stack slots.
    slots: bool,
    /// The optimisation level, unless `passes` lists them.
    level: usize,
    passes: Option<Vec<String>>,
    pub(super) colours: Option<usize>,
}

impl Trial {
    /// Draws the details of a leg.
    pub fn new(leg: Leg, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let level = match leg {
            Leg::O1 => 1,
            Leg::O2 => 2,
            Leg::O3 => 3,
            Leg::Errors
            | Leg::Plain
            | Leg::RandomPasses
            | Leg::EmitC
            | Leg::Gcc
            | Leg::Suite(_) => 0,
            _ => random.usize(..=MAX_LEVEL),
        };
        let (slots, count) = (random.u8(..4) == 0, random.usize(1..=16));
        let pass = |_| PASSES[random.usize(..PASSES.len())].name.to_owned();
        let passes = (leg == Leg::RandomPasses).then(|| (0..count).map(pass).collect());
        let has_few = leg == Leg::FewRegisters || (leg == Leg::Aarch64 && random.bool());
        let colours = has_few.then(|| native::MIN_COLORS + random.usize(..5));
        Self { leg, slots, level, passes, colours }
    }

    pub(super) fn pipeline(&self) -> Vec<&'static Pass> {
        match &self.passes {
            Some(names) => names.iter().flat_map(|name| Pass::named(name)).collect(),
            None => opt::pipeline(self.level),
        }
    }

    /// The same IR on the interpreter, after only the first `count` passes.
    pub(super) fn interpreted_after(&self, count: usize) -> Self {
        let passes = self.pipeline()[..count].iter().map(|pass| pass.name.to_owned()).collect();
        Self { leg: Leg::RandomPasses, passes: Some(passes), colours: None, ..self.clone() }
    }

    /// Whether two trials make the same IR.
    pub(super) fn builds_as(&self, other: &Self) -> bool {
        (self.slots, self.level, &self.passes) == (other.slots, other.level, &other.passes)
            && self.leg.is_for_pic() == other.leg.is_for_pic()
    }

    /// The IR that it asks for, if that is valid.
    pub(super) fn build(&self, program: &Program) -> Option<Module> {
        let mut module = lower(program, if self.slots { Scalars::Slots } else { Scalars::Ssa });
        if self.leg.is_for_pic() {
            module.word = ir::Word::Byte;
        }
        opt::run(&mut module, &self.pipeline());
        ir::verify(&module).is_ok().then_some(module)
    }

    /// The reference's flags for that IR.
    pub(super) fn flags(&self) -> String {
        let optimisation = match &self.passes {
            Some(passes) => format!("--passes={}", passes.join(",")),
            None if self.level > 0 => format!("-{}", "O".repeat(self.level)),
            None => String::new(),
        };
        let colours = self.colours.map(|count| format!("--num-colors {count}")).unwrap_or_default();
        format!("--verify {} {optimisation} {colours}", if self.slots { "-M" } else { "" })
    }
}
