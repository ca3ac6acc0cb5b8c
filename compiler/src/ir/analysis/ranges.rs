//! Value ranges, by abstract interpretation over intervals (Cousot and Cousot, 1977).
//!
//! Each round walks the dominator tree once. Below a branch, the values that it compared are held to
//! *limits*. A loop's phis begin with what enters the loop; one that its back edge keeps on pushing
//! is *widened* to the limit on that edge. Once nothing grows, further rounds *narrow* the phis to
//! what their back edges really bring. The number of rounds is bounded, so the time is linear.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Cfg, Dominators, Groups, Range, ScopedMap};
use crate::ir::{BinaryOp, Block, CastOp, Function, Op, Terminator, Value};

const MAX_GROWING_ROUNDS: usize = 12;
const NARROWING_ROUNDS: usize = 2;
/// How often a phi may grow before it is given up as anything at all.
const MAX_GROWTH: u8 = 4;
/// How deep in a condition's `and`s and `or`s limits are looked for.
const CONDITION_DEPTH: u8 = 3;

/// The values that each integer of a function can take.
#[derive(Clone, Debug)]
pub struct Ranges {
    results: SecondaryMap<Value, Range>,
    operands: SecondaryMap<Value, [Range; 2]>,
}

impl Ranges {
    /// Analyses a function that has a body.
    pub fn new(function: &Function) -> Ranges {
        Ranges::given(function, &[])
    }

    /// Analyses a function whose first parameters are known to lie in these ranges.
    pub fn given(function: &Function, params: &[Range]) -> Ranges {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let mut solver = Solver::new(function, &cfg, &dominators);
        for (param, &range) in function.params.iter().zip(params) {
            solver.ranges.results[param.value] = range;
        }
        solver.solve();
        let Solver { mut ranges, .. } = solver;
        for (value, data) in function.values.iter() {
            if ranges.results[value].is_empty() {
                ranges.results[value] = Range::full(data.ty);
            }
        }
        ranges
    }

    /// The range of a value where it is defined. Code that never runs gets its type's whole range.
    pub fn of(&self, value: Value) -> Range {
        self.results[value]
    }

    /// The ranges of the operands of arithmetic or a comparison where it stands, which branches may
    /// have made tighter than [`Ranges::of`]. A cast's operand or an address's index comes twice.
    pub fn operands(&self, instruction: Value) -> [Range; 2] {
        self.operands[instruction].map(|range| if range.is_empty() { Range::ALL } else { range })
    }
}

/// What is known of a phi's entries.
#[derive(Clone, Copy)]
struct Inflow {
    /// What forward edges have brought in this round.
    entering: Range,
    /// What back edges have brought in this round.
    returning: Range,
    /// What back edges are taken to bring.
    assumed: Range,
    growth: u8,
}

type Limits = SmallVec<(Value, Range), 6>;

struct Solver<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// The phi entries on the edges out of each block: the target, the phi and the value.
    entries: Groups<Block, (Block, Value, Value)>,
    loop_phis: Vec<Value>,
    inflows: SecondaryMap<Value, Inflow>,
    limits: ScopedMap<Value, Range>,
    ranges: Ranges,
    grew: bool,
}

impl<'a> Solver<'a> {
    fn new(function: &'a Function, cfg: &'a Cfg, dominators: &'a Dominators) -> Self {
        let (mut entries, mut loop_phis) = (Vec::new(), Vec::new());
        for &to in cfg.reverse_postorder() {
            for &phi in function.phis(to) {
                let Op::Phi(incoming) = &function[phi].op else { continue };
                entries.extend(incoming.iter().map(|&(from, value)| (from, (to, phi, value))));
                let is_retreating = |&(from, _): &(Block, Value)| cfg.rank(from) >= cfg.rank(to);
                loop_phis.extend(incoming.iter().any(is_retreating).then_some(phi));
            }
        }
        let mut results = SecondaryMap::with_default(Range::ALL);
        for (value, data) in function.values.iter() {
            results[value] = function.as_int(value).map_or(Range::full(data.ty), Range::exactly);
        }
        let none = Range::EMPTY;
        let inflow = Inflow { entering: none, returning: none, assumed: none, growth: 0 };
        Solver {
            function,
            cfg,
            dominators,
            entries: Groups::new(function.blocks.len(), &entries),
            loop_phis,
            inflows: SecondaryMap::with_default(inflow),
            limits: ScopedMap::new(Range::ALL),
            ranges: Ranges { results, operands: SecondaryMap::with_default([Range::ALL; 2]) },
            grew: false,
        }
    }

    fn solve(&mut self) {
        if (0..MAX_GROWING_ROUNDS).all(|_| self.round()) {
            self.loop_phis.iter().for_each(|&phi| self.inflows[phi].assumed = Range::ALL);
            self.round();
        }
        for _ in 0..NARROWING_ROUNDS {
            let mut can_shrink = false;
            for &phi in &self.loop_phis {
                let inflow = &mut self.inflows[phi];
                can_shrink |= inflow.assumed.intersection(inflow.returning) != inflow.assumed;
                inflow.assumed = inflow.returning;
            }
            if !can_shrink {
                break;
            }
            self.round();
        }
    }

    /// Works out every range once, and tells whether a back edge brought more than was assumed.
    fn round(&mut self) -> bool {
        self.grew = false;
        self.limits = ScopedMap::new(Range::ALL);
        self.loop_phis.iter().for_each(|&phi| self.inflows[phi].returning = Range::EMPTY);
        for &block in self.dominators.preorder() {
            self.limits.enter(self.dominators, block);
            if let [from] = *self.cfg.predecessors(block) {
                for (value, limit) in self.edge_limits(from, block) {
                    self.limits.set(value, self.limits.get(value).intersection(limit));
                }
            }
            for &value in &self.function[block].instructions {
                self.ranges.results[value] = self.evaluate(value);
            }
            self.leave(block);
        }
        self.grew
    }

    /// The range of a value in the current block.
    fn here(&self, value: Value) -> Range {
        self.ranges.results[value].intersection(self.limits.get(value))
    }

    fn evaluate(&mut self, value: Value) -> Range {
        let function = self.function;
        let ty = function[value].ty;
        let mut read = |lhs, rhs| {
            self.ranges.operands[value] = [self.here(lhs), self.here(rhs)];
            self.ranges.operands[value]
        };
        match function[value].op {
            Op::Binary { op, lhs, rhs } => {
                let [lhs, rhs] = read(lhs, rhs);
                Range::binary(op, ty, lhs, rhs)
            }
            Op::Compare { predicate, lhs, rhs } if function[lhs].ty.is_int() => {
                let [lhs, rhs] = read(lhs, rhs);
                Range::compare(predicate, lhs, rhs)
            }
            Op::Cast { op, operand } => {
                read(operand, operand)[0].cast(op, function[operand].ty, ty)
            }
            Op::ElementPtr { index, .. } => {
                read(index, index);
                Range::ALL
            }
            Op::Select { condition, if_true, if_false } => [(true, if_true), (false, if_false)]
                .map(|(truth, arm)| self.under(&self.implied(condition, truth), arm).0)
                .into_iter()
                .fold(Range::EMPTY, Range::union),
            Op::Phi(_) => {
                let inflow = &mut self.inflows[value];
                let entering = std::mem::replace(&mut inflow.entering, Range::EMPTY);
                entering.union(inflow.assumed).intersection(Range::full(ty))
            }
            _ => Range::full(ty),
        }
    }

    /// Sends the values of `from` along its edges to the phis that take them.
    fn leave(&mut self, from: Block) {
        let mut edge: Option<(Block, Limits)> = None;
        for position in 0..self.entries[from].len() {
            let (to, phi, value) = self.entries[from][position];
            edge.take_if(|(target, _)| *target != to);
            let (_, limits) = edge.get_or_insert_with(|| (to, self.edge_limits(from, to)));
            let (range, limit) = self.under(limits, value);
            let inflow = &mut self.inflows[phi];
            if self.cfg.rank(from) < self.cfg.rank(to) {
                inflow.entering = inflow.entering.union(range);
                continue;
            }
            inflow.returning = inflow.returning.union(range);
            let known = self.ranges.results[phi];
            if known.union(range) != known {
                inflow.growth = inflow.growth.saturating_add(1);
                inflow.assumed = inflow.assumed.union(widen(known, range, limit, inflow.growth));
                self.grew = true;
            }
        }
    }

    /// A value's range and its limit, given further `limits`. If they cannot hold, it has no range.
    fn under(&self, limits: &Limits, value: Value) -> (Range, Range) {
        let mut limit = self.limits.get(value);
        for &(limited, further) in limits {
            if self.here(limited).intersection(further).is_empty() {
                return (Range::EMPTY, limit);
            } else if limited == value {
                limit = limit.intersection(further);
            }
        }
        (self.ranges.results[value].intersection(limit), limit)
    }

    fn edge_limits(&self, from: Block, to: Block) -> Limits {
        match self.function[from].terminator {
            Terminator::Branch { condition, if_true, if_false } if if_true != if_false => {
                self.implied(condition, to == if_true)
            }
            _ => Limits::new(),
        }
    }

    /// The limits that follow from a condition's truth.
    fn implied(&self, condition: Value, truth: bool) -> Limits {
        let mut limits = Limits::new();
        self.gather(condition, truth, CONDITION_DEPTH, &mut limits);
        // Each use of `undef` may see a different value.
        limits.retain(|(value, _)| self.function[*value].op != Op::Undef);
        limits
    }

    fn gather(&self, condition: Value, truth: bool, depth: u8, limits: &mut Limits) {
        limits.push((condition, Range::exactly(-i64::from(truth))));
        match self.function[condition].op {
            Op::Compare { predicate, lhs, rhs } if self.function[lhs].ty.is_int() => {
                let predicate = if truth { predicate } else { predicate.negated() };
                for (value, relation, other) in
                    [(lhs, predicate, rhs), (rhs, predicate.swapped(), lhs)]
                {
                    let limit = self.here(value).limit(relation, self.here(other));
                    limits.push((value, limit));
                    if let Op::Cast { op: CastOp::SExt, operand } = self.function[value].op {
                        limits.push((operand, limit));
                    }
                }
            }
            Op::Binary { op, lhs, rhs }
                if depth > 0 && op == if truth { BinaryOp::And } else { BinaryOp::Or } =>
            {
                self.gather(lhs, truth, depth - 1, limits);
                self.gather(rhs, truth, depth - 1, limits);
            }
            _ => {}
        }
    }
}

/// What to assume of a back edge that brought `range` to a phi that was thought to be in `known`.
fn widen(known: Range, range: Range, limit: Range, growth: u8) -> Range {
    match growth {
        1 => range,
        2..=MAX_GROWTH => Range {
            min: if range.min < known.min { limit.min } else { range.min },
            max: if range.max > known.max { limit.max } else { range.max },
        },
        _ => Range::ALL,
    }
}
