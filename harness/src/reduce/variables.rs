//! Edits of variables. A variable is known by its name, which is mostly unique by now.

use std::collections::HashSet;

use super::expressions::{last_value, replace};
use super::{Seen, names};
use crate::tree::{Decl, Expr, Name, Sites, Stmt, Tree, Type};

/// With more variables than this, trying each pair is not worth its cost.
const MOST_MERGED: usize = 8;

fn declared(tree: &mut Tree) -> Vec<Decl> {
    let mut decls = Vec::new();
    tree.each_block(&mut |block| decls.extend_from_slice(&block.decls));
    decls
}

fn undeclare(tree: &mut Tree, is_doomed: impl Fn(&Name) -> bool) {
    tree.each_block(&mut |block| block.decls.retain(|decl| !is_doomed(&decl.name)));
}

/// Removes variables with all assignments to them, and puts their last value at each use.
pub fn remove(tree: &mut Tree, sites: &mut Sites, seen: &Seen) {
    let chosen = declared(tree).into_iter().filter(|_| sites.is_chosen());
    let doomed: HashSet<_> = chosen.map(|decl| decl.name).collect();
    let is_doomed = |expr: &mut Expr| expr.name_mut().is_some_and(|name| doomed.contains(name));
    replace(tree, &mut |number, expr| is_doomed(expr).then(|| last_value(seen, number)));
    undeclare(tree, |name| doomed.contains(name));
    tree.each_block(&mut |block| {
        block.stmts.retain_mut(|stmt| match stmt {
            Stmt::Assign(target, _) => !is_doomed(target),
            _ => true,
        });
    });
}

/// Moves an assignment into the variable's declaration, which then comes last.
pub fn initialise_at_once(tree: &mut Tree, sites: &mut Sites, _: &Seen) {
    tree.each_block(&mut |block| {
        for at in (0..block.stmts.len()).rev() {
            if let Stmt::Assign(Expr::Variable(name), value) = &block.stmts[at]
                && let Some(place) = block.decls.iter().position(|decl| decl.name == *name)
                && sites.is_chosen()
            {
                let decl = Decl { init: Some(value.clone()), ..block.decls.remove(place) };
                block.decls.push(decl);
                block.stmts.remove(at);
            }
        }
    });
}

/// Puts a variable's initialiser at each of its uses.
pub fn substitute(tree: &mut Tree, sites: &mut Sites, _: &Seen) {
    let initialised = declared(tree).into_iter().filter(|decl| decl.init.is_some());
    let Some(decl) = initialised.filter(|_| sites.is_chosen()).last() else { return };
    let used = Expr::Variable(decl.name.clone());
    undeclare(tree, |name| *name == decl.name);
    replace(tree, &mut |_, expr| decl.init.as_ref().filter(|_| *expr == used).cloned());
}

/// Uses one variable in the place of another.
pub fn merge(tree: &mut Tree, sites: &mut Sites, _: &Seen) {
    let mut all = declared(tree);
    let locals = all.len();
    all.extend(tree.functions.iter().flat_map(|function| function.params.clone()));
    if all.len() > MOST_MERGED {
        return;
    }
    let pairs = all[..locals].iter().flat_map(|gone| all.iter().map(move |kept| (gone, kept)));
    let pairs = pairs
        .filter(|(gone, kept)| gone.name != kept.name && gone.ty.is_array() == kept.ty.is_array());
    if let Some((gone, kept)) = pairs.filter(|_| sites.is_chosen()).last() {
        undeclare(tree, |name| *name == gone.name);
        for function in &mut tree.functions {
            names::replace(&mut function.body, &gone.name, &kept.name);
        }
    }
}

/// Turns `char` into `int`, and gives a long array fewer elements.
pub fn simplify_types(tree: &mut Tree, sites: &mut Sites, _: &Seen) {
    let mut widen = |ty: &mut Type| match ty {
        Type::Char if sites.is_chosen() => *ty = Type::Int,
        Type::CharArray if sites.is_chosen() => *ty = Type::IntArray,
        _ => {}
    };
    for function in &mut tree.functions {
        widen(&mut function.result);
        function.params.iter_mut().for_each(|param| widen(&mut param.ty));
    }
    tree.each_block(&mut |block| block.decls.iter_mut().for_each(|decl| widen(&mut decl.ty)));
    tree.each_block(&mut |block| {
        for length in block.decls.iter_mut().flat_map(|decl| &mut decl.length) {
            if *length > 9 && sites.is_chosen() {
                *length = 9;
            }
        }
    });
}
