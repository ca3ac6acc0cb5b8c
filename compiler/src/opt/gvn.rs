//! Value numbering with load forwarding.
//!
//! A walk down the dominator tree keeps a table of what has been computed, and an instruction that
//! repeats a dominating one gives way to it. A load is a function of its address and of the version
//! of memory that it sees, and a load that sees a store to its own address takes the stored value.
//! Below a branch, the comparisons that its condition settles are entered as constants.

use rustc_hash::FxHashMap;

use super::{Context, Remarks};
use crate::ir::analysis::{Cfg, Dominators, Location, Regions, Version, Versions};
use crate::ir::{Block, Function, Op, Predicate, Replacements, Terminator, Type, Value};

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Computed(Op, Type),
    Loaded(Location, Version),
    Merged(Op, Block),
}

/// Each known result, and the block below which it is known.
type Table = FxHashMap<Key, (Value, Block)>;

pub fn run(function: &mut Function, context: &Context, remarks: &mut Remarks) -> bool {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let versions = Versions::new(function, &dominators, &Regions::new(function, &context.effects));
    let mut table = Table::default();
    let mut replacements = Replacements::default();
    for &block in dominators.preorder() {
        if let [from] = *cfg.predecessors(block) {
            for (key, truth) in settled_by_edge(function, from, block, &mut replacements) {
                table.insert(key, (function.int(Type::I1, truth.into()), block));
            }
        }
        for position in 0..function[block].instructions.len() {
            let value = function[block].instructions[position];
            replacements.update(&mut function[value].op);
            let Some(key) = key(function, context, &versions, value, block) else { continue };
            let same = held(function, context, &key).unwrap_or_else(|| {
                let entry = table.entry(key).or_insert((value, block));
                // The walk never comes back below a block that it has left.
                if !dominators.dominates(entry.1, block) {
                    *entry = (value, block);
                }
                entry.0
            });
            if same != value {
                remarks.note(function[value].origin, "reused a value that is already known");
                replacements.insert(value, same);
            }
        }
    }
    replacements.apply(function)
}

fn key(
    function: &Function,
    context: &Context,
    versions: &Versions,
    value: Value,
    block: Block,
) -> Option<Key> {
    let ty = function[value].ty;
    Some(match function[value].op {
        Op::Binary { op, lhs, rhs } if op.is_commutative() && lhs > rhs => {
            Key::Computed(Op::Binary { op, lhs: rhs, rhs: lhs }, ty)
        }
        Op::Compare { predicate, lhs, rhs } => comparison(predicate, lhs, rhs),
        Op::Load { .. } => {
            Key::Loaded(Location::of(function, value)?, versions.seen_by(function, value))
        }
        ref op @ Op::Phi(_) => Key::Merged(op.clone(), block),
        ref op @ Op::Call { callee, .. } if context.effects.is_pure(callee) => {
            Key::Computed(op.clone(), ty)
        }
        ref op if op.is_pure() => Key::Computed(op.clone(), ty),
        _ => return None,
    })
}

fn comparison(predicate: Predicate, lhs: Value, rhs: Value) -> Key {
    if lhs > rhs {
        return comparison(predicate.swapped(), rhs, lhs);
    }
    Key::Computed(Op::Compare { predicate, lhs, rhs }, Type::I1)
}

/// What a load must give, if it reads a string constant or what was just stored.
fn held(function: &mut Function, context: &Context, key: &Key) -> Option<Value> {
    let &Key::Loaded(place, version) = key else { return None };
    if let Op::Global { global, offset } = function[place.base].op
        && (place.index, place.ty) == (None, Type::I8)
    {
        let position = usize::try_from(place.offset.checked_add(offset.into())?).ok()?;
        return Some(
            function.int(Type::I8, (*context.globals[global].bytes.get(position)?).into()),
        );
    }
    let Version::Write(store) = version else { return None };
    let Op::Store { value, .. } = function[store].op else { return None };
    (Location::of(function, store) == Some(place)).then_some(value)
}

/// The comparisons whose truth is known on the edge from `from` to `to`.
fn settled_by_edge(
    function: &Function,
    from: Block,
    to: Block,
    replacements: &mut Replacements,
) -> Vec<(Key, bool)> {
    use Predicate::*;
    let Terminator::Branch { condition, if_true, .. } = function[from].terminator else {
        return Vec::new();
    };
    let Op::Compare { predicate, lhs, rhs } = function[replacements.resolve(condition)].op else {
        return Vec::new();
    };
    let holding = if to == if_true { predicate } else { predicate.negated() };
    let weaker: &[Predicate] = match holding {
        Eq => &[Sle, Sge, Ule, Uge],
        Slt => &[Sle, Ne],
        Sgt => &[Sge, Ne],
        Ult => &[Ule, Ne],
        Ugt => &[Uge, Ne],
        Ne | Sle | Sge | Ule | Uge => &[],
    };
    (weaker.iter().chain([&holding]))
        .flat_map(|&known| [(known, true), (known.negated(), false)])
        .map(|(predicate, truth)| (comparison(predicate, lhs, rhs), truth))
        .collect()
}
