//! Edits of expressions.

use super::Seen;
use crate::tree::{Expr, Sites, Tree};

/// Replaces the nodes for which `replacement` gives something, once their operands have been seen.
/// It is given each node's number in the order of [`Tree::each_expr`].
pub fn replace(tree: &mut Tree, replacement: &mut dyn FnMut(usize, &mut Expr) -> Option<Expr>) {
    let (mut next, mut unvisited) = (0, 0);
    tree.each_expr(&mut |expr| {
        // Only whole expressions are taken from the walk, which then goes over their new operands.
        if unvisited == 0 {
            replace_within(expr, &mut next, replacement);
            expr.each(&mut |_| unvisited += 1);
        }
        unvisited -= 1;
    });
}

fn replace_within(
    expr: &mut Expr,
    next: &mut usize,
    replacement: &mut dyn FnMut(usize, &mut Expr) -> Option<Expr>,
) {
    let number = *next;
    *next += 1;
    let new = replacement(number, expr);
    for operand in expr.operands_mut() {
        replace_within(operand, next, replacement);
    }
    if let Some(new) = new {
        *expr = new;
    }
}

/// The last value of the expression with this number, or 1 if it never ran.
pub fn last_value(seen: &Seen, number: usize) -> Expr {
    Expr::Number(seen[number].map_or(1, |values| values.last))
}

/// Whether an expression is certainly not an array, and not a whole call of `printf`.
fn is_number(expr: &Expr, seen: &Seen, number: usize) -> bool {
    match expr {
        Expr::String(_) | Expr::Address(..) => false,
        Expr::Call(name, _) if &**name == "printf" => false,
        Expr::Call(..) | Expr::Variable(_) => seen[number].is_some(),
        _ => true,
    }
}

pub fn to_last_value(tree: &mut Tree, sites: &mut Sites, seen: &Seen) {
    replace(tree, &mut |number, expr| {
        let applies = !matches!(expr, Expr::Number(_)) && is_number(expr, seen, number);
        (applies && sites.is_chosen()).then(|| last_value(seen, number))
    });
}

pub fn to_simple_constant(tree: &mut Tree, sites: &mut Sites, _: &Seen) {
    replace(tree, &mut |_, expr| {
        let simpler = match expr {
            Expr::Number(0..=9) => return None,
            Expr::Number(_) => [0, 1, 2, -1, 128, 256].map(Expr::Number).to_vec(),
            Expr::String(text) => {
                let shorter = [&b""[..], b"%d", &text[..text.len() / 2], &text[text.len() / 2..]];
                shorter.map(|text| Expr::String(text.to_vec())).to_vec()
            }
            _ => [0, 1].map(Expr::Number).to_vec(),
        };
        simpler.into_iter().filter(|_| sites.is_chosen()).last()
    });
}

pub fn to_operand(tree: &mut Tree, sites: &mut Sites, _: &Seen) {
    replace(tree, &mut |_, expr| match expr {
        Expr::Address(name, _) | Expr::Increment(name) | Expr::Decrement(name) => {
            sites.is_chosen().then(|| Expr::Variable(name.clone()))
        }
        _ => expr.operands_mut().iter().filter(|_| sites.is_chosen()).last().cloned(),
    });
}

/// Makes a `printf` print just one of its values.
pub fn shorten_printf(tree: &mut Tree, sites: &mut Sites, _: &Seen) {
    replace(tree, &mut |_, expr| match expr {
        Expr::Call(name, args) if &**name == "printf" => {
            let kept = args.iter().skip(1).filter(|_| sites.is_chosen()).last()?;
            Some(Expr::printf("%d", [kept.clone()]))
        }
        _ => None,
    });
}
