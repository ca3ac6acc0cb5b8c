//! Edits of functions and their calls.

use std::collections::HashSet;
use std::mem::take;

use super::expressions::{last_value, replace};
use super::{Seen, names};
use crate::tree::{Block, Decl, Expr, Function, Sites, Stmt, Tree, Type};

/// Removes functions, and puts what each call returned in its place.
pub fn remove(tree: &mut Tree, sites: &mut Sites, seen: &Seen) {
    let helpers = tree.functions.iter().filter(|function| &*function.name != "main");
    let doomed: HashSet<_> =
        helpers.filter(|_| sites.is_chosen()).map(|f| f.name.clone()).collect();
    replace(tree, &mut |number, expr| {
        matches!(expr, Expr::Call(name, _) if doomed.contains(name))
            .then(|| last_value(seen, number))
    });
    tree.functions.retain(|function| !doomed.contains(&function.name));
}

/// Makes a function with no parameters `main`, and drops all that follow it.
pub fn become_main(tree: &mut Tree, sites: &mut Sites, _: &Seen) {
    let may_be =
        |&at: &usize| &*tree.functions[at].name != "main" && tree.functions[at].params.is_empty();
    let Some(place) = (0..tree.functions.len()).filter(may_be).filter(|_| sites.is_chosen()).last()
    else {
        return;
    };
    tree.functions.truncate(place + 1);
    let function = &mut tree.functions[place];
    if function.result == Type::Void {
        function.body.stmts.push(Stmt::Return(Some(Expr::Number(0))));
    }
    (function.name, function.result) = ("main".into(), Type::Int);
}

/// Turns a parameter into a local variable that starts with the value of some argument.
pub fn remove_parameter(tree: &mut Tree, sites: &mut Sites, seen: &Seen) {
    let params = tree.functions.iter().enumerate();
    let params = params.flat_map(|(at, function)| (0..function.params.len()).map(move |n| (at, n)));
    let Some((function, place)) = params.filter(|_| sites.is_chosen()).last() else { return };
    let callee = tree.functions[function].name.clone();
    let (mut value, mut number) = (None, 0);
    tree.each_expr(&mut |expr| {
        number += 1;
        if let Expr::Call(name, args) = expr
            && *name == callee
            && place < args.len()
        {
            let mut argument = number;
            args[..place].iter_mut().for_each(|earlier| earlier.each(&mut |_| argument += 1));
            value = seen[argument].map(|values| values.first).or(value);
        }
    });
    tree.each_expr(&mut |expr| {
        if let Expr::Call(name, args) = expr
            && *name == callee
            && place < args.len()
        {
            args.remove(place);
        }
    });
    let function = &mut tree.functions[function];
    let param = function.params.remove(place);
    if !param.ty.is_array() {
        let init = Some(Expr::Number(value.unwrap_or(0)));
        function.body.decls.insert(0, Decl { init, ..param });
    }
}

/// Removes a function, and puts its body in the place of each statement that calls it.
pub fn inline(tree: &mut Tree, sites: &mut Sites, _: &Seen) {
    let helpers = (0..tree.functions.len()).filter(|&at| &*tree.functions[at].name != "main");
    let Some(place) = helpers.filter(|_| sites.is_chosen()).last() else { return };
    let Function { name, body, .. } = &mut tree.functions[place];
    let mut is_recursive = false;
    body.each_expr(&mut |expr| {
        is_recursive |= matches!(expr, Expr::Call(called, _) if called == name)
    });
    // Each copy of its body would hold another call to expand.
    if is_recursive {
        return;
    }
    let callee = tree.functions.remove(place);
    for function in &mut tree.functions {
        function.body.each_block(&mut |block| {
            for mut stmt in take(&mut block.stmts) {
                let body = stmt.exprs().find_map(|expr| expand_call(expr, &callee));
                if let Some(body) = body {
                    // The callee's variables start afresh here, so their initialisers stay here too.
                    for mut decl in body.decls {
                        let value = decl.init.take_if(|_| !decl.ty.is_array());
                        let target = Expr::Variable(decl.name.clone());
                        block.stmts.extend(value.map(|value| Stmt::Assign(target, value)));
                        block.decls.retain(|earlier| earlier.name != decl.name);
                        block.decls.push(decl);
                    }
                    block.stmts.extend(body.stmts);
                }
                block.stmts.push(stmt);
            }
        });
    }
}

/// Replaces the first call of a function by its result, and gives the code that must run before.
fn expand_call(expr: &mut Expr, callee: &Function) -> Option<Block> {
    let args = match expr {
        Expr::Call(name, args) if *name == callee.name => take(args),
        _ => return expr.operands_mut().iter_mut().find_map(|inner| expand_call(inner, callee)),
    };
    let mut body = callee.body.clone();
    let mut params = Vec::new();
    for (param, mut argument) in callee.params.iter().zip(args) {
        match argument.name_mut() {
            Some(array) if param.ty.is_array() => names::replace(&mut body, &param.name, array),
            _ => params.push(Decl { init: Some(argument), ..param.clone() }),
        }
    }
    body.decls.splice(0..0, params);
    *expr = match body.stmts.pop_if(|last| matches!(last, Stmt::Return(_))) {
        Some(Stmt::Return(Some(result))) => result,
        _ => Expr::Number(0),
    };
    Some(body)
}
