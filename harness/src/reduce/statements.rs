//! Edits of statements and blocks.

use std::mem::take;

use super::Seen;
use crate::tree::{Block, Sites, Stmt, Tree, Type};

pub fn remove(tree: &mut Tree, sites: &mut Sites, _: &Seen) {
    for function in &mut tree.functions {
        let needed = (function.result != Type::Void).then(|| function.body.stmts.pop()).flatten();
        function.body.each_block(&mut |block| block.stmts.retain(|_| !sites.is_chosen()));
        function.body.stmts.extend(needed);
    }
}

/// Replaces an `if` or a `while` by one of its parts, or drops an `else`.
pub fn unwrap(tree: &mut Tree, sites: &mut Sites, _: &Seen) {
    tree.each_stmt(&mut |stmt| {
        let (Stmt::If(condition, body, _) | Stmt::While(condition, body)) = stmt else { return };
        if sites.is_chosen() {
            *stmt = Stmt::Block(take(body));
        } else if sites.is_chosen() {
            *stmt = Stmt::Expr(condition.clone());
        } else if let Stmt::If(_, then, otherwise @ Some(_)) = stmt {
            if sites.is_chosen() {
                *otherwise = None;
            } else if sites.is_chosen() {
                *then = otherwise.take().unwrap_or_default();
            } else if sites.is_chosen() {
                *stmt = Stmt::Block(otherwise.take().unwrap_or_default());
            }
        }
    });
    // The block that is left would often take as many lines as the statement did.
    tree.each_block(&mut |block| splice(block, &mut |inner| inner.decls.is_empty()));
}

/// Merges a nested block into the one around it, or moves a body's declarations out.
pub fn flatten(tree: &mut Tree, sites: &mut Sites, _: &Seen) {
    tree.each_block(&mut |block| {
        splice(block, &mut |_| sites.is_chosen());
        for body in block.stmts.iter_mut().flat_map(Stmt::bodies) {
            if !body.decls.is_empty() && sites.is_chosen() {
                block.decls.append(&mut body.decls);
                body.is_braced = false;
            }
        }
    });
}

fn splice(block: &mut Block, is_chosen: &mut dyn FnMut(&Block) -> bool) {
    for stmt in take(&mut block.stmts) {
        match stmt {
            Stmt::Block(inner) if is_chosen(&inner) => {
                block.decls.extend(inner.decls);
                block.stmts.extend(inner.stmts);
            }
            other => block.stmts.push(other),
        }
    }
}

pub fn drop_braces(tree: &mut Tree, sites: &mut Sites, _: &Seen) {
    tree.each_stmt(&mut |stmt| {
        for body in stmt.bodies().filter(|body| body.is_braced && body.stmts.len() < 2) {
            body.is_braced = !sites.is_chosen();
        }
    });
}
