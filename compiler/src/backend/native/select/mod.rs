//! Instruction selection: from SSA form to machine code with virtual registers.
//!
//! The function is read backwards, so that every use of a value is seen before its definition. An
//! instruction may do an operand's work itself, as a load does its address's; if no user has asked
//! for a value's register by the time its definition is reached, it needs no code. This is maximal
//! munch (Cattell, 1978) without the trees. Phis become moves on the edges that lead to them.

mod address;
mod arithmetic;
mod call;
mod control;
mod order;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::{Area, Code, Instruction, Label, Opcode, Operand, Virtual, Width};
use super::machine::Machine;
use super::{Error, MAX_LOCAL_BYTES, Target};
use crate::ir::analysis::{Cfg, Dominators, Groups, Loops};
use crate::ir::{Block, CastOp, Function, Module, Op, Origin, Type, Value};

/// The alignment of the stack pointer, and of each array that is at least as large.
const STACK_ALIGNMENT: u64 = 16;

/// Selects the instructions of a function that has a body.
pub fn select(module: &Module, function: &Function, target: Target) -> Result<Code, Error> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let order = order::order(function, &cfg, &loops);
    let mut selector = Selector {
        module,
        function,
        target,
        machine: target.machine(),
        dominators,
        loops,
        homes: function.homes(),
        use_counts: function.use_counts(),
        places: SecondaryMap::with_capacity(function.values.len()),
        labels: SecondaryMap::with_capacity(function.blocks.len()),
        edge_moves: Groups::new(0, &[]),
        hoisted: FxHashMap::default(),
        code: Code::default(),
        block: function.entry(),
        origin: function.origin,
        reversed: Vec::new(),
        newest: None,
    };
    selector.place_locals()?;
    selector.make_blocks(&order);
    selector.gather_phis(&order);
    for &(block, _) in order.iter().rev() {
        selector.select_block(block);
    }
    Ok(selector.code)
}

struct Selector<'a> {
    module: &'a Module,
    function: &'a Function,
    target: Target,
    machine: &'static dyn Machine,
    dominators: Dominators,
    loops: Loops,
    homes: SecondaryMap<Value, Option<Block>>,
    use_counts: SecondaryMap<Value, u32>,
    /// The address of each local, and the register of each value that has been asked for.
    places: SecondaryMap<Value, Option<Operand>>,
    labels: SecondaryMap<Block, Option<Label>>,
    /// For each block, the phis that it gives a value: their block, the phi and that value.
    edge_moves: Groups<Block, (Block, Value, Value)>,
    /// The constants that a block puts in registers for a loop that follows it.
    hoisted: FxHashMap<Block, Vec<(Operand, Virtual)>>,
    code: Code,
    /// The block that is being read, and the origin of the instruction.
    block: Block,
    origin: Origin,
    /// The block's code so far, last instruction first.
    reversed: Vec<Instruction>,
    /// The last result that was given a register of its own, which nothing else can know of.
    newest: Option<Operand>,
}

impl<'a> Selector<'a> {
    /// Lays out the frame's locals, with the smallest where short offsets reach them.
    fn place_locals(&mut self) -> Result<(), Error> {
        let function = self.function;
        let size_of = |value: Value| match function[value].op {
            Op::Alloca(storage) if self.use_counts[value] > 0 => Some((storage.bytes(), value)),
            _ => None,
        };
        let mut locals: Vec<_> = function.instructions().filter_map(size_of).collect();
        locals.sort_by_key(|&(bytes, _)| bytes);
        let mut end: u64 = 0;
        for (bytes, value) in locals {
            let start = end.next_multiple_of(bytes.next_power_of_two().min(STACK_ALIGNMENT));
            end = start + bytes;
            if end > MAX_LOCAL_BYTES {
                return Err(Error::FrameTooLarge(self.module.names[function.name].to_owned()));
            }
            self.places[value] = Some(Operand::Frame(Area::Locals, start as u32));
        }
        self.code.local_bytes = end as u32;
        // An element at a constant subscript has as fixed an address as its array.
        for value in function.instructions().take_while(|_| end > 0) {
            if let Op::ElementPtr { storage, base, index } = function[value].op
                && let Some(Operand::Frame(area, start)) = self.places[base]
                && let Some(index) = function.as_int(index).and_then(|it| u32::try_from(it).ok())
                && let offset =
                    u64::from(start) + u64::from(index) * u64::from(storage.element.bytes())
                && offset <= end
            {
                self.places[value] = Some(Operand::Frame(area, offset as u32));
            }
        }
        Ok(())
    }

    fn select_block(&mut self, block: Block) {
        let function = self.function;
        self.block = block;
        self.backwards(function[block].origin, Self::terminator);
        for (constant, register) in self.hoisted.remove(&block).unwrap_or_default() {
            self.reversed.push(Instruction::copy(
                Operand::Virtual(register),
                constant,
                self.origin,
            ));
        }
        for &value in function[block].instructions.iter().rev() {
            if matches!(self.places[value], Some(Operand::Virtual(_)))
                || function[value].op.has_effect()
                || function.volatile_accesses.contains(value)
            {
                self.backwards(function[value].origin, |this| this.instruction(value));
            }
        }
        if block == function.entry() {
            self.backwards(function.origin, Self::parameters);
        }
        let label = self.label(block);
        self.code.blocks[label].instructions = self.reversed.drain(..).rev().collect();
    }

    /// Lets `select` emit a few instructions in their natural order, ahead of all those so far.
    fn backwards(&mut self, origin: Origin, select: impl FnOnce(&mut Self)) {
        let start = self.reversed.len();
        self.origin = origin;
        select(self);
        self.reversed[start..].reverse();
    }

    fn instruction(&mut self, value: Value) {
        let ty = self.function[value].ty;
        let result = match self.function[value].op {
            Op::Binary { op, lhs, rhs } => self.binary(op, ty, lhs, rhs),
            Op::Cast { op, operand } => self.cast(op, operand, ty),
            Op::Compare { .. } => self.truth(value),
            Op::Select { condition, if_true, if_false } => {
                self.choose(condition, if_true, if_false)
            }
            Op::ElementPtr { .. } => self.element_pointer(value),
            Op::Retype { pointer, .. } => self.whole(pointer),
            Op::Load { address } => self.load(address, ty),
            Op::Store { value, address } => return self.store(value, address),
            Op::Call { callee, ref args } => match self.call(value, callee, args) {
                Some(result) => result,
                None => return,
            },
            _ => return,
        };
        self.define(value, result);
    }

    /// Puts a result in its value's register: by changing the instruction that made it, if it can.
    fn define(&mut self, value: Value, result: Operand) {
        let place = self.operand(value);
        let result = as_held(result, Width::of(self.function[value].ty));
        match self.reversed.last_mut() {
            Some(last) if last.result == Some(result) && self.newest == Some(result) => {
                last.result = Some(place);
            }
            _ => self.reversed.push(Instruction::copy(place, result, self.origin)),
        }
    }

    /// The constant that a value is, or else its register, which it must now be given.
    fn operand(&mut self, value: Value) -> Operand {
        let data = &self.function[value];
        match data.op {
            Op::Const(number) if data.ty == Type::I1 => Operand::Immediate(number & 1),
            Op::Const(number) => Operand::Immediate(number),
            Op::Undef => Operand::Immediate(0),
            // A word's register already has zeros above it.
            Op::Cast { op: CastOp::ZExt, operand }
                if self.function[operand].ty == Type::I32
                    && !self.function[operand].op.is_constant() =>
            {
                self.operand(operand)
            }
            Op::Global { global, offset } => Operand::Global(global, offset),
            _ => {
                *self.places[value].get_or_insert_with(|| Operand::Virtual(self.code.new_virtual()))
            }
        }
    }

    /// As [`Self::operand`], for an instruction that moves all 64 bits.
    fn whole(&mut self, value: Value) -> Operand {
        as_held(self.operand(value), Width::of(self.function[value].ty))
    }

    /// Emits an instruction that has a result, and gives that.
    fn compute(&mut self, opcode: Opcode, operands: &[Operand]) -> Operand {
        let result = Operand::Virtual(self.code.new_virtual());
        self.emit(opcode, Some(result), operands);
        self.newest = Some(result);
        result
    }

    /// Emits an instruction, after putting in registers the constants that it cannot take.
    fn emit(&mut self, opcode: Opcode, result: Option<Operand>, operands: &[Operand]) {
        let mut operands = SmallVec::<Operand, 3>::from(operands);
        for (position, operand) in operands.iter_mut().enumerate() {
            if operand.is_constant()
                && !opcode.only_moves()
                && !self.machine.accepts(opcode, position, *operand)
            {
                *operand = self.in_register(as_held(*operand, width_read(opcode, position)));
            }
        }
        self.reversed.push(Instruction { opcode, result, operands, origin: self.origin });
    }

    /// A register that holds a constant. In a loop, it is loaded before the loop begins; if that
    /// costs a register too many, the allocator loads it again at each use.
    fn in_register(&mut self, constant: Operand) -> Operand {
        const MAX_HOISTED: usize = 16;
        let own_loop = self.loops.innermost(self.block);
        if let Some(before) = own_loop.and_then(|it| self.dominators.parent(self.loops.header(it)))
        {
            let hoisted = self.hoisted.entry(before).or_default();
            if hoisted.len() < MAX_HOISTED && hoisted.iter().all(|&(it, _)| it != constant) {
                hoisted.push((constant, self.code.new_virtual()));
            }
            if let Some(&(_, register)) = hoisted.iter().find(|&&(it, _)| it == constant) {
                return Operand::Virtual(register);
            }
        }
        self.compute(Opcode::Move, &[constant])
    }

    /// The definition of a value, if its user may do that work itself and not repeat it in a loop.
    fn nearby(&self, value: Value) -> Option<&'a Op> {
        let home = self.homes[value]?;
        (self.loops.innermost(home) == self.loops.innermost(self.block))
            .then(|| &self.function[value].op)
    }

    /// As [`Self::nearby`], for a value that then needs no code of its own.
    fn absorbable(&self, value: Value) -> Option<&'a Op> {
        self.nearby(value).filter(|_| self.use_counts[value] == 1)
    }

    fn label(&self, block: Block) -> Label {
        self.labels[block].expect("only reachable blocks are selected")
    }
}

/// A constant as a register holds it: a word has no sign in its upper half.
fn as_held(operand: Operand, width: Width) -> Operand {
    match (operand, width) {
        (Operand::Immediate(number), Width::Word) => Operand::Immediate((number as u32).into()),
        _ => operand,
    }
}

/// How much of an operand an instruction reads.
fn width_read(opcode: Opcode, position: usize) -> Width {
    match opcode {
        Opcode::Binary(_, width)
        | Opcode::MultiplyAdd { width, .. }
        | Opcode::Address(_, width)
        | Opcode::Compare(width)
        | Opcode::Test(width) => width,
        Opcode::Store { bytes: ..=4, .. } if position == 0 => Width::Word,
        _ => Width::Full,
    }
}
