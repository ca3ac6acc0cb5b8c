//! Walks over a tree in source order, parents first. A visitor may change the node that it is given.

use super::{Block, Expr, Name, Stmt, Tree};

impl Tree {
    pub fn each_block(&mut self, visit: &mut dyn FnMut(&mut Block)) {
        self.functions.iter_mut().for_each(|function| function.body.each_block(visit));
    }

    pub fn each_stmt(&mut self, visit: &mut dyn FnMut(&mut Stmt)) {
        self.functions.iter_mut().for_each(|function| function.body.each_stmt(visit));
    }

    /// Visits every expression that is evaluated, and so not the target of an assignment.
    pub fn each_expr(&mut self, visit: &mut dyn FnMut(&mut Expr)) {
        self.functions.iter_mut().for_each(|function| function.body.each_expr(visit));
    }
}

impl Block {
    /// Visits this block and those within it.
    pub fn each_block(&mut self, visit: &mut dyn FnMut(&mut Block)) {
        visit(self);
        self.stmts.iter_mut().flat_map(Stmt::bodies).for_each(|body| body.each_block(visit));
    }

    pub fn each_stmt(&mut self, visit: &mut dyn FnMut(&mut Stmt)) {
        for stmt in &mut self.stmts {
            visit(stmt);
            stmt.bodies().for_each(|body| body.each_stmt(visit));
        }
    }

    pub fn each_expr(&mut self, visit: &mut dyn FnMut(&mut Expr)) {
        self.decls.iter_mut().flat_map(|decl| &mut decl.init).for_each(|init| init.each(visit));
        for stmt in &mut self.stmts {
            stmt.exprs().for_each(|expr| expr.each(visit));
            stmt.bodies().for_each(|body| body.each_expr(visit));
        }
    }
}

impl Stmt {
    /// The blocks directly within it.
    pub fn bodies(&mut self) -> impl Iterator<Item = &mut Block> {
        let bodies = match self {
            Stmt::Block(body) | Stmt::While(_, body) => [Some(body), None],
            Stmt::If(_, then, otherwise) => [Some(then), otherwise.as_mut()],
            _ => [None, None],
        };
        bodies.into_iter().flatten()
    }

    /// The expressions that it evaluates itself.
    pub fn exprs(&mut self) -> impl Iterator<Item = &mut Expr> {
        let exprs = match self {
            Stmt::Assign(target, value) => [target.operands_mut().first_mut(), Some(value)],
            Stmt::If(expr, ..) | Stmt::While(expr, _) | Stmt::Expr(expr) => [Some(expr), None],
            Stmt::Return(value) => [value.as_mut(), None],
            Stmt::Block(_) | Stmt::Null => [None, None],
        };
        exprs.into_iter().flatten()
    }
}

impl Expr {
    /// Visits this expression and those within it.
    pub fn each(&mut self, visit: &mut dyn FnMut(&mut Expr)) {
        visit(self);
        self.operands_mut().iter_mut().for_each(|operand| operand.each(visit));
    }

    /// The expressions directly within it.
    pub fn operands_mut(&mut self) -> &mut [Expr] {
        match self {
            Expr::Element(_, inner)
            | Expr::Address(_, inner)
            | Expr::Not(inner)
            | Expr::Group(inner) => std::slice::from_mut(inner),
            Expr::Call(_, args) => args,
            Expr::Binary(_, operands) => &mut **operands,
            _ => &mut [],
        }
    }

    /// The variable or function that it names itself.
    pub fn name_mut(&mut self) -> Option<&mut Name> {
        match self {
            Expr::Variable(name)
            | Expr::Element(name, _)
            | Expr::Address(name, _)
            | Expr::Increment(name)
            | Expr::Decrement(name)
            | Expr::Call(name, _) => Some(name),
            _ => None,
        }
    }
}
