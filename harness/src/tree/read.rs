//! Makes an editable tree of the compiler's, taking from the source the spelling that it drops.

use uscc::syntax::ast::{self, ExprId, ExprKind, Program, StmtId, StmtKind, VariableId};

use super::{Block, Decl, Expr, Function, Name, Stmt, Tree};

/// The compiler's node for each node of a tree, in the order of the tree's walks.
#[derive(Default)]
pub struct Origins {
    /// For [`Tree::each_stmt`].
    pub stmts: Vec<StmtId>,
    /// For [`Tree::each_expr`].
    pub exprs: Vec<ExprId>,
}

struct Reader<'a> {
    source: &'a [u8],
    program: &'a Program,
    names: Vec<Name>,
    origins: Origins,
}

/// Reads `program`, which was parsed from `source` in either mode.
pub fn read(source: &[u8], program: &Program) -> (Tree, Origins) {
    let names = program.names.iter().map(|(_, name)| name.into()).collect();
    let mut reader = Reader { source, program, names, origins: Origins::default() };
    let functions = program.definitions().map(|(_, function, body)| Function {
        result: function.return_type,
        name: reader.name(function.name),
        params: function.params.iter().map(|param| reader.decl(param, None)).collect(),
        body: reader.block(body),
    });
    (Tree { functions: functions.collect() }, reader.origins)
}

impl Reader<'_> {
    fn name(&self, name: ast::Name) -> Name {
        self.names[name.as_u32() as usize].clone()
    }

    fn variable(&self, variable: VariableId) -> Name {
        self.name(self.program[variable].name)
    }

    fn decl(&mut self, variable: VariableId, init: Option<ExprId>) -> Decl {
        let ast::Variable { name, pos, ty, length } = self.program[variable];
        let mut after_bracket =
            self.source[pos.offset()..].iter().skip_while(|&&byte| byte != b'[');
        let is_written =
            |_: &i32| after_bracket.find(|byte| !b"[ \t\r\n".contains(byte)) != Some(&b']');
        let (length, init) = (length.filter(is_written), init.map(|init| self.expr(init)));
        Decl { ty, name: self.name(name), length, init }
    }

    fn block(&mut self, block: ast::Block) -> Block {
        let (program, source) = (self.program, self.source);
        let decls = program[block.decls].iter().map(|decl| self.decl(decl.variable, decl.init));
        let decls = decls.collect();
        let is_written = |&&stmt: &&StmtId| source[program[stmt].pos.offset()] != b'}';
        let stmts = program[block.stmts].iter().filter(is_written).map(|&stmt| self.stmt(stmt));
        Block { decls, stmts: stmts.collect(), is_braced: true }
    }

    fn body(&mut self, body: StmtId) -> Block {
        match self.program[body].kind {
            StmtKind::Block(block) => self.block(block),
            StmtKind::Null => Block::default(),
            _ => Block::of(vec![self.stmt(body)]),
        }
    }

    fn stmt(&mut self, id: StmtId) -> Stmt {
        self.origins.stmts.push(id);
        match self.program[id].kind {
            StmtKind::Block(block) => Stmt::Block(self.block(block)),
            StmtKind::Assign { target, value } => {
                Stmt::Assign(Expr::Variable(self.variable(target)), self.expr(value))
            }
            StmtKind::AssignElement { target, value } => {
                Stmt::Assign(self.subscript(Expr::Element, target), self.expr(value))
            }
            StmtKind::If { cond, then, otherwise } => {
                Stmt::If(self.expr(cond), self.body(then), otherwise.map(|body| self.body(body)))
            }
            StmtKind::While { cond, body } => Stmt::While(self.expr(cond), self.body(body)),
            StmtKind::Return(value) => Stmt::Return(value.map(|value| self.expr(value))),
            StmtKind::Expr(expr) => Stmt::Expr(self.expr(expr)),
            StmtKind::Null => Stmt::Null,
        }
    }

    fn subscript(&mut self, kind: fn(Name, Box<Expr>) -> Expr, of: ast::Subscript) -> Expr {
        kind(self.variable(of.array), Box::new(self.expr(of.index)))
    }

    fn expr(&mut self, id: ExprId) -> Expr {
        let program = self.program;
        let ast::Expr { kind, pos } = program[id];
        if let ExprKind::ToInt(operand) | ExprKind::ToChar(operand) = kind {
            return self.expr(operand);
        }
        self.origins.exprs.push(id);
        match kind {
            ExprKind::Constant(value) if self.source[pos.offset()] == b'\'' => {
                Expr::Character(value as u8)
            }
            ExprKind::Constant(value) => Expr::Number(value),
            ExprKind::String(text) => Expr::String(program[text].to_vec()),
            ExprKind::Variable(variable) => Expr::Variable(self.variable(variable)),
            ExprKind::Element(subscript) => self.subscript(Expr::Element, subscript),
            ExprKind::Address(subscript) => self.subscript(Expr::Address, subscript),
            ExprKind::Increment(variable) => Expr::Increment(self.variable(variable)),
            ExprKind::Decrement(variable) => Expr::Decrement(self.variable(variable)),
            ExprKind::Call { callee, args } => {
                let args = program[args].iter().map(|&arg| self.expr(arg)).collect();
                Expr::Call(self.name(program[callee].name), args)
            }
            ExprKind::Not(operand) => Expr::Not(Box::new(self.later_operand(operand))),
            ExprKind::Chain { first, rest } => {
                // Each operator has a node, and the whole chain's value stands for them all.
                self.origins.exprs.extend(std::iter::repeat_n(id, program[rest].len() - 1));
                let first = self.operand(first, program[first].pos != pos);
                program[rest].iter().fold(first, |left, link| {
                    Expr::binary(left, link.op, self.later_operand(link.operand))
                })
            }
            ExprKind::ToInt(_) | ExprKind::ToChar(_) => unreachable!("conversions were skipped"),
        }
    }

    /// An operand that comes after its operator.
    fn later_operand(&mut self, id: ExprId) -> Expr {
        let before = &self.source[..self.program[id].pos.offset()];
        self.operand(id, before.trim_ascii_end().ends_with(b"("))
    }

    fn operand(&mut self, id: ExprId, is_grouped: bool) -> Expr {
        if !is_grouped {
            return self.expr(id);
        }
        self.origins.exprs.push(id);
        Expr::Group(Box::new(self.expr(id)))
    }
}
