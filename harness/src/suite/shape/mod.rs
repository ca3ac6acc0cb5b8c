//! Checks on the shape of any compiler's IR.
//!
//! They look at properties, never at names or order, and demand no more than the course does. Its
//! passes each run once and may leave work behind, so stage 5's checks apply only to cases that are
//! tagged as leaving none.

mod passes;
mod phis;
mod ssa;

use std::collections::HashSet;

use anyhow::{Context, anyhow};
use uscc::ir::{self, Block, Function, FunctionId, Module, Op, Printer, Terminator, Value};

use super::plan::{Job, Plan};
use super::verdict::{Failure, Fault, Judged};
use crate::corpus::{Case, Stage};
use crate::execute::interpreter::Brief;
use crate::process::Limits;
use crate::subject::{Compilation, Mode, Product, Subject, Suite};
use crate::text;
use Check::{AsEmitted, WithoutTrivialPhis};

/// What a check may know besides the function that it looks at.
pub(super) struct Evidence<'a> {
    /// The IR being checked.
    module: &'a Module,
    /// The functions of `module` that are checked.
    checked_functions: Vec<FunctionId>,
    /// The reference's unoptimised IR, which shows what the source needs.
    model: Module,
    /// The run on our interpreter, if it could make one.
    brief: Option<&'a Brief>,
}

impl Evidence<'_> {
    fn own_functions(&self) -> impl Iterator<Item = &Function> {
        self.checked_functions.iter().map(|&id| &self.module.functions[id])
    }

    /// Returns the reference's functions that `function` may implement: the one with its name, or
    /// all of them if the source has no such name.
    fn find_models(&self, function: &Function) -> Vec<&Function> {
        let name = &self.module.names[function.name];
        match definitions(&self.model).find(|model| self.model.names[model.name] == *name) {
            Some(model) => vec![model],
            None => definitions(&self.model).collect(),
        }
    }
}

/// Returns the functions that `main` can reach, whatever their names, and those named in the source.
/// Any other function is an unused part of a runtime library.
fn find_checked_functions(module: &Module, model: &Module) -> Vec<FunctionId> {
    let source_names: HashSet<_> =
        definitions(model).map(|function| &model.names[function.name]).collect();
    let defined = || module.functions.keys().filter(|&id| !module.functions[id].is_declaration());
    let is_in_source =
        |&id: &FunctionId| source_names.contains(&module.names[module.functions[id].name]);
    let mut pending: Vec<_> = defined().filter(is_in_source).collect();
    let mut reachable: HashSet<_> = pending.iter().copied().collect();
    while let Some(id) = pending.pop() {
        let function = &module.functions[id];
        let is_invoke = |&block: &Block| matches!(&function[block].terminator, Terminator::Opaque(opaque) if opaque.text.contains("invoke"));
        let mut has_unknown_callee = function.layout.iter().any(is_invoke);
        for value in function.instructions() {
            match &function[value].op {
                Op::Call { callee, .. } if reachable.insert(*callee) => pending.push(*callee),
                Op::Opaque(opaque) => has_unknown_callee |= opaque.text.contains("call "),
                _ => {}
            }
        }
        if has_unknown_callee {
            return defined().collect();
        }
    }
    defined().filter(|id| reachable.contains(id)).collect()
}

/// An instruction at fault, and what was expected instead.
pub(super) struct Flaw {
    fault: Fault,
    site: Site,
    expected: &'static str,
}

enum Site {
    Instruction(Value),
    Terminator(Block),
}

type FindFlaw = fn(&Evidence, &Function) -> Option<Flaw>;

/// One check, and the form of the IR that it applies to.
pub(super) enum Check {
    AsEmitted(FindFlaw),
    WithoutTrivialPhis(FindFlaw),
}

/// The checks that apply to a job.
pub(super) fn checks_for(plan: &Plan, job: &Job) -> Vec<Check> {
    let tagged = |tag| job.case.lists_tag(tag);
    let ssa = job.suite == Suite::Emit && plan.reaches(Stage::Ssa);
    let passes = job.suite == Suite::Opt && plan.reaches(Stage::Passes);
    let branches = passes && tagged("constant-branch");
    // Removing a dead block can uncover a constant after folding has had its one turn.
    let folds = passes && tagged("folds") && !branches;
    let invariant = passes && tagged("invariant");
    // Removing a dead block also leaves trivial phis, which correct passes do not see through.
    let check_invariants = if branches { AsEmitted } else { WithoutTrivialPhis };
    let table = [
        // Variables in memory would hide every constant and invariant from the later checks.
        (ssa || folds || branches || invariant, AsEmitted(ssa::scalar_in_memory)),
        (ssa, AsEmitted(ssa::trivial_phi)),
        (folds, WithoutTrivialPhis(passes::unfolded)),
        (branches, AsEmitted(passes::constant_branch)),
        (branches, WithoutTrivialPhis(passes::untouched_branch)),
        (branches, AsEmitted(passes::unreachable_block)),
        (invariant, check_invariants(passes::invariant_in_loop)),
        (passes && tagged("trapping"), AsEmitted(passes::hoisted_trap)),
    ];
    table.into_iter().filter_map(|(applies, check)| applies.then_some(check)).collect()
}

/// Fails on the first flaw in a module that LLVM's verifier has accepted.
pub(super) fn check(
    checks: &[Check],
    case: &Case,
    module: &Module,
    brief: Option<&Brief>,
) -> Judged {
    let model = model(case)?;
    let checked_functions = find_checked_functions(module, &model);
    let evidence = Evidence { module, checked_functions, model, brief };
    for check in checks {
        for function in evidence.own_functions() {
            let (find_flaw, function) = match check {
                AsEmitted(find_flaw) => (find_flaw, function),
                WithoutTrivialPhis(find_flaw) => (find_flaw, &phis::remove_trivial_phis(function)),
            };
            if let Some(flaw) = find_flaw(&evidence, function) {
                return Err(flaw.describe(module, function).into());
            }
        }
    }
    Ok(())
}

fn model(case: &Case) -> anyhow::Result<Module> {
    let mode = Mode::new("-G -o -", Product::Dump);
    match Subject::Reference.compile(&case.source, &mode, Limits::TOOL)? {
        Compilation::Accepted(printed, _) => {
            ir::parse(&printed.stdout).context("the reference's IR cannot be read")
        }
        _ => Err(anyhow!("it has an expected output, but the reference does not compile it")),
    }
}

fn definitions(module: &Module) -> impl Iterator<Item = &Function> {
    module.functions.values().filter(|function| !function.is_declaration())
}

impl Flaw {
    fn at(value: Value, fault: Fault, expected: &'static str) -> Self {
        Self { fault, site: Site::Instruction(value), expected }
    }

    fn describe(self, module: &Module, function: &Function) -> Failure {
        let printer = Printer::new(module, function);
        let (block, instruction) = match self.site {
            Site::Instruction(value) => {
                let home = function.homes()[value].unwrap_or(function.entry());
                (home, printer.instruction(value).to_string())
            }
            Site::Terminator(block) => (block, printer.terminator(block).to_string()),
        };
        let name = text::clip(module.names[function.name].as_bytes(), text::escape);
        let listing = format!("{}:\n  {}", printer.block(block), instruction.trim());
        Failure::new(self.fault, format!("in function {name}, {}", self.expected))
            .quoting(listing.as_bytes())
    }
}
