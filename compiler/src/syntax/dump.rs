//! The two listings of a tree: its nodes (`-a`) and its symbols (`-l`).
//!
//! Both put `---` before a line for each level of depth. The labels, with their irregular colons
//! and trailing spaces, are the course's.

use std::fmt;
use std::io::{self, BufWriter, Write};

use super::Mode;
use super::ast::{
    BinaryOp, Block, Decl, ExprId, ExprKind, Function, Home, Link, Name, Precedence, Program,
    StmtId, StmtKind, Subscript, Type, Variable, VariableId,
};

/// Prints the tree, one node a line, parents first.
pub fn dump_ast(program: &Program, out: &mut dyn Write) -> io::Result<()> {
    let mut dump = Dump::new(program, out);
    dump.line(0, "Program:")?;
    dump.externals()?;
    program.definitions().try_for_each(|(_, function, body)| dump.function(function, body))?;
    dump.out.flush()
}

/// Prints each scope's names in byte order, followed by the scopes inside it.
pub fn dump_symbols(program: &Program, out: &mut dyn Write) -> io::Result<()> {
    let mut dump = Dump::new(program, out);
    dump.line(0, "Symbols:")?;
    if program.mode == Mode::Checked {
        dump.symbols(
            0,
            program.functions.values().map(|function| (function.name, Type::Function)),
        )?;
        for (_, function, body) in program.definitions() {
            dump.scope(1, function.params.iter(), body)?;
        }
    }
    dump.out.flush()
}

struct Dump<'a> {
    program: &'a Program,
    out: BufWriter<&'a mut dyn Write>,
    /// Enough dashes for the deepest line so far.
    dashes: Vec<u8>,
}

impl<'a> Dump<'a> {
    fn new(program: &'a Program, out: &'a mut dyn Write) -> Self {
        Self { program, out: BufWriter::new(out), dashes: Vec::new() }
    }

    fn indent(&mut self, depth: usize) -> io::Result<()> {
        self.dashes.resize(self.dashes.len().max(3 * depth), b'-');
        self.out.write_all(&self.dashes[..3 * depth])
    }

    fn line(&mut self, depth: usize, text: impl fmt::Display) -> io::Result<()> {
        self.indent(depth)?;
        writeln!(self.out, "{text}")
    }

    fn externals(&mut self) -> io::Result<()> {
        let program = self.program;
        for import in program.imports.values() {
            self.line(1, format_args!("Import: {}", String::from_utf8_lossy(&import.name)))?;
        }
        for function in program.functions.values().filter(|function| function.home == Home::C) {
            self.line(
                1,
                format_args!("Extern: {} {}", function.return_type, &program[function.name]),
            )?;
            for param in function.params.iter().map(|param| program[param]) {
                self.line(2, format_args!("ArgDecl: {} {}", param.ty, &program[param.name]))?;
            }
        }
        Ok(())
    }

    fn named(&mut self, depth: usize, label: &str, variable: VariableId) -> io::Result<()> {
        let program = self.program;
        self.line(depth, format_args!("{label}: {}", &program[program[variable].name]))
    }

    /// A line, and the expression that is its first child.
    fn parent(&mut self, depth: usize, label: &str, child: ExprId) -> io::Result<()> {
        self.line(depth, label)?;
        self.expr(depth + 1, child)
    }

    fn function(&mut self, function: &Function, body: Block) -> io::Result<()> {
        let program = self.program;
        self.line(
            1,
            format_args!("Function: {} {}", function.return_type, &program[function.name]),
        )?;
        for param in function.params.iter() {
            let Variable { name, ty, .. } = program[param];
            self.line(2, format_args!("ArgDecl: {ty} {}", &program[name]))?;
        }
        self.block(2, body)
    }

    fn block(&mut self, depth: usize, block: Block) -> io::Result<()> {
        let program = self.program;
        self.line(depth, "CompoundStmt:")?;
        program[block.decls].iter().try_for_each(|&decl| self.decl(depth + 1, decl))?;
        program[block.stmts].iter().try_for_each(|&stmt| self.stmt(depth + 1, stmt))
    }

    fn decl(&mut self, depth: usize, decl: Decl) -> io::Result<()> {
        let program = self.program;
        let Variable { name, ty, length, .. } = program[decl.variable];
        let name = &program[name];
        match length {
            Some(length) => {
                self.line(depth, format_args!("Decl: {}[{length}] {name}", ty.element()))
            }
            None => self.line(depth, format_args!("Decl: {ty} {name}")),
        }?;
        decl.init.map_or(Ok(()), |init| self.expr(depth + 1, init))
    }

    fn stmt(&mut self, depth: usize, stmt: StmtId) -> io::Result<()> {
        match self.program[stmt].kind {
            StmtKind::Block(block) => self.block(depth, block),
            StmtKind::Assign { target, value } => {
                self.named(depth, "AssignStmt", target)?;
                self.expr(depth + 1, value)
            }
            StmtKind::AssignElement { target, value } => {
                self.subscripted(depth, "AssignArrayStmt:", target)?;
                self.expr(depth + 1, value)
            }
            StmtKind::If { cond, then, otherwise } => {
                self.parent(depth, "IfStmt: ", cond)?;
                self.stmt(depth + 1, then)?;
                otherwise.map_or(Ok(()), |otherwise| self.stmt(depth + 1, otherwise))
            }
            StmtKind::While { cond, body } => {
                self.parent(depth, "WhileStmt", cond)?;
                self.stmt(depth + 1, body)
            }
            StmtKind::Return(Some(value)) => self.parent(depth, "ReturnStmt:", value),
            StmtKind::Return(None) => self.line(depth, "ReturnStmt: (empty)"),
            StmtKind::Expr(expr) => self.parent(depth, "ExprStmt", expr),
            StmtKind::Null => self.line(depth, "NullStmt"),
        }
    }

    fn expr(&mut self, depth: usize, expr: ExprId) -> io::Result<()> {
        let program = self.program;
        match program[expr].kind {
            ExprKind::Constant(value) => self.line(depth, format_args!("ConstantExpr: {value}")),
            ExprKind::String(string) => {
                self.indent(depth)?;
                self.out.write_all(&[b"StringExpr: ", &program[string], b"\n"].concat())
            }
            ExprKind::Variable(variable) => self.named(depth, "IdentExpr", variable),
            ExprKind::Increment(variable) => self.named(depth, "IncExpr", variable),
            ExprKind::Decrement(variable) => self.named(depth, "DecExpr", variable),
            ExprKind::Element(subscript) => self.subscripted(depth, "ArrayExpr: ", subscript),
            ExprKind::Address(subscript) => self.subscripted(depth, "AddrOfArray:", subscript),
            ExprKind::Call { callee, args } => {
                self.line(depth, format_args!("FuncExpr: {}", &program[program[callee].name]))?;
                program[args].iter().try_for_each(|&arg| self.expr(depth + 1, arg))
            }
            ExprKind::Not(operand) => self.parent(depth, "NotExpr:", operand),
            ExprKind::ToInt(operand) => self.parent(depth, "ToIntExpr: ", operand),
            ExprKind::ToChar(operand) => self.parent(depth, "ToCharExpr: ", operand),
            ExprKind::Chain { first, rest } => self.chain(depth, first, &program[rest]),
        }
    }

    fn subscripted(&mut self, depth: usize, label: &str, subscript: Subscript) -> io::Result<()> {
        self.line(depth, label)?;
        self.named(depth + 1, "ArraySub", subscript.array)?;
        self.expr(depth + 2, subscript.index)
    }

    /// Prints a chain as the left-leaning tree that it stands for: down through its operators from
    /// the last to the first, then back up through their right operands.
    fn chain(&mut self, depth: usize, first: ExprId, links: &[Link]) -> io::Result<()> {
        let bottom = depth + links.len();
        for (place, link) in links.iter().enumerate().rev() {
            self.operator(bottom - place - 1, link.op)?;
        }
        self.expr(bottom, first)?;
        links
            .iter()
            .enumerate()
            .try_for_each(|(place, link)| self.expr(bottom - place, link.operand))
    }

    fn operator(&mut self, depth: usize, op: BinaryOp) -> io::Result<()> {
        let spelling = op.spelling();
        match op.precedence() {
            Precedence::Or => self.line(depth, "LogicalOr: "),
            Precedence::And => self.line(depth, "LogicalAnd: "),
            Precedence::Comparison => self.line(depth, format_args!("BinaryCmp {spelling}:")),
            Precedence::Sum | Precedence::Product => {
                self.line(depth, format_args!("BinaryMath {spelling}:"))
            }
        }
    }

    fn symbols(
        &mut self,
        depth: usize,
        symbols: impl Iterator<Item = (Name, Type)>,
    ) -> io::Result<()> {
        let program = self.program;
        let mut symbols: Vec<_> = symbols.map(|(name, ty)| (&program[name], ty)).collect();
        symbols.sort_unstable_by_key(|&(name, _)| name);
        symbols.iter().try_for_each(|(name, ty)| self.line(depth, format_args!("{ty} {name}")))
    }

    /// The scope that holds `params` and the declarations of `block`.
    fn scope(
        &mut self,
        depth: usize,
        params: impl Iterator<Item = VariableId>,
        block: Block,
    ) -> io::Result<()> {
        let program = self.program;
        let variables = params.chain(program[block.decls].iter().map(|decl| decl.variable));
        self.symbols(
            depth,
            variables.map(|variable| (program[variable].name, program[variable].ty)),
        )?;
        program[block.stmts].iter().try_for_each(|&stmt| self.scopes_in(depth + 1, stmt))
    }

    fn scopes_in(&mut self, depth: usize, stmt: StmtId) -> io::Result<()> {
        match self.program[stmt].kind {
            StmtKind::Block(block) => self.scope(depth, std::iter::empty(), block),
            StmtKind::If { then, otherwise, .. } => {
                self.scopes_in(depth, then)?;
                otherwise.map_or(Ok(()), |otherwise| self.scopes_in(depth, otherwise))
            }
            StmtKind::While { body, .. } => self.scopes_in(depth, body),
            _ => Ok(()),
        }
    }
}
