//! Selects calls and the arrival of parameters, by the platform's C calling convention.

use smallvec::SmallVec;

use super::Selector;
use crate::backend::native::code::{Area, Mode, Opcode, Operand, SLOT_BYTES, Width};
use crate::backend::native::registers::Register;
use crate::backend::native::{Architecture, System, Target};
use crate::ir::{Builtin, Extension, FunctionId, Type, Value};

/// Where an argument is passed.
enum Place {
    Register(Register),
    Stack { offset: u32, bytes: u32 },
}

/// Deals out the places of one call's arguments, from the first to the last.
struct Convention {
    registers: std::slice::Iter<'static, Register>,
    /// On Apple's Arm machines, variadic arguments are never in registers, and others are packed.
    is_apple_arm: bool,
    stack_bytes: u32,
}

impl Convention {
    fn new(target: Target) -> Convention {
        Convention {
            registers: target.machine().registers().arguments.iter(),
            is_apple_arm: (target.architecture, target.system)
                == (Architecture::AArch64, System::MacOs),
            stack_bytes: 0,
        }
    }

    fn next(&mut self, ty: Type, is_variadic: bool) -> Place {
        let may_use_register = !(self.is_apple_arm && is_variadic);
        if may_use_register && let Some(&register) = self.registers.next() {
            return Place::Register(register);
        }
        let bytes = if self.is_apple_arm && !is_variadic { ty.bytes() } else { SLOT_BYTES };
        let offset = self.stack_bytes.next_multiple_of(bytes);
        self.stack_bytes = offset + bytes;
        Place::Stack { offset, bytes }
    }
}

/// Whether `extension` differs from the form of a `ty` in a register, where an `i1` is
/// zero-extended and any other integer is sign-extended to the width of its instructions.
fn needs_extension(ty: Type, extension: Extension) -> bool {
    match extension {
        Extension::None => false,
        Extension::Sign => ty == Type::I1,
        Extension::Zero => ty != Type::I1 && ty.bits() < Width::of(ty).bits(),
    }
}

impl Selector<'_> {
    /// Emits a call, and gives its result if that is wanted.
    pub(super) fn call(&mut self, call: Value, id: FunctionId, args: &[Value]) -> Option<Operand> {
        let callee = &self.module.functions[id];
        let args = match self.module.builtin(id) {
            // The C library's routines lack the last argument, which says "volatile".
            Some(Builtin::Memcpy | Builtin::Memset) => args.split_last().map_or(args, |it| it.1),
            _ => args,
        };
        let mut convention = Convention::new(self.target);
        let mut in_registers = SmallVec::<Operand, 8>::new();
        for (position, &arg) in args.iter().enumerate() {
            // A callee in this module expects our own representation, or extends its parameters.
            let param = callee.params.get(position).filter(|_| callee.is_declaration());
            let extended = param.and_then(|param| self.extend_for_abi(arg, param.extension));
            match convention.next(self.function[arg].ty, position >= callee.params.len()) {
                Place::Register(_) => {
                    in_registers.push(extended.unwrap_or_else(|| self.whole(arg)))
                }
                Place::Stack { offset, bytes } => {
                    let operand = extended.unwrap_or_else(|| self.operand(arg));
                    let operands = [operand, Operand::Frame(Area::Outgoing, offset)];
                    let store = Opcode::Store { mode: Mode::default(), bytes: bytes as u8 };
                    self.emit(store, None, &operands);
                }
            }
        }
        self.code.outgoing_bytes = self.code.outgoing_bytes.max(convention.stack_bytes);
        if self.places[call].is_none() {
            self.emit(Opcode::Call(id), None, &in_registers);
            return None;
        }
        let result = self.compute(Opcode::Call(id), &in_registers);
        // Another compiler's code may leave anything in the bits that the type does not use.
        let needs_narrowing =
            callee.is_declaration() || needs_extension(callee.result, callee.result_extension);
        Some(if needs_narrowing { self.narrowed(result, callee.result) } else { result })
    }

    /// Returns `value` with `extension` applied, unless its register already has that form.
    pub(super) fn extend_for_abi(&mut self, value: Value, extension: Extension) -> Option<Operand> {
        let ty = self.function[value].ty;
        needs_extension(ty, extension).then(|| {
            let operand = self.operand(value);
            self.extend(operand, extension == Extension::Sign, ty, Width::Full)
        })
    }

    pub(super) fn parameters(&mut self) {
        let function = self.function;
        let mut convention = Convention::new(self.target);
        // All the registers must be read before any other instruction can disturb them.
        let mut arrivals = SmallVec::<(Value, Operand), 8>::new();
        for value in function.params.iter().map(|param| param.value) {
            let arrival = match convention.next(function[value].ty, false) {
                _ if self.places[value].is_none() => continue,
                Place::Register(register) => self.compute(Opcode::Parameter(register), &[]),
                Place::Stack { offset, .. } => Operand::Frame(Area::Incoming, offset),
            };
            if arrival.is_constant() || function.is_exported() {
                arrivals.push((value, arrival));
            } else {
                self.define(value, arrival);
            }
        }
        for (value, arrival) in arrivals {
            let ty = function[value].ty;
            let result = match arrival {
                Operand::Frame(..) => self.load_from(Mode::default(), &[arrival], ty),
                _ => self.narrowed(arrival, ty),
            };
            self.define(value, result);
        }
    }
}
