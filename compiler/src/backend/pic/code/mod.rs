//! pCode: PIC instructions as objects, in routines. The name is from SDCC's PIC port.
//!
//! A routine is a list of [`Instruction`]s, labels among them, and that list is its flow graph: an
//! instruction leads to the next, a `goto` to its label, and a skip to both of the next two.

mod instruction;
mod liveness;
mod mnemonic;

use cranelift_entity::PrimaryMap;
use fixedbitset::FixedBitSet;

pub(super) use instruction::is_guarded;
pub use instruction::{File, Instruction, Label, Location, Operand, RoutineId};
pub(super) use liveness::{Live, Liveness};
pub use mnemonic::{Form, Mnemonic};

/// Every routine of a program.
pub(super) type Routines = PrimaryMap<RoutineId, Routine>;

/// How a routine is entered and left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Linkage {
    /// By `call` and `return`, on the hardware stack.
    Hardware,
    /// By `goto`, with the return address as an argument: for recursion, and for chains of calls
    /// deeper than the hardware stack.
    Software,
    /// By `goto`, never to come back.
    Final,
}

/// Where a routine's arguments and results travel.
#[derive(Clone, Debug, Default)]
pub(super) struct Signature {
    /// The bytes of each argument that the routine wants, lowest first.
    pub params: Vec<Vec<Location>>,
    /// The return address, under [`Linkage::Software`].
    pub link: Vec<Location>,
    pub results: Vec<Location>,
}

impl Signature {
    pub fn inputs(&self) -> impl Iterator<Item = Location> {
        self.params.iter().flatten().chain(&self.link).copied()
    }

    pub fn locations_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        self.params.iter_mut().flatten().chain(&mut self.link).chain(&mut self.results)
    }
}

/// A function of the program, or a part of the run-time support.
#[derive(Clone, Debug)]
pub(super) struct Routine {
    pub name: String,
    pub entry: Label,
    pub linkage: Linkage,
    pub signature: Signature,
    pub code: Vec<Instruction>,
    pub is_recursive: bool,
    /// The levels of the hardware stack that its calls take, at most.
    pub levels: u32,
    /// The registers that it and its callees write.
    pub clobbers: FixedBitSet,
    /// How many registers hold its own values.
    pub register_count: usize,
    /// The size of its arrays.
    pub array_bytes: usize,
    /// The most that one call of it keeps on the software stack.
    pub stack_bytes: usize,
}

impl Routine {
    pub fn new(name: String, entry: Label) -> Routine {
        Routine {
            name,
            entry,
            linkage: Linkage::Hardware,
            signature: Signature::default(),
            code: Vec::new(),
            is_recursive: false,
            levels: 0,
            clobbers: FixedBitSet::new(),
            register_count: 0,
            array_bytes: 0,
            stack_bytes: 0,
        }
    }

    /// The routines that it enters, once for each place that does.
    pub fn callees(&self) -> impl DoubleEndedIterator<Item = RoutineId> {
        self.code.iter().filter_map(Instruction::callee)
    }
}

/// How many words some code takes.
pub(super) fn word_count(code: &[Instruction]) -> usize {
    code.iter().filter(|instruction| instruction.mnemonic != Mnemonic::Label).count()
}
