//! Checks the rules that every pass and back end may rely on, which are LLVM's own.

use cranelift_entity::SecondaryMap;

use super::analysis::{Cfg, Dominators};
use super::{
    Block, CastOp, Function, Module, Op, Origin, Printer, Terminator, Type, UnsupportedSyntax,
    Value,
};

/// A broken rule, or something outside our subset of LLVM.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", if function.is_empty() { String::new() } else { format!("in @{function}: ") })]
pub struct VerifyError {
    /// The name of the function or global that has the error, or an empty string.
    pub function: String,
    /// Where the instruction at fault came from.
    pub origin: Origin,
    /// What is wrong.
    pub message: String,
}

impl VerifyError {
    fn new(module: &Module, function: &Function, origin: Origin, message: String) -> Self {
        VerifyError { function: module.names[function.name].to_owned(), origin, message }
    }
}

/// Checks a whole module. Opaque instructions are allowed.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    module.functions.values().try_for_each(|function| verify_function(module, function))
}

/// Checks one function, whose callees are in `module`.
pub fn verify_function(module: &Module, function: &Function) -> Result<(), VerifyError> {
    if function.params.iter().any(|param| function[param.value].ty == Type::Void) {
        let message = "a parameter cannot be void".into();
        return Err(VerifyError::new(module, function, function.origin, message));
    }
    if function.is_declaration() {
        return Ok(());
    }
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut verifier = Verifier { module, function, cfg, dominators, places: SecondaryMap::new() };
    verifier.run().map_err(|(site, rule)| {
        let printer = Printer::new(module, function);
        let (origin, text) = match site {
            Site::Instruction(value) => {
                (function[value].origin, printer.instruction(value).to_string())
            }
            Site::Terminator(block) => {
                (function[block].origin, printer.terminator(block).to_string())
            }
        };
        VerifyError::new(module, function, origin, format!("{rule}: {text}"))
    })
}

/// Checks that nothing in a module is opaque, so that it can be optimised, run and compiled.
pub fn check_supported(module: &Module) -> Result<(), VerifyError> {
    if let Some(UnsupportedSyntax { symbol, origin, text }) = module.unsupported_syntax.clone() {
        return Err(VerifyError {
            function: symbol,
            origin,
            message: format!("unsupported: {text}"),
        });
    }
    for function in module.functions.values() {
        let refuse = |origin, what: &str| {
            Err(VerifyError::new(module, function, origin, format!("unsupported: {what}")))
        };
        let mut signature = function.params.iter().map(|param| function[param.value].ty);
        if function.result == Type::Unknown || signature.any(|ty| ty == Type::Unknown) {
            return refuse(function.origin, "a type other than an integer or a pointer");
        }
        if function.variadic && !function.is_declaration() {
            return refuse(function.origin, "a definition with a variable number of arguments");
        }
        for data in function.instructions().map(|value| &function[value]) {
            let mut is_known = data.ty != Type::Unknown;
            data.op.for_each_operand(|operand| is_known &= function[operand].ty != Type::Unknown);
            match &data.op {
                Op::Opaque(opaque) => return refuse(data.origin, &opaque.text),
                _ if is_known => {}
                _ => return refuse(data.origin, "a type other than an integer or a pointer"),
            }
        }
        for block in function.layout.iter().map(|&block| &function[block]) {
            if let Terminator::Opaque(opaque) = &block.terminator {
                return refuse(block.origin, opaque.text.lines().next().unwrap_or_default());
            }
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Site {
    Instruction(Value),
    Terminator(Block),
}

type Rule = &'static str;

fn require(holds: bool, rule: Rule) -> Result<(), Rule> {
    if holds { Ok(()) } else { Err(rule) }
}

/// A position after every instruction of a block.
const END: usize = usize::MAX;

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    cfg: Cfg,
    dominators: Dominators,
    /// The block of each instruction, and its position there.
    places: SecondaryMap<Value, Option<(Block, usize)>>,
}

impl Verifier<'_> {
    fn run(&mut self) -> Result<(), (Site, Rule)> {
        let function = self.function;
        let mut laid_out = cranelift_entity::EntitySet::new();
        for &block in &function.layout {
            if !laid_out.insert(block) {
                return Err((Site::Terminator(block), "a block is laid out twice"));
            }
            for (position, &value) in function[block].instructions.iter().enumerate() {
                if self.places[value].replace((block, position)).is_some() {
                    return Err((Site::Instruction(value), "an instruction stands in two places"));
                }
            }
        }
        for &block in &function.layout {
            let phi_count = function.phis(block).len();
            for (position, &value) in function[block].instructions.iter().enumerate() {
                let operands = match &function[value].op {
                    Op::Phi(_) if position >= phi_count => Err("phis must come first in a block"),
                    Op::Phi(incoming) => self.phi_entries(block, incoming),
                    op => self.operands(op, block, position),
                };
                (operands.and_then(|()| self.types(value)))
                    .map_err(|rule| (Site::Instruction(value), rule))?;
            }
            let targets = function[block].terminator.successors();
            require(targets.iter().all(|&to| laid_out.contains(to)), "a target has been removed")
                .and(require(!targets.contains(&function.entry()), "the entry cannot be a target"))
                .and_then(|()| self.terminator(block))
                .map_err(|rule| (Site::Terminator(block), rule))?;
        }
        Ok(())
    }

    fn operands(&self, op: &Op, block: Block, position: usize) -> Result<(), Rule> {
        let mut result = require(op.is_instruction(), "only instructions stand in a block");
        op.for_each_operand(|operand| {
            result = result.and(self.available(operand, block, position))
        });
        result
    }

    fn available(&self, operand: Value, block: Block, position: usize) -> Result<(), Rule> {
        require(self.function[operand].ty != Type::Void, "an operand has no value")?;
        if !self.function[operand].op.is_instruction() {
            return Ok(());
        }
        let (home, index) = self.places[operand].ok_or("an operand has been removed")?;
        let precedes =
            if home == block { index < position } else { self.dominators.dominates(home, block) };
        require(precedes || !self.cfg.is_reachable(block), "an operand does not dominate its use")
    }

    fn phi_entries(&self, block: Block, incoming: &[(Block, Value)]) -> Result<(), Rule> {
        let mut entries = incoming.to_vec();
        entries.sort_unstable();
        let mut predecessors = self.cfg.predecessors(block).to_vec();
        predecessors.sort_unstable();
        let is_complete = entries.iter().map(|&(from, _)| from).eq(predecessors);
        require(is_complete && !entries.is_empty(), "a phi needs one entry for each edge")?;
        let agree = |pair: &[(Block, Value)]| pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1;
        require(entries.windows(2).all(agree), "a phi has two values for one block")?;
        entries.iter().try_for_each(|&(from, value)| self.available(value, from, END))
    }

    fn types(&self, value: Value) -> Result<(), Rule> {
        let of = |value: Value| self.function[value].ty;
        let ty = of(value);
        let holds = match self.function[value].op {
            Op::Binary { lhs, rhs, .. } => ty.is_int() && of(lhs) == ty && of(rhs) == ty,
            Op::Compare { lhs, rhs, .. } => ty == Type::I1 && of(lhs) == of(rhs),
            Op::Cast { op, operand } => {
                let (narrow, wide) =
                    if op == CastOp::Trunc { (ty, of(operand)) } else { (of(operand), ty) };
                narrow.is_int() && wide.is_int() && narrow.bits() < wide.bits()
            }
            Op::Select { condition, if_true, if_false } => {
                of(condition) == Type::I1 && of(if_true) == ty && of(if_false) == ty
            }
            Op::Alloca(storage) => ty == Type::Ptr && storage.element != Type::Void,
            Op::Load { address } => ty != Type::Void && of(address) == Type::Ptr,
            Op::Store { address, .. } => ty == Type::Void && of(address) == Type::Ptr,
            Op::ElementPtr { storage, base, index } => {
                ty == Type::Ptr
                    && of(base) == ty
                    && of(index).is_int()
                    && storage.element != Type::Void
            }
            Op::Retype { pointer, .. } => ty == Type::Ptr && of(pointer) == ty,
            Op::Call { callee, ref args } => {
                let callee = &self.module.functions[callee];
                let fixed = if callee.variadic { callee.params.len() } else { args.len() };
                let wanted = callee.params.iter().map(|param| callee[param.value].ty);
                let given = args.iter().take(fixed).map(|&arg| of(arg));
                let fits = ty == callee.result && given.eq(wanted);
                return require(fits, "a call does not match its function's signature");
            }
            Op::Phi(ref incoming) => incoming.iter().all(|&(_, value)| of(value) == ty),
            Op::Const(_) | Op::Undef | Op::Global { .. } | Op::Param(_) | Op::Opaque(_) => true,
        };
        require(holds, "the types do not suit the instruction")
    }

    fn terminator(&self, block: Block) -> Result<(), Rule> {
        let function = self.function;
        let terminator = &function[block].terminator;
        terminator.operands().iter().try_for_each(|&value| self.available(value, block, END))?;
        match *terminator {
            Terminator::Branch { condition, .. } => {
                require(function[condition].ty == Type::I1, "a condition must be an i1")
            }
            Terminator::Return(result) => {
                let ty = result.map_or(Type::Void, |result| function[result].ty);
                require(ty == function.result, "the result is not of the function's type")
            }
            _ => Ok(()),
        }
    }
}
