//! Programs with exactly one semantic error.

use super::Generated;
use crate::tree::{self, Expr, Sites, Stmt, Tree, Type};

type Breaker = fn(&mut Tree, &mut Sites);

/// Each way to break a program, with words from the message that it must earn.
const BREAKERS: [(&str, Breaker); 10] = [
    ("Use of undeclared identifier", |tree, sites| {
        operands(tree, sites, |_| Expr::Variable("undeclared".into()));
    }),
    ("Cannot perform op between", |tree, sites| operands(tree, sites, |_| text())),
    ("is not a function", |tree, sites| {
        operands(tree, sites, |name| Expr::Call(name, Vec::new()));
    }),
    ("is not an array", |tree, sites| {
        operands(tree, sites, |name| Expr::Element(name, Expr::Number(0).into()));
    }),
    ("takes only", |tree, sites| calls(tree, sites, 0, |args| args.push(Expr::Number(1)))),
    ("requires", |tree, sites| calls(tree, sites, 1, |args| _ = args.pop())),
    ("Cannot assign an expression", |tree, sites| {
        tree.each_stmt(&mut |stmt| {
            if let Stmt::Assign(_, value) = stmt
                && sites.is_chosen()
            {
                *value = text();
            }
        });
    }),
    ("in return statement", |tree, sites| returns(tree, sites, Some(text()))),
    ("Invalid empty return", |tree, sites| returns(tree, sites, None)),
    ("Invalid redeclaration of identifier", |tree, sites| {
        tree.each_block(&mut |block| {
            let last = block.decls.last().filter(|decl| decl.ty == Type::Int).cloned();
            block.decls.extend(last.filter(|_| sites.is_chosen()));
        });
    }),
];

/// Plants one error in a program. Gives the result, and words from the message that it must earn.
pub fn with_error(original: &Generated, seed: u64) -> Option<(Vec<u8>, &'static str)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut tree, _) = tree::read(&original.source, &original.examined.program);
    let first = random.usize(..BREAKERS.len());
    BREAKERS.iter().cycle().skip(first).take(BREAKERS.len()).find_map(|&(message, plant)| {
        let mut census = Sites::census();
        plant(&mut tree, &mut census);
        plant(&mut tree, &mut Sites::only(random.choice(0..census.seen())?));
        Some((tree.print(), message))
    })
}

fn text() -> Expr {
    Expr::String(b"text".to_vec())
}

/// Replaces a variable that is a right operand, and so a scalar.
fn operands(tree: &mut Tree, sites: &mut Sites, replace: fn(tree::Name) -> Expr) {
    tree.each_expr(&mut |expr| {
        if let Expr::Binary(_, operands) = expr
            && let Expr::Variable(name) = &operands[1]
            && sites.is_chosen()
        {
            operands[1] = replace(name.clone());
        }
    });
}

fn calls(tree: &mut Tree, sites: &mut Sites, least_args: usize, change: fn(&mut Vec<Expr>)) {
    tree.each_expr(&mut |expr| {
        if let Expr::Call(name, args) = expr
            && &**name != "printf"
            && args.len() >= least_args
            && sites.is_chosen()
        {
            change(args);
        }
    });
}

fn returns(tree: &mut Tree, sites: &mut Sites, value: Option<Expr>) {
    tree.each_stmt(&mut |stmt| {
        if matches!(stmt, Stmt::Return(Some(_))) && sites.is_chosen() {
            *stmt = Stmt::Return(value.clone());
        }
    });
}
