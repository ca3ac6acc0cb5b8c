//! What a value is, and how a block ends.

use smallvec::SmallVec;

use super::{BinaryOp, Block, CastOp, FunctionId, GlobalId, Predicate, Storage, Value};

/// The definition of a [`Value`]. The first four kinds stand in no block.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the fields are named as in LLVM's reference")]
pub enum Op {
    /// An integer, in the form that [`Type::wrap`](super::Type::wrap) gives.
    Const(i64),
    /// Any value at all: what a variable holds before it is written.
    Undef,
    /// The address of a byte of a global.
    Global { global: GlobalId, offset: u32 },
    /// The function's parameter at this position.
    Param(u32),
    /// Integer arithmetic.
    Binary { op: BinaryOp, lhs: Value, rhs: Value },
    /// A comparison of two integers or two pointers, giving an `i1`.
    Compare { predicate: Predicate, lhs: Value, rhs: Value },
    /// A change of integer width.
    Cast { op: CastOp, operand: Value },
    /// One of two values, chosen by an `i1`.
    Select { condition: Value, if_true: Value, if_false: Value },
    /// The address of stack memory that lasts until the function returns.
    Alloca(Storage),
    /// Reads a value of the result type.
    Load { address: Value },
    /// Writes a value.
    Store { value: Value, address: Value },
    /// `base` moved on by a signed number of elements. `storage` is what `base` points at.
    ElementPtr { storage: Storage, base: Value, index: Value },
    /// The same address. Only typed-pointer output needs this, and only it makes one.
    Retype { pointer: Value, pointee: Storage },
    /// A direct call.
    Call { callee: FunctionId, args: Box<[Value]> },
    /// The value listed for the block that control came from, with one entry for each edge.
    Phi(Vec<(Block, Value)>),
    /// An LLVM instruction outside our subset, which may have any effect.
    Opaque(Box<Opaque>),
}

/// An instruction that can be analysed, but not run or compiled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Opaque {
    /// The instruction as it was written, without its result's name.
    pub text: String,
    /// The local values that it mentions.
    pub operands: Vec<Value>,
    /// The blocks that it may go to, if it ends a block.
    pub targets: Vec<Block>,
}

/// One body for the shared and the mutable walk over an instruction's operands.
macro_rules! visit_operands {
    ($op:expr, $visit:ident, $($borrow:tt)+) => {
        match $op {
            Op::Const(_) | Op::Undef | Op::Global { .. } | Op::Param(_) | Op::Alloca(_) => {}
            Op::Cast { operand, .. }
            | Op::Load { address: operand }
            | Op::Retype { pointer: operand, .. } => $visit(operand),
            Op::Binary { lhs: first, rhs: second, .. }
            | Op::Compare { lhs: first, rhs: second, .. }
            | Op::Store { value: first, address: second }
            | Op::ElementPtr { base: first, index: second, .. } => {
                $visit(first);
                $visit(second);
            }
            Op::Select { condition, if_true, if_false } => {
                $visit(condition);
                $visit(if_true);
                $visit(if_false);
            }
            Op::Call { args, .. } => args.into_iter().for_each($visit),
            Op::Phi(incoming) => incoming.into_iter().for_each(|(_, value)| $visit(value)),
            Op::Opaque(opaque) => ($($borrow)+ opaque.operands).into_iter().for_each($visit),
        }
    };
}

impl Op {
    /// Calls `visit` on each operand, in the order of the text form.
    #[inline]
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |operand: &Value| visit(*operand);
        visit_operands!(self, visit, &);
    }

    /// Lets `visit` change each operand.
    #[inline]
    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        visit_operands!(self, visit, &mut);
    }

    /// Whether this is an instruction, and so belongs in a block.
    pub fn is_instruction(&self) -> bool {
        !self.is_constant() && !matches!(self, Op::Param(_))
    }

    /// Whether the value is known before the program runs.
    pub fn is_constant(&self) -> bool {
        matches!(self, Op::Const(_) | Op::Undef | Op::Global { .. })
    }

    /// Whether the result depends on the operands alone, and nothing else is changed.
    pub fn is_pure(&self) -> bool {
        matches!(
            self,
            Op::Binary { .. }
                | Op::Compare { .. }
                | Op::Cast { .. }
                | Op::Select { .. }
                | Op::ElementPtr { .. }
                | Op::Retype { .. }
        )
    }

    /// Whether the instruction matters even when its result is unused.
    pub fn has_effect(&self) -> bool {
        matches!(self, Op::Store { .. } | Op::Call { .. } | Op::Opaque(_))
    }
}

/// The last instruction of a block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are named as in LLVM's reference")]
pub enum Terminator {
    /// Goes to a block.
    Jump(Block),
    /// Goes to one of two blocks, chosen by an `i1`.
    Branch { condition: Value, if_true: Block, if_false: Block },
    /// Leaves the function.
    Return(Option<Value>),
    /// Control never gets here. A new block ends so until it is given another end.
    #[default]
    Unreachable,
    /// An LLVM terminator outside our subset.
    Opaque(Box<Opaque>),
}

impl Terminator {
    /// The target of each edge that leaves the block.
    #[inline]
    pub fn successors(&self) -> SmallVec<Block, 2> {
        match self {
            Self::Jump(target) => SmallVec::from([*target]),
            Self::Branch { if_true, if_false, .. } => SmallVec::from([*if_true, *if_false]),
            Self::Return(_) | Self::Unreachable => SmallVec::new(),
            Self::Opaque(opaque) => SmallVec::from(&opaque.targets[..]),
        }
    }

    /// Lets `visit` change the target of each edge.
    pub fn for_each_successor_mut(&mut self, mut visit: impl FnMut(&mut Block)) {
        match self {
            Self::Jump(target) => visit(target),
            Self::Branch { if_true, if_false, .. } => {
                visit(if_true);
                visit(if_false);
            }
            Self::Return(_) | Self::Unreachable => {}
            Self::Opaque(opaque) => opaque.targets.iter_mut().for_each(visit),
        }
    }

    /// The values that the terminator reads.
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Branch { condition, .. } => std::slice::from_ref(condition),
            Self::Return(value) => value.as_slice(),
            Self::Jump(_) | Self::Unreachable => &[],
            Self::Opaque(opaque) => &opaque.operands,
        }
    }

    /// The values that the terminator reads, to be changed.
    pub fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Branch { condition, .. } => std::slice::from_mut(condition),
            Self::Return(value) => value.as_mut_slice(),
            Self::Jump(_) | Self::Unreachable => &mut [],
            Self::Opaque(opaque) => &mut opaque.operands,
        }
    }
}
