//! Renaming.

use crate::tree::{Block, Decl, Expr, Name, Stmt, Tree};

/// Makes every use of one name a use of another.
pub fn replace(body: &mut Block, old: &Name, new: &Name) {
    let mut rename = |expr: &mut Expr| {
        expr.name_mut()
            .filter(|name| *name == old)
            .into_iter()
            .for_each(|name| *name = new.clone());
    };
    body.each_expr(&mut rename);
    body.each_stmt(&mut |stmt| {
        if let Stmt::Assign(target, _) = stmt {
            rename(target);
        }
    });
}

/// Calls the variables `a`, `b`, … and the functions `f`, `g`, …. Each declaration gets a name of its
/// own, unless `keeps_hiding` asks that a name which hid another still does.
pub fn shorten(tree: &mut Tree, keeps_hiding: bool) {
    let mut renamer = Renamer { keeps_hiding, ..Renamer::default() };
    for function in &mut tree.functions {
        if !["main", "printf"].contains(&&*function.name) {
            renamer.declare(&mut function.name, true);
        }
        let outer = renamer.scope.len();
        function.params.iter_mut().for_each(|param| renamer.decl(param));
        renamer.block(&mut function.body);
        renamer.scope.truncate(outer);
    }
}

#[derive(Default)]
struct Renamer {
    keeps_hiding: bool,
    /// The old and new names in scope, innermost last.
    scope: Vec<(Name, Name)>,
    /// How many variables, and how many functions, have been named.
    counts: [usize; 2],
}

impl Renamer {
    fn declare(&mut self, name: &mut Name, is_function: bool) {
        let letters: &[u8] = if is_function { b"fgh" } else { b"abcdeijkmnpqrstuvwxyz" };
        let count = &mut self.counts[usize::from(is_function)];
        let hidden = self.scope.iter().rfind(|(old, _)| self.keeps_hiding && old == name);
        let new = hidden.map(|(_, new)| new.clone()).unwrap_or_else(|| {
            let (round, letter) = (*count / letters.len(), letters[*count % letters.len()] as char);
            *count += 1;
            if round == 0 { letter.to_string() } else { format!("{letter}{}", round + 1) }.into()
        });
        self.scope.push((std::mem::replace(name, new.clone()), new));
    }

    fn decl(&mut self, decl: &mut Decl) {
        self.declare(&mut decl.name, false);
        decl.init.iter_mut().for_each(|init| self.expr(init));
    }

    fn block(&mut self, block: &mut Block) {
        let outer = self.scope.len();
        block.decls.iter_mut().for_each(|decl| self.decl(decl));
        for stmt in &mut block.stmts {
            if let Stmt::Assign(target, _) = stmt {
                self.look_up(target);
            }
            stmt.exprs().for_each(|expr| self.expr(expr));
            stmt.bodies().for_each(|body| self.block(body));
        }
        self.scope.truncate(outer);
    }

    fn expr(&self, expr: &mut Expr) {
        expr.each(&mut |inner| self.look_up(inner));
    }

    fn look_up(&self, expr: &mut Expr) {
        if let Some(name) = expr.name_mut()
            && let Some((_, new)) = self.scope.iter().rfind(|(old, _)| old == name)
        {
            *name = new.clone();
        }
    }
}
