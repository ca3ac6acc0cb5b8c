//! A function: its tables of values and blocks.

use std::ops::{Index, IndexMut};

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::{GlobalId, Name, Op, Storage, Terminator, Type};

/// A constant, parameter or instruction of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// A basic block of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// The byte offset in the input file of the text that something was made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin(pub u32);

/// All that is known of a value.
#[derive(Clone, Debug)]
pub struct ValueData {
    /// How it is computed.
    pub op: Op,
    /// Its type; `Void` for an instruction with no result.
    pub ty: Type,
    /// What to call it, or [`Name::NONE`] to number it.
    pub name: Name,
    /// Where it came from.
    pub origin: Origin,
}

/// The contents of a block.
#[derive(Clone, Debug)]
pub struct BlockData {
    /// What to call it, or [`Name::NONE`] to number it.
    pub name: Name,
    /// Its phis, then its other instructions.
    pub instructions: Vec<Value>,
    /// How it ends.
    pub terminator: Terminator,
    /// Where the terminator came from.
    pub origin: Origin,
}

/// A parameter of a function.
#[derive(Clone, Copy, Debug)]
pub struct Param {
    /// The value that stands for it.
    pub value: Value,
    /// For a pointer, what typed-pointer output says that it points at.
    pub pointee: Storage,
    /// How a caller must extend the argument.
    pub extension: Extension,
}

/// How an integer narrower than a register is extended when it is passed or returned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extension {
    /// The upper bits are unspecified.
    #[default]
    None,
    /// LLVM's `signext`.
    Sign,
    /// LLVM's `zeroext`.
    Zero,
}

/// Who may call a definition. `main` is always exported, whatever it says here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    /// Only its own module, as for every function of a plain source file. The text leaves it
    /// unmarked, as the course's listings do.
    #[default]
    Program,
    /// Only its own module, and LLVM's tools are told so: `internal`.
    Private,
    /// Other objects too, so its symbol and its signature must stay: `dso_local`.
    Exported,
}

/// A function's definition or, if it has no blocks, its declaration.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its symbol.
    pub name: Name,
    /// What the source calls it, for debuggers and profilers, or [`Name::NONE`].
    pub source_name: Name,
    /// Who may call it, if it is a definition.
    pub linkage: Linkage,
    /// Where it came from.
    pub origin: Origin,
    /// The type that it returns.
    pub result: Type,
    /// How it extends its result.
    pub result_extension: Extension,
    /// Its parameters, in order.
    pub params: Vec<Param>,
    /// Whether it takes further arguments, as `printf` does.
    pub variadic: bool,
    /// Every value ever made. An instruction that is in no block has been removed.
    pub values: PrimaryMap<Value, ValueData>,
    /// Every block ever made. One that is not in `layout` has been removed.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The blocks in the order of the text, the entry first.
    pub layout: Vec<Block>,
    /// The loads and stores that are `volatile`. No pass moves, copies or removes the instructions
    /// of a function that has any, so no pass needs to know which they are.
    pub volatile_accesses: EntitySet<Value>,
    constants: FxHashMap<(Type, Constant), Value>,
}

/// A constant [`Op`], as a small key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Constant {
    Int(i64),
    Undef,
    Global(GlobalId, u32),
}

impl Function {
    /// A declaration with no parameters yet.
    pub fn new(name: Name, result: Type) -> Function {
        Function {
            name,
            source_name: Name::NONE,
            linkage: Linkage::default(),
            origin: Origin::default(),
            result,
            result_extension: Extension::None,
            params: Vec::new(),
            variadic: false,
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            layout: Vec::new(),
            volatile_accesses: EntitySet::new(),
            constants: FxHashMap::default(),
        }
    }

    /// What the source calls it or, failing that, its symbol.
    pub fn name_in_source(&self) -> Name {
        if self.source_name == Name::NONE { self.name } else { self.source_name }
    }

    /// Whether the function is defined elsewhere.
    pub fn is_declaration(&self) -> bool {
        self.layout.is_empty()
    }

    /// Whether the function is defined here, and may be called from outside the module.
    pub fn is_exported(&self) -> bool {
        !self.is_declaration() && (self.linkage == Linkage::Exported || self.name == Name::MAIN)
    }

    /// Whether the function is defined here, and every call of it is in the module.
    pub fn is_private(&self) -> bool {
        !self.is_declaration() && !self.is_exported()
    }

    /// Whether the function has a body that passes may change or copy.
    pub fn is_optimizable(&self) -> bool {
        !self.is_declaration() && self.volatile_accesses.is_empty()
    }

    /// The block where a call begins. Nothing jumps to it.
    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// Adds a parameter after the others.
    pub fn add_param(&mut self, ty: Type, pointee: Storage, name: Name) -> Value {
        let value = self.add_value(Op::Param(self.params.len() as u32), ty, name, self.origin);
        self.params.push(Param { value, pointee, extension: Extension::None });
        value
    }

    /// Adds an empty block at the end of the layout.
    pub fn add_block(&mut self, name: Name) -> Block {
        let block = self.blocks.push(BlockData {
            name,
            instructions: Vec::new(),
            terminator: Terminator::Unreachable,
            origin: self.origin,
        });
        self.layout.push(block);
        block
    }

    /// Makes an instruction, for the caller to put in a block.
    pub fn add_value(&mut self, op: Op, ty: Type, name: Name, origin: Origin) -> Value {
        self.values.push(ValueData { op, ty, name, origin })
    }

    /// The constant `number`, wrapped to `ty`. Equal constants are the same value.
    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        self.intern(ty, Constant::Int(ty.wrap(number)))
    }

    /// The undefined value of a type.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(ty, Constant::Undef)
    }

    /// The address of a byte of a global.
    pub fn global(&mut self, global: GlobalId, offset: u32) -> Value {
        self.intern(Type::Ptr, Constant::Global(global, offset))
    }

    /// The same constant as one of another function. Anything else becomes undefined.
    pub fn constant_like(&mut self, model: &ValueData) -> Value {
        match model.op {
            Op::Const(number) => self.int(model.ty, number),
            Op::Global { global, offset } => self.global(global, offset),
            _ => self.undef(model.ty),
        }
    }

    /// Makes each address of a global that of the one that `renumber` gives for it.
    pub(super) fn renumber_globals(&mut self, mut renumber: impl FnMut(GlobalId) -> GlobalId) {
        self.constants.retain(|(_, constant), _| !matches!(constant, Constant::Global(..)));
        for (value, data) in self.values.iter_mut() {
            if let Op::Global { global, offset } = &mut data.op {
                *global = renumber(*global);
                self.constants.insert((data.ty, Constant::Global(*global, *offset)), value);
            }
        }
    }

    fn intern(&mut self, ty: Type, constant: Constant) -> Value {
        *self.constants.entry((ty, constant)).or_insert_with(|| {
            let op = match constant {
                Constant::Int(number) => Op::Const(number),
                Constant::Undef => Op::Undef,
                Constant::Global(global, offset) => Op::Global { global, offset },
            };
            self.values.push(ValueData { op, ty, name: Name::NONE, origin: self.origin })
        })
    }

    /// The number that `value` is, if it is an integer constant.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<i64> {
        match self[value].op {
            Op::Const(number) => Some(number),
            _ => None,
        }
    }

    /// The number that `value` comes to, if it is arithmetic on operands that `number_of` knows.
    pub fn evaluate(&self, value: Value, number_of: impl Fn(Value) -> Option<i64>) -> Option<i64> {
        let ty = self[value].ty;
        match self[value].op {
            Op::Const(number) => Some(number),
            Op::Binary { op, lhs, rhs } => op.apply(ty, number_of(lhs)?, number_of(rhs)?),
            Op::Compare { predicate, lhs, rhs } => {
                Some(-i64::from(predicate.holds(number_of(lhs)?, number_of(rhs)?)))
            }
            Op::Cast { op, operand } => Some(op.apply(self[operand].ty, ty, number_of(operand)?)),
            _ => None,
        }
    }

    /// Every instruction but the terminators, in layout order.
    pub fn instructions(&self) -> impl Iterator<Item = Value> + '_ {
        self.layout.iter().flat_map(|&block| &self[block].instructions).copied()
    }

    /// The phis at the head of a block.
    pub fn phis(&self, block: Block) -> &[Value] {
        let instructions = &self[block].instructions;
        let is_phi = |value: &&Value| matches!(self[**value].op, Op::Phi(_));
        &instructions[..instructions.iter().take_while(is_phi).count()]
    }

    /// Lets `edit` change the entries of each phi of a block.
    pub fn edit_phis(&mut self, block: Block, mut edit: impl FnMut(&mut Vec<(Block, Value)>)) {
        for &value in &self.blocks[block].instructions {
            let Op::Phi(incoming) = &mut self.values[value].op else { break };
            edit(incoming);
        }
    }

    /// The block that holds each instruction.
    pub fn homes(&self) -> SecondaryMap<Value, Option<Block>> {
        let mut homes = SecondaryMap::with_capacity(self.values.len());
        for &block in &self.layout {
            for &value in &self[block].instructions {
                homes[value] = Some(block);
            }
        }
        homes
    }

    /// Calls `visit` on every operand of every instruction and terminator.
    pub fn for_each_use(&self, mut visit: impl FnMut(Value)) {
        for &block in &self.layout {
            for &value in &self[block].instructions {
                self[value].op.for_each_operand(&mut visit);
            }
            self[block].terminator.operands().iter().copied().for_each(&mut visit);
        }
    }

    /// How often each value is an operand.
    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::with_capacity(self.values.len());
        self.for_each_use(|value| counts[value] += 1);
        counts
    }

    /// The largest number of phi operands that SSA construction may add. Some control flow needs a
    /// quadratic number, such as a chain of `else if` whose arms each assign another variable.
    /// Past this budget the variables stay in memory, which keeps compilation linear.
    pub fn compute_phi_budget(&self) -> usize {
        const BASE_OPERANDS: usize = 1 << 16;
        const OPERANDS_PER_BLOCK: usize = 16;
        BASE_OPERANDS + OPERANDS_PER_BLOCK * self.layout.len()
    }

    /// Whether an instruction is a division that could fault, for all that its divisor shows.
    pub fn may_trap(&self, value: Value) -> bool {
        match self[value].op {
            Op::Binary { op, rhs, .. } if op.divides() => {
                matches!(self.as_int(rhs), None | Some(0 | -1))
            }
            _ => false,
        }
    }
}

impl Index<Value> for Function {
    type Output = ValueData;

    #[inline]
    fn index(&self, value: Value) -> &ValueData {
        &self.values[value]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut ValueData {
        &mut self.values[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
