//! Ways to be right that are not the reference's.

use std::fs;
use std::path::Path;
use std::process::Command;

use uscc::ir::{self, BinaryOp, Function, Module, Op, Replacements};
use uscc::lower::{Scalars, lower};
use uscc::syntax::ast::Program;
use uscheck::execute::c;
use uscheck::feature::{self, Feature};

/// Compiles the source as C where it reads the same, and otherwise starts from stack slots of ours.
pub fn compile_with_clang(input: &Path, program: &Program, optimises: bool, assembles: bool) -> u8 {
    let source = fs::read(input).unwrap();
    let run =
        |tool, args: &[&str]| assert!(Command::new(tool).args(args).status().unwrap().success());
    if feature::of_text(&source, program).is_disjoint(Feature::UNLIKE_C) {
        fs::write("as.c", [c::PRELUDE, &source].concat()).unwrap();
        let flags =
            ["-Xclang", "-disable-O0-optnone", "-emit-llvm", "-S", "as.c", "-o", "slots.ll"];
        run("clang-15", &[c::AS_USC.as_slice(), &flags].concat());
    } else {
        fs::write("slots.ll", ir::print(&lower(program, Scalars::Slots))).unwrap();
    }
    let passes = if optimises {
        "-passes=mem2reg,sccp,simplifycfg,loop-mssa(licm)"
    } else {
        "-passes=mem2reg"
    };
    let (bitcode, assembly) = (input.with_extension("bc"), input.with_extension("s"));
    run("opt-15", &[passes, "slots.ll", "-o", bitcode.to_str().unwrap()]);
    if assembles {
        run("llc-15", &[bitcode.to_str().unwrap(), "-o", assembly.to_str().unwrap()]);
    }
    0
}

/// One sweep that folds `+`, `-`, `*` and comparisons of two literals.
pub fn fold_weakly(function: &mut Function) {
    let mut folded = Replacements::default();
    for value in function.instructions().collect::<Vec<_>>() {
        folded.update(&mut function[value].op);
        let may_fold = matches!(
            function[value].op,
            Op::Binary { op: BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, .. }
                | Op::Compare { .. }
        );
        if may_fold
            && let Some(number) = function.evaluate(value, |operand| function.as_int(operand))
        {
            folded.insert(value, function.int(function[value].ty, number));
        }
    }
    folded.apply(function);
}

/// Links in a function that is not the student's work, and that no pass has seen.
pub fn link_runtime(module: &mut Module) {
    let helper = "define i32 @runtime_helper() {
          %slot = alloca i32
          %sum = add i32 1, 2
          store i32 %sum, i32* %slot
          %result = load i32, i32* %slot
          ret i32 %result
        }";
    *module = ir::parse((ir::print(module) + helper).as_bytes()).unwrap();
}

pub fn shuffle(module: &mut Module) {
    let names = ["zig", "zag", "while.cond", "entry"].map(|name| module.names.intern(name));
    let mut random = fastrand::Rng::with_seed(1);
    for function in module.functions.values_mut().filter(|function| !function.is_declaration()) {
        random.shuffle(&mut function.layout[1..]);
        function.blocks.values_mut().for_each(|block| block.name = random.choice(names).unwrap());
        function.values.values_mut().for_each(|value| value.name = random.choice(names).unwrap());
    }
}
