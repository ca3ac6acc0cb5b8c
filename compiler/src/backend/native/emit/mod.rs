//! Writes allocated code as assembly: all that is the same for every instruction set.

mod debug;
mod frame;
mod layout;
mod symbols;
mod text;

use cranelift_entity::EntitySet;
pub use text::Piece;
pub(super) use text::emit;

use super::code::{Code, Instruction, Label, Opcode, Operand};
use super::machine::Machine;
use super::parallel::{self, Moves};
use super::registers::RegisterSet;
use super::{Options, System};
use crate::ir::{FunctionId, Module, Name, Predicate};
use debug::LineTable;
use frame::Frame;
use symbols::Symbols;
use text::Quoted;

/// The assembly of one module, as it grows.
pub struct Writer<'a> {
    pub text: String,
    pub module: &'a Module,
    pub options: Options<'a>,
    pub symbols: Symbols,
    /// The frame of the function that is being written.
    pub frame: Frame,
    machine: &'static dyn Machine,
    /// Whether the function is too long for a conditional jump to cross.
    is_long: bool,
    has_unwind_tables: bool,
    line_table: LineTable<'a>,
}

impl<'a> Writer<'a> {
    pub fn new(module: &'a Module, options: &Options<'a>) -> Writer<'a> {
        Writer {
            text: String::from("\t.text\n"),
            module,
            options: *options,
            symbols: Symbols::new(module, options),
            frame: Frame::default(),
            machine: options.target.machine(),
            is_long: false,
            has_unwind_tables: options.lines.is_some() || interacts_with_foreign_code(module),
            line_table: LineTable::default(),
        }
    }

    pub fn function(&mut self, id: FunctionId, mut code: Code) {
        let function = &self.module.functions[id];
        let (is_elf, is_debugged) = (self.is_elf(), self.options.lines.is_some());
        // The profiler finds a function's caller through the frame pointer.
        let kept = match self.options.profile {
            true => self.machine.registers().frame_pointer.into(),
            false => RegisterSet::EMPTY,
        };
        self.frame = Frame::new(&code, self.machine, kept, self.options.profile);
        let length =
            code.instructions().map(|it| it.operands.len().div_ceil(3).max(1)).sum::<usize>();
        self.is_long = length > self.machine.branch_reach();
        self.text.push('\n');
        if function.is_exported() {
            emit!(self, ".globl", self.symbols.function(id));
        }
        if is_elf {
            emit!(self, ".type", self.symbols.function(id), "%function");
        }
        emit!(self, ".p2align", 4_u32);
        (self.symbols.function(id), ":\n").write(&mut self.text);
        if let Some(alias) = self.symbols.alias(id) {
            // Of two symbols at one address, gprof would show the global one.
            emit!(self, "nop");
            emit!(self, ".type", alias, "%function");
            (alias, ":\n").write(&mut self.text);
        }
        is_debugged.then_some((self.symbols.start(id), ":\n")).write(&mut self.text);
        self.restart_line(None);
        self.mark_line(function.origin);
        self.cfi("startproc");
        self.machine.prologue(self);
        self.body(id, &mut code);
        self.cfi("endproc");
        is_debugged.then_some((self.symbols.end(id), ":\n")).write(&mut self.text);
        if is_elf {
            emit!(self, ".size", self.symbols.function(id), (".-", self.symbols.function(id)));
        }
    }

    /// Adds the module's data, and gives the whole text.
    pub fn finish(mut self) -> String {
        if !self.module.globals.is_empty() {
            self.text.push('\n');
            emit!(self, ".section", if self.is_elf() { ".rodata" } else { "__TEXT,__const" });
        }
        for (id, global) in self.module.globals.iter() {
            (self.symbols.global(id, 0), ":\n").write(&mut self.text);
            match global.bytes.strip_suffix(&[0]) {
                Some(string) => emit!(self, ".asciz", Quoted(string)),
                None => emit!(self, ".ascii", Quoted(&global.bytes)),
            }
        }
        self.compilation_unit();
        if self.is_elf() {
            // Without this, the linker warns and makes the stack executable.
            emit!(self, ".section", ".note.GNU-stack", "\"\"", "%progbits");
        }
        self.text
    }

    pub fn is_elf(&self) -> bool {
        self.options.target.system == System::Linux
    }

    fn body(&mut self, id: FunctionId, code: &mut Code) {
        let order = layout::arrange(code);
        let (mut targets, mut loop_heads) = (EntitySet::new(), EntitySet::new());
        let mut placed = EntitySet::new();
        let followers = || order.iter().skip(1).copied().map(Some).chain([None]);
        for (&label, next) in order.iter().zip(followers()) {
            placed.insert(label);
            let block = &code.blocks[label];
            for &to in block.successors.iter().filter(|&&to| Some(to) != next) {
                targets.insert(to);
                if placed.contains(to) && (to <= label) != code.blocks[to].is_edge {
                    loop_heads.insert(to);
                }
            }
        }
        for (&label, next) in order.iter().zip(followers()) {
            if loop_heads.contains(label) {
                emit!(self, ".p2align", 4_u32);
            }
            if targets.contains(label) {
                (self.symbols.block(id, label.as_u32()), ":\n").write(&mut self.text);
            }
            let block = &code.blocks[label];
            let arrived = self.parameters(&block.instructions);
            if label == order[0] {
                self.restart_line(Some(self.module.functions[id].origin));
            }
            for instruction in &block.instructions[arrived..] {
                match (instruction.opcode, &block.successors[..]) {
                    (Opcode::Jump | Opcode::Branch(_), all)
                        if all.iter().all(|&to| Some(to) == next) => {}
                    (Opcode::Jump, &[to]) => {
                        self.mark_line(instruction.origin);
                        self.jump(id, None, to);
                    }
                    (Opcode::Branch(predicate), &[if_true, if_false]) => {
                        self.mark_line(instruction.origin);
                        self.branch(id, predicate, [if_true, if_false], next);
                    }
                    _ => self.instruction(instruction),
                }
            }
        }
    }

    fn branch(
        &mut self,
        id: FunctionId,
        predicate: Predicate,
        to: [Label; 2],
        next: Option<Label>,
    ) {
        let (predicate, [taken, other]) = if Some(to[0]) == next {
            (predicate.negated(), [to[1], to[0]])
        } else {
            (predicate, to)
        };
        if self.is_long {
            emit!(self, self.machine.jump(Some(predicate.negated())), "1f");
            self.jump(id, None, taken);
            self.text.push_str("1:\n");
        } else {
            self.jump(id, Some(predicate), taken);
        }
        if Some(other) != next {
            self.jump(id, None, other);
        }
    }

    fn jump(&mut self, id: FunctionId, condition: Option<Predicate>, to: Label) {
        emit!(self, self.machine.jump(condition), self.symbols.block(id, to.as_u32()));
    }

    /// Writes the parameters that open a block, and tells how many there were.
    fn parameters(&mut self, instructions: &[Instruction]) -> usize {
        let as_move = |instruction: &Instruction| match instruction.opcode {
            Opcode::Parameter(register) => Some((instruction.result?, Operand::Physical(register))),
            _ => None,
        };
        let moves: Moves = instructions.iter().map_while(as_move).collect();
        // One that nothing reads interferes with no later one, and so may share its register.
        let is_last_write =
            |&at: &usize| moves[at + 1..].iter().all(|later| later.0 != moves[at].0);
        self.copy_all((0..moves.len()).filter(is_last_write).map(|at| moves[at]).collect());
        moves.len()
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let registers = self.machine.registers();
        let operands = instruction.operands.iter().copied();
        let returned = Operand::Physical(registers.result);
        self.mark_line(instruction.origin);
        match instruction.opcode {
            Opcode::Move => self.copy_all(instruction.as_copy().into_iter().collect()),
            Opcode::Call(callee) => {
                let places = registers.arguments.iter().copied().map(Operand::Physical);
                self.copy_all(places.zip(operands).collect());
                self.machine.call(self, callee);
                self.copy_all(instruction.result.map(|to| (to, returned)).into_iter().collect());
            }
            Opcode::Return => {
                self.copy_all(operands.map(|from| (returned, from)).collect());
                self.cfi("remember_state");
                self.machine.epilogue(self);
                self.cfi("restore_state");
            }
            _ => self.machine.compute(self, instruction),
        }
    }

    fn copy_all(&mut self, moves: Moves) {
        let machine = self.machine;
        match moves[..] {
            [] => {}
            [(to, from)] => machine.copy(self, to, from),
            _ => {
                let spare = Operand::Physical(machine.registers().scratch);
                parallel::sequence(moves, spare, |to, from| machine.copy(self, to, from));
            }
        }
    }
}

/// Whether another language's frames can be on the stack together with the module's, so that an
/// exception, a thread cancellation or a backtrace may have to unwind through them.
fn interacts_with_foreign_code(module: &Module) -> bool {
    module.functions.iter().any(|(id, function)| {
        (function.is_declaration() && module.builtin(id).is_none())
            || (function.is_exported() && function.name != Name::MAIN)
    })
}
