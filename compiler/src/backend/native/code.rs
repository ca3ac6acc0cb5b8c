//! Machine code: the form that selection makes, the allocator rewrites and each target spells.
//!
//! Every instruction has one shape, an opcode with operands and at most one result, so the
//! allocator needs to know no opcode but [`Opcode::Move`]. The code is not in SSA form.
//!
//! A register holds an integer in one way only. An `i1` is 0 or 1, and any other type is
//! sign-extended to its [`Width`]. The upper half of a register that holds a word is zero.

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use super::registers::Register;
use crate::ir::analysis::Groups;
use crate::ir::{BinaryOp, FunctionId, GlobalId, Origin, Predicate, Type};

/// A register of which there are as many as selection likes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Virtual(u32);
entity_impl!(Virtual, "%vreg");

/// A block of machine code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(u32);
entity_impl!(Label, "label");

/// The size of a spill slot, which holds a whole register.
pub const SLOT_BYTES: u32 = 8;

/// A part of the stack frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Area {
    /// The arguments that this function passes on the stack.
    Outgoing,
    /// Its arrays, and the variables that `-M` keeps in memory.
    Locals,
    /// The arguments that it was passed on the stack.
    Incoming,
}

/// What an instruction reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operand {
    Virtual(Virtual),
    Physical(Register),
    /// The contents of a spill slot.
    Slot(u32),
    Immediate(i64),
    /// The address of a byte of the frame.
    Frame(Area, u32),
    /// The address of a byte of a global.
    Global(GlobalId, u32),
}

impl Operand {
    pub fn as_virtual(self) -> Option<Virtual> {
        match self {
            Operand::Virtual(register) => Some(register),
            _ => None,
        }
    }

    /// The register of an operand that allocation must have put in one.
    pub fn physical(self) -> Register {
        match self {
            Operand::Physical(register) => register,
            _ => unreachable!("{self:?} stands where only a register can"),
        }
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Operand::Immediate(_) | Operand::Frame(..) | Operand::Global(..))
    }
}

/// How much of its registers an instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// 32 bits.
    Word,
    /// 64 bits.
    Full,
}

impl Width {
    pub fn of(ty: Type) -> Width {
        if ty.bits() <= 32 { Width::Word } else { Width::Full }
    }

    pub fn bits(self) -> u32 {
        match self {
            Width::Word => 32,
            Width::Full => 64,
        }
    }
}

/// How a base and an optional index make an address: `base + (index << shift) + offset`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode {
    pub offset: i32,
    pub shift: u8,
    /// Whether the index is a word that must be sign-extended first.
    pub extends_index: bool,
}

/// What an instruction does. Each comment begins with the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    /// `source`: copies all 64 bits of any operand to a register or a slot, and keeps the flags.
    Move,
    /// Gives what arrived in a register. These open the function, and all happen at once.
    Parameter(Register),
    /// `lhs, rhs`: arithmetic.
    Binary(BinaryOp, Width),
    /// `lhs, rhs, total`: the total, plus or minus the product.
    MultiplyAdd { subtracts: bool, width: Width },
    /// `source`: extends its low bits.
    Extend { signed: bool, bits: u8, width: Width },
    /// `base, [index]`: works out an address, or any other sum of that shape.
    Address(Mode, Width),
    /// `base, [index]`: reads memory, and sign-extends what is less than a word.
    Load { mode: Mode, bytes: u8 },
    /// `value, base, [index]`: writes memory.
    Store { mode: Mode, bytes: u8 },
    /// `lhs, rhs`: sets the flags. Only moves and selects stand between it and their readers.
    Compare(Width),
    /// `lhs, rhs`: sets the flags by comparing the operands' common bits with zero.
    Test(Width),
    /// Gives 1 if the flags show the relation, and otherwise 0.
    Set(Predicate),
    /// `if_true, if_false`: chooses by the flags, and keeps them.
    Select(Predicate),
    /// The arguments that go in registers, in order.
    Call(FunctionId),
    /// Goes to the block's only successor.
    Jump,
    /// Goes to the first successor if the flags show the relation, and otherwise to the second.
    Branch(Predicate),
    /// `[result]`: leaves the function.
    Return,
    /// Stops the program.
    Trap,
}

impl Opcode {
    /// Whether the instruction only moves its operands and result, which may then be of any kind.
    pub fn only_moves(self) -> bool {
        matches!(self, Opcode::Move | Opcode::Parameter(_) | Opcode::Call(_) | Opcode::Return)
    }
}

/// One instruction. It reads all of its operands before it writes its result.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    pub result: Option<Operand>,
    pub operands: SmallVec<Operand, 3>,
    pub origin: Origin,
}

impl Instruction {
    pub fn copy(to: Operand, from: Operand, origin: Origin) -> Instruction {
        let operands = SmallVec::from([from]);
        Instruction { opcode: Opcode::Move, result: Some(to), operands, origin }
    }

    /// The destination and the source, if this is a move.
    pub fn as_copy(&self) -> Option<(Operand, Operand)> {
        self.result.filter(|_| self.opcode == Opcode::Move).map(|to| (to, self.operands[0]))
    }

    /// The virtual register that it writes.
    pub fn written(&self) -> Option<Virtual> {
        self.result?.as_virtual()
    }

    /// The virtual registers that it reads.
    pub fn read(&self) -> impl Iterator<Item = Virtual> + '_ {
        self.operands.iter().filter_map(|operand| operand.as_virtual())
    }
}

/// Instructions that run one after the other. The last one says where to go next.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub successors: SmallVec<Label, 2>,
    /// A guess at how often it runs for each call of the function.
    pub frequency: f32,
    /// Whether it is there only to give phis their values on one edge of a branch.
    pub is_edge: bool,
}

/// The machine code of one function.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// Only a loop's back edge goes to an earlier block.
    pub blocks: PrimaryMap<Label, Block>,
    pub virtual_count: usize,
    pub slot_count: u32,
    pub outgoing_bytes: u32,
    pub local_bytes: u32,
}

impl Code {
    pub fn new_virtual(&mut self) -> Virtual {
        self.virtual_count += 1;
        Virtual::from_u32(self.virtual_count as u32 - 1)
    }

    pub fn new_slot(&mut self) -> Operand {
        self.slot_count += 1;
        Operand::Slot(self.slot_count - 1)
    }

    pub fn virtuals(&self) -> impl DoubleEndedIterator<Item = Virtual> + use<> {
        (0..self.virtual_count as u32).map(Virtual::from_u32)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.values().flat_map(|block| &block.instructions)
    }

    /// Replaces each virtual register, and drops the moves that this makes idle.
    pub fn rename(&mut self, mut replacement: impl FnMut(Virtual) -> Operand) {
        for block in self.blocks.values_mut() {
            block.instructions.retain_mut(|instruction| {
                for operand in instruction.operands.iter_mut().chain(&mut instruction.result) {
                    if let Operand::Virtual(register) = *operand {
                        *operand = replacement(register);
                    }
                }
                instruction.as_copy().is_none_or(|(to, from)| to != from)
            });
        }
    }

    /// The blocks that lead to each block.
    pub fn predecessors(&self) -> Groups<Label, Label> {
        let edges: Vec<_> = (self.blocks.iter())
            .flat_map(|(from, block)| block.successors.iter().map(move |&to| (to, from)))
            .collect();
        Groups::new(self.blocks.len(), &edges)
    }
}
