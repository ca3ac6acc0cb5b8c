//! Equivalent variants of a program: only code that never ran is changed (Le, Afshari and Su,
//! "Compiler Validation via Equivalence Modulo Inputs").

use super::Generated;
use crate::tree::{self, Expr, Stmt};

/// What a constant in dead code may become. As a divisor or an index, each would be undefined.
const HAZARDS: [i32; 4] = [0, -1, 1, 30_000];

/// A different program that does just the same, if this one has code that never ran.
pub fn variant(original: &Generated, seed: u64) -> Option<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut tree, origins) = tree::read(&original.source, &original.examined.program);
    let mut origins = origins.stmts.into_iter();
    let before = tree.print();
    tree.each_stmt(&mut |stmt| {
        let origin = origins.next().expect("each statement has an origin");
        if original.examined.run.ran.contains(origin) {
            return;
        }
        if matches!(stmt, Stmt::Assign(..) | Stmt::Expr(_)) && random.u8(..3) == 0 {
            *stmt = Stmt::Expr(Expr::printf("never\n", []));
        }
        for expr in stmt.exprs() {
            expr.each(&mut |expr| {
                if let Expr::Number(value) = expr
                    && random.bool()
                {
                    *value = HAZARDS[random.usize(..HAZARDS.len())];
                }
            });
        }
    });
    Some(tree.print()).filter(|after| *after != before)
}
