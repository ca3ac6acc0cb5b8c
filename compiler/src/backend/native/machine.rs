//! All that the shared parts of the back end ask of an instruction set.

use super::code::{Instruction, Opcode, Operand};
use super::emit::Writer;
use super::registers::{RegisterFile, RegisterSet};
use crate::ir::{FunctionId, Predicate};

/// What a machine's instructions can do: the questions of selection and allocation.
pub trait Machine: Spelling {
    fn registers(&self) -> &'static RegisterFile;

    /// Whether an operand may be this constant or slot, and not a register.
    fn accepts(&self, opcode: Opcode, position: usize, operand: Operand) -> bool;

    /// The registers that an instruction other than a call changes, besides its result.
    fn clobbers(&self, opcode: Opcode) -> RegisterSet;

    /// How many of the first operands would save a move by sharing the result's register.
    fn tied_operands(&self, opcode: Opcode) -> usize;

    /// Whether an address can sign-extend its index.
    fn extends_indices(&self) -> bool;

    /// Whether an address can add an index to a place in the frame.
    fn indexes_frame(&self) -> bool;

    /// Whether there is an [`Opcode::MultiplyAdd`].
    fn has_multiply_add(&self) -> bool;
}

/// How a machine's instructions are written, once they have physical registers.
pub trait Spelling {
    /// The bytes of the frame above its locals, given the registers to be saved there.
    fn linkage_bytes(&self, saved: RegisterSet, calls: bool) -> u32;

    fn prologue(&self, out: &mut Writer);

    /// Undoes the prologue, and returns.
    fn epilogue(&self, out: &mut Writer);

    /// Writes an [`Opcode::Move`], unless its two ends are the same.
    fn copy(&self, out: &mut Writer, to: Operand, from: Operand);

    /// Calls a function whose arguments are in place.
    fn call(&self, out: &mut Writer, callee: FunctionId);

    /// The mnemonic of a jump that is taken always, or if the flags show a relation.
    fn jump(&self, condition: Option<Predicate>) -> (&'static str, &'static str);

    /// The most instructions that a conditional jump is sure to be able to pass over.
    fn branch_reach(&self) -> usize {
        usize::MAX
    }

    /// Writes any instruction that neither only moves nor jumps.
    fn compute(&self, out: &mut Writer, instruction: &Instruction);
}
