//! What a call can do besides giving its result.
//!
//! USC has no global variables and cannot keep a pointer, so a function reaches only the arrays
//! that it is passed. Each function gets a summary of which those are, from the summaries of its
//! callees, until none grows. Code that could keep a pointer, such as any C function, is *opaque*.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{CallGraph, Object};
use crate::ir::{Builtin, Function, FunctionId, GlobalId, Module, Op, Type, Value};

/// Whether memory is read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It may be read.
    Read,
    /// It may be changed.
    Write,
}

/// A set of parameter positions. The last bit stands for all that do not fit.
type Positions = u64;

fn position(index: usize) -> Positions {
    1 << index.min(Positions::BITS as usize - 1)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Summary {
    reads: Positions,
    writes: Positions,
    prints: bool,
    is_opaque: bool,
}

const OPAQUE: Summary = Summary { reads: !0, writes: !0, prints: true, is_opaque: true };

/// The effects of every function of a module.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    summaries: SecondaryMap<FunctionId, Summary>,
    builtins: SecondaryMap<FunctionId, Option<Builtin>>,
    /// The strings that have no `%n`, the one conversion through which `printf` writes.
    plain_formats: EntitySet<GlobalId>,
}

impl Effects {
    /// Analyses a module.
    pub fn new(module: &Module) -> Effects {
        let mut effects = Effects::default();
        let plain = module.globals.iter().filter(|(_, global)| !has_percent_n(&global.bytes));
        effects.plain_formats.extend(plain.map(|(id, _)| id));
        let graph = CallGraph::new(module);
        let is_recursive = module.functions.keys().any(|id| graph.heads_cycle(id));
        loop {
            let mut grew = false;
            for &id in graph.bottom_up() {
                let summary = effects.summarise(module, id);
                grew |= std::mem::replace(&mut effects.summaries[id], summary) != summary;
            }
            if !(grew && is_recursive) {
                return effects;
            }
        }
    }

    fn summarise(&mut self, module: &Module, id: FunctionId) -> Summary {
        let (function, none) = (&module.functions[id], Summary::default());
        self.builtins[id] = module.builtin(id);
        match self.builtins[id] {
            Some(Builtin::Printf) => {
                Summary { reads: !0, writes: !position(0), prints: true, ..none }
            }
            Some(Builtin::Memcpy) => Summary { reads: position(1), writes: position(0), ..none },
            Some(Builtin::Memset) => Summary { writes: position(0), ..none },
            _ if !function.is_optimizable() || function.result == Type::Ptr => OPAQUE,
            _ => self.summarise_body(function),
        }
    }

    fn summarise_body(&self, function: &Function) -> Summary {
        let mut summary = Summary::default();
        for instruction in function.instructions() {
            match function[instruction].op {
                Op::Load { .. } if function[instruction].ty == Type::Ptr => return OPAQUE,
                Op::Store { value, .. } if function[value].ty == Type::Ptr => return OPAQUE,
                Op::Call { callee, .. } if self.is_opaque(callee) => return OPAQUE,
                Op::Call { callee, .. } => summary.prints |= self.summaries[callee].prints,
                Op::Opaque(_) => return OPAQUE,
                _ => {}
            }
            self.for_each_access(function, instruction, |pointer, access| {
                let positions = match Object::of(function, pointer) {
                    Object::Param(index) => position(index as usize),
                    Object::Unknown => !0,
                    Object::Slot(_) | Object::Constant => 0,
                };
                match access {
                    Access::Read => summary.reads |= positions,
                    Access::Write => summary.writes |= positions,
                }
            });
        }
        summary
    }

    /// Whether a function may keep the pointers that it is given, and use those it kept before.
    pub fn is_opaque(&self, callee: FunctionId) -> bool {
        self.summaries[callee].is_opaque
    }

    /// Whether a function does nothing but write through its first argument.
    pub fn only_fills(&self, callee: FunctionId) -> bool {
        matches!(self.builtins[callee], Some(Builtin::Memcpy | Builtin::Memset))
    }

    /// Whether a function's result depends on its arguments' values alone, and it changes nothing.
    pub fn is_pure(&self, callee: FunctionId) -> bool {
        self.summaries[callee] == Summary::default()
    }

    /// Calls `visit` on each operand of an instruction through which it may reach memory.
    pub fn for_each_access(
        &self,
        function: &Function,
        instruction: Value,
        mut visit: impl FnMut(Value, Access),
    ) {
        match function[instruction].op {
            Op::Load { address } => visit(address, Access::Read),
            Op::Store { address, .. } => visit(address, Access::Write),
            Op::Call { callee, ref args } => {
                let Summary { reads, mut writes, .. } = self.summaries[callee];
                if self.builtins[callee] == Some(Builtin::Printf)
                    && let Some(&format) = args.first()
                    && let Op::Global { global, .. } = function[format].op
                    && self.plain_formats.contains(global)
                {
                    writes = 0;
                }
                for (index, &arg) in args.iter().enumerate() {
                    for (positions, access) in [(reads, Access::Read), (writes, Access::Write)] {
                        if function[arg].ty == Type::Ptr && positions & position(index) != 0 {
                            visit(arg, access);
                        }
                    }
                }
            }
            _ => {}
        }
    }
}

fn has_percent_n(format: &[u8]) -> bool {
    let is_modifier = |byte: &&u8| byte.is_ascii_digit() || b"-+ #'*.$hlLqjzZtI".contains(byte);
    let mut after_percents = format.split(|&byte| byte == b'%').skip(1);
    after_percents.any(|rest| rest.iter().find(|byte| !is_modifier(byte)) == Some(&b'n'))
}
