//! Decodes IR into the register code that the machine runs.
//!
//! Every value has a register in its function's frame, constants first. Phis become moves on the
//! edges, and a comparison that only steers a branch becomes part of it.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::Trap;
use super::memory::{JUNK, global_address};
use crate::ir::{
    BinaryOp, Block, Builtin, CastOp, Function, FunctionId, Module, Op, Predicate, Terminator,
    Type, Value,
};

pub type Register = u32;

/// Register 0 always holds zero.
const ZERO: Register = 0;

/// A routine of the C library that the machine stands in for, besides the [`Builtin`]s.
#[derive(Clone, Copy, Debug)]
pub enum Library {
    Putchar,
    Puts,
    Fflush,
    Dprintf,
    Exit,
}

/// One step of the machine. `cost` is the number of IR instructions in the block that it ends.
#[derive(Clone, Copy, Debug)]
pub enum Code {
    Move {
        to: Register,
        from: Register,
    },
    Add32 {
        to: Register,
        lhs: Register,
        rhs: Register,
    },
    Sub32 {
        to: Register,
        lhs: Register,
        rhs: Register,
    },
    Mul32 {
        to: Register,
        lhs: Register,
        rhs: Register,
    },
    Binary {
        op: BinaryOp,
        ty: Type,
        to: Register,
        lhs: Register,
        rhs: Register,
    },
    Compare {
        predicate: Predicate,
        to: Register,
        lhs: Register,
        rhs: Register,
    },
    Cast {
        op: CastOp,
        from: Type,
        ty: Type,
        to: Register,
        operand: Register,
    },
    Select {
        to: Register,
        condition: Register,
        if_true: Register,
        if_false: Register,
    },
    Alloca {
        to: Register,
        size: u64,
    },
    Load {
        ty: Type,
        size: u8,
        to: Register,
        address: Register,
    },
    Store {
        size: u8,
        value: Register,
        address: Register,
    },
    Index {
        size: u8,
        to: Register,
        base: Register,
        index: Register,
    },
    /// The arguments are `count` entries of [`Routine::arguments`], from `first`.
    Call {
        callee: FunctionId,
        to: Register,
        first: u32,
        count: u32,
    },
    CallBuiltin {
        builtin: Builtin,
        to: Register,
        first: u32,
        count: u32,
    },
    CallLibrary {
        routine: Library,
        to: Register,
        first: u32,
        count: u32,
    },
    /// Does the last of an edge's moves, which may be from [`ZERO`] to itself, and goes on.
    Jump {
        to: Register,
        from: Register,
        target: u32,
        cost: u32,
    },
    Branch {
        predicate: Predicate,
        lhs: Register,
        rhs: Register,
        targets: [u32; 2],
        cost: u32,
    },
    Return {
        result: Register,
        cost: u32,
    },
    Unreachable,
}

/// A decoded function.
#[derive(Debug, Default)]
pub struct Routine {
    pub code: Vec<Code>,
    pub arguments: Vec<Register>,
    /// The first registers of each frame. The parameters follow them.
    pub constants: Vec<i64>,
    pub frame_size: usize,
}

pub fn decode(module: &Module) -> Result<PrimaryMap<FunctionId, Routine>, Trap> {
    module.functions.values().map(|function| Decoder::new(module, function).decode()).collect()
}

struct Decoder<'a> {
    module: &'a Module,
    function: &'a Function,
    routine: Routine,
    registers: SecondaryMap<Value, Register>,
    use_counts: SecondaryMap<Value, u32>,
    /// The moves, as (to, from), that stand for the phis along each edge.
    moves: FxHashMap<(Block, Block), Vec<(Register, Register)>>,
    /// Jumps name an entry of this table until every position is known.
    positions: Vec<u32>,
    /// The first of the registers that hold values while the moves of an edge overlap.
    spare: Register,
}

impl<'a> Decoder<'a> {
    fn new(module: &'a Module, function: &'a Function) -> Self {
        let use_counts = function.use_counts();
        let mut registers = SecondaryMap::new();
        let mut constants = vec![0];
        for (value, data) in function.values.iter().filter(|&(value, _)| use_counts[value] > 0) {
            constants.push(match data.op {
                Op::Const(number) => number,
                Op::Undef => data.ty.wrap(JUNK),
                Op::Global { global, offset } => global_address(global, offset),
                _ => continue,
            });
            registers[value] = constants.len() as Register - 1;
        }
        let mut spare = constants.len() as Register;
        for value in function.params.iter().map(|param| param.value).chain(function.instructions())
        {
            registers[value] = spare;
            spare += 1;
        }
        let routine = Routine { constants, frame_size: spare as usize, ..Routine::default() };
        let (moves, positions) = (FxHashMap::default(), vec![0; function.blocks.len()]);
        Decoder { module, function, routine, registers, use_counts, moves, positions, spare }
    }

    fn decode(mut self) -> Result<Routine, Trap> {
        let function = self.function;
        for &block in &function.layout {
            for &phi in function.phis(block) {
                let Op::Phi(incoming) = &function[phi].op else { continue };
                for &(from, value) in incoming {
                    let step = (self.registers[phi], self.registers[value]);
                    self.moves.entry((from, block)).or_default().push(step);
                }
            }
        }
        for &block in &function.layout {
            self.positions[block.as_u32() as usize] = self.routine.code.len() as u32;
            self.block(block)?;
        }
        for code in &mut self.routine.code {
            match code {
                Code::Jump { target, .. } => *target = self.positions[*target as usize],
                Code::Branch { targets, .. } => {
                    *targets = targets.map(|to| self.positions[to as usize])
                }
                _ => {}
            }
        }
        Ok(self.routine)
    }

    fn block(&mut self, block: Block) -> Result<(), Trap> {
        let data = &self.function[block];
        let cost = data.instructions.len() as u32 + 1;
        let mut body = &data.instructions[self.function.phis(block).len()..];
        let test = match data.terminator {
            Terminator::Branch { condition, .. } => self.take_test(condition, &mut body),
            _ => (Predicate::Eq, ZERO, ZERO),
        };
        for &value in body {
            let code = self.instruction(value)?;
            self.routine.code.extend(code);
        }
        match data.terminator {
            Terminator::Jump(target) => self.edge(block, target, cost),
            Terminator::Branch { if_true, if_false, .. } => {
                let (predicate, lhs, rhs) = test;
                let at = self.routine.code.len();
                self.routine.code.push(Code::Unreachable);
                let targets = [if_true, if_false].map(|target| self.branch_target(block, target));
                self.routine.code[at] = Code::Branch { predicate, lhs, rhs, targets, cost };
            }
            Terminator::Return(result) => {
                let result = result.map_or(ZERO, |result| self.registers[result]);
                self.routine.code.push(Code::Return { result, cost });
            }
            Terminator::Unreachable | Terminator::Opaque(_) => {
                self.routine.code.push(Code::Unreachable)
            }
        }
        Ok(())
    }

    /// The comparison that decides a branch. Instructions that only compute it leave `body`.
    fn take_test(&self, mut tested: Value, body: &mut &[Value]) -> (Predicate, Register, Register) {
        while body.last() == Some(&tested) && self.use_counts[tested] == 1 {
            let rest = &body[..body.len() - 1];
            tested = match self.function[tested].op {
                Op::Cast { op: CastOp::ZExt, operand } => operand,
                Op::Compare { predicate: Predicate::Ne, lhs, rhs }
                    if self.function.as_int(rhs) == Some(0) =>
                {
                    lhs
                }
                Op::Compare { predicate, lhs, rhs } => {
                    *body = rest;
                    return (predicate, self.registers[lhs], self.registers[rhs]);
                }
                _ => break,
            };
            *body = rest;
        }
        (Predicate::Ne, self.registers[tested], ZERO)
    }

    fn branch_target(&mut self, from: Block, target: Block) -> u32 {
        if !self.moves.contains_key(&(from, target)) {
            return target.as_u32();
        }
        self.positions.push(self.routine.code.len() as u32);
        self.edge(from, target, 0);
        self.positions.len() as u32 - 1
    }

    fn edge(&mut self, from: Block, target: Block, cost: u32) {
        let mut moves = self.moves.get(&(from, target)).cloned().unwrap_or_default();
        // Phis have neighbouring registers, in order. They all read before any writes, so a value
        // that an earlier move would overwrite is saved first.
        let first_phi = moves.first().map_or(ZERO, |&(to, _)| to);
        let mut saved = self.spare;
        for (_, from) in moves.iter_mut().filter(|(to, from)| (first_phi..=*to).contains(from)) {
            self.routine.code.push(Code::Move { to: saved, from: *from });
            *from = saved;
            saved += 1;
        }
        self.routine.frame_size = self.routine.frame_size.max(saved as usize);
        let (to, from) = moves.pop().unwrap_or((ZERO, ZERO));
        self.routine.code.extend(moves.iter().map(|&(to, from)| Code::Move { to, from }));
        self.routine.code.push(Code::Jump { to, from, target: target.as_u32(), cost });
    }

    fn instruction(&mut self, value: Value) -> Result<Option<Code>, Trap> {
        let function = self.function;
        let (to, ty) = (self.registers[value], function[value].ty);
        let at = |value| self.registers[value];
        Ok(Some(match function[value].op {
            Op::Binary { op, lhs, rhs } => {
                let (lhs, rhs) = (at(lhs), at(rhs));
                match (op, ty) {
                    (BinaryOp::Add, Type::I32) => Code::Add32 { to, lhs, rhs },
                    (BinaryOp::Sub, Type::I32) => Code::Sub32 { to, lhs, rhs },
                    (BinaryOp::Mul, Type::I32) => Code::Mul32 { to, lhs, rhs },
                    _ => Code::Binary { op, ty, to, lhs, rhs },
                }
            }
            Op::Compare { predicate, lhs, rhs } => {
                Code::Compare { predicate, to, lhs: at(lhs), rhs: at(rhs) }
            }
            Op::Cast { op: CastOp::SExt, operand } | Op::Retype { pointer: operand, .. } => {
                Code::Move { to, from: at(operand) }
            }
            Op::Cast { op, operand } => {
                Code::Cast { op, from: function[operand].ty, ty, to, operand: at(operand) }
            }
            Op::Select { condition, if_true, if_false } => Code::Select {
                to,
                condition: at(condition),
                if_true: at(if_true),
                if_false: at(if_false),
            },
            Op::Alloca(storage) => Code::Alloca { to, size: storage.bytes() },
            Op::Load { address } => {
                Code::Load { ty, size: ty.bytes() as u8, to, address: at(address) }
            }
            Op::Store { value, address } => {
                let size = function[value].ty.bytes() as u8;
                Code::Store { size, value: at(value), address: at(address) }
            }
            Op::ElementPtr { storage, base, index } => {
                let size = storage.element.bytes() as u8;
                Code::Index { size, to, base: at(base), index: at(index) }
            }
            Op::Call { callee, ref args } => self.call(callee, args, to)?,
            _ => return Ok(None),
        }))
    }

    fn call(&mut self, callee: FunctionId, args: &[Value], to: Register) -> Result<Code, Trap> {
        let (first, count) = (self.routine.arguments.len() as u32, args.len() as u32);
        self.routine.arguments.extend(args.iter().map(|&arg| self.registers[arg]));
        let function = &self.module.functions[callee];
        match self.module.builtin(callee) {
            Some(builtin) => Ok(Code::CallBuiltin { builtin, to, first, count }),
            None if !function.is_declaration() => Ok(Code::Call { callee, to, first, count }),
            None => {
                let name = &self.module.names[function.name];
                let routine = match name {
                    "putchar" => Library::Putchar,
                    "puts" => Library::Puts,
                    "fflush" => Library::Fflush,
                    "dprintf" => Library::Dprintf,
                    "exit" => Library::Exit,
                    _ => {
                        return Err(Trap::Unsupported(format!(
                            "the interpreter cannot call the outside function @{name}"
                        )));
                    }
                };
                Ok(Code::CallLibrary { routine, to, first, count })
            }
        }
    }
}
