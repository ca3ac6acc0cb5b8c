//! SSA construction, after Braun, Buchwald, Hack, Leißa, Mallon and Zwinkau, "Simple and Efficient
//! Construction of Static Single Assignment Form" (2013).
//!
//! A write notes the variable's value in the current block. A read looks there, and then back
//! through the predecessors, placing a phi wherever paths join. A loop's header is *unsealed* until
//! its back edge exists, and its phis wait until then for their operands. Phis that turn out
//! trivial are removed once the function is whole, so no variable is left naming a removed one.
//!
//! Two things differ from the paper, both for very long functions. The search keeps a worklist
//! where the paper recurses. And it leaps over code that does not write the variable: blocks are
//! filled in source order, so if the last write is older than some dominator of the reader, and no
//! loop has begun since, the value is the same at that dominator.

use cranelift_entity::{SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Block, Function, Name, Op, Type, Value};

/// A scalar variable of the function being built.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(u32);
entity_impl!(Variable);

/// The position of a block in the order of filling.
type Time = u32;

struct VariableData {
    ty: Type,
    name: Name,
    /// The last value written in each block that writes the variable, oldest first.
    writes: SmallVec<(Time, Value), 2>,
}

/// A block that is being filled, or has been.
struct Visit {
    block: Block,
    dominator: Time,
    /// A further dominator, spaced so that any can be reached in logarithmically many steps
    /// (Myers, "An Applicative Random-Access Stack", 1983).
    leap: Time,
    depth: u32,
    /// The header of the innermost loop around the block, or the entry.
    header: Time,
    phis: Vec<(Variable, Value)>,
}

#[derive(Default)]
pub struct SsaBuilder {
    variables: cranelift_entity::PrimaryMap<Variable, VariableData>,
    visits: Vec<Visit>,
    /// The sources of the edges into each block, in the order that they were made.
    predecessors: SecondaryMap<Block, SmallVec<Time, 2>>,
    /// The unsealed blocks: the headers of the loops being built, outermost first.
    open_headers: Vec<Time>,
    /// What earlier searches found a variable to hold as a block begins.
    on_entry: FxHashMap<(Time, Variable), Value>,
    /// Phis of sealed blocks that still lack operands.
    unfinished: Vec<(Time, Variable, Value)>,
    phi_operand_count: usize,
    /// Whether the phis exceeded the function's budget. Its IR is then incomplete, and unusable.
    pub is_over_budget: bool,
}

/// A block that has been filled, for naming as the dominator of a later one.
#[derive(Clone, Copy, Default)]
pub struct Mark(Time);

impl SsaBuilder {
    pub fn declare(&mut self, ty: Type, name: Name) -> Variable {
        self.variables.push(VariableData { ty, name, writes: SmallVec::new() })
    }

    /// The block being filled.
    pub fn current(&self) -> Mark {
        Mark(self.visits.len() as Time - 1)
    }

    /// Notes an edge from the current block.
    pub fn add_edge(&mut self, to: Block) {
        let from = self.current().0;
        self.predecessors[to].push(from);
    }

    pub fn has_predecessors(&self, block: Block) -> bool {
        !self.predecessors[block].is_empty()
    }

    /// Begins to fill a block that has all its edges. Every path to it must pass `dominator`.
    pub fn enter(&mut self, block: Block, Mark(dominator): Mark) {
        let (leap, depth) = self.visits.get(dominator as usize).map_or((0, 0), |above| {
            let far = self.visit(above.leap);
            let is_even = above.depth - far.depth == far.depth - self.visit(far.leap).depth;
            (if is_even { far.leap } else { dominator }, above.depth + 1)
        });
        let header = self.open_headers.last().copied().unwrap_or(0);
        self.visits.push(Visit { block, dominator, leap, depth, header, phis: Vec::new() });
    }

    /// Begins to fill a loop's header, which follows the current block and is unsealed.
    pub fn enter_header(&mut self, block: Block) {
        self.open_headers.push(self.visits.len() as Time);
        self.enter(block, self.current());
    }

    /// Declares that the innermost unsealed header now has all its edges.
    pub fn seal_header(&mut self, function: &mut Function) {
        if let Some(header) = self.open_headers.pop() {
            let phis = &self.visits[header as usize].phis;
            self.unfinished.extend(phis.iter().map(|&(variable, phi)| (header, variable, phi)));
            self.add_phi_operands(function);
        }
    }

    pub fn write(&mut self, variable: Variable, value: Value) {
        let now = self.current().0;
        let writes = &mut self.variables[variable].writes;
        match writes.last_mut() {
            Some((time, last)) if *time == now => *last = value,
            _ => writes.push((now, value)),
        }
    }

    pub fn read(&mut self, function: &mut Function, variable: Variable) -> Value {
        if self.is_over_budget {
            return function.undef(self.variables[variable].ty);
        }
        let value = self.value_at_end(function, variable, self.current().0);
        self.add_phi_operands(function);
        value
    }

    /// Puts the phis in their blocks, and removes the trivial ones.
    pub fn finish(self, function: &mut Function) {
        for visit in self.visits.iter().filter(|visit| !visit.phis.is_empty()) {
            let phis = visit.phis.iter().rev().map(|&(_, phi)| phi);
            function[visit.block].instructions.splice(0..0, phis);
        }
        function.remove_trivial_phis();
    }

    fn visit(&self, time: Time) -> &Visit {
        &self.visits[time as usize]
    }

    fn value_at_end(
        &mut self,
        function: &mut Function,
        variable: Variable,
        mut time: Time,
    ) -> Value {
        let mut passed = SmallVec::<Time, 4>::new();
        let value = loop {
            let writes = &self.variables[variable].writes;
            let last_write = writes[..writes.partition_point(|&(when, _)| when <= time)].last();
            let since = last_write.map_or(0, |&(when, _)| when).max(self.visit(time).header);
            time = self.oldest_dominator(time, since);
            if let Some(&(_, value)) = last_write.filter(|&&(when, _)| when == time) {
                break value;
            }
            if let Some(&value) = self.on_entry.get(&(time, variable)) {
                break value;
            }
            passed.push(time);
            let is_sealed = self.open_headers.binary_search(&time).is_err();
            match self.predecessors[self.visit(time).block][..] {
                [] => break function.undef(self.variables[variable].ty),
                [only] if is_sealed => time = only,
                _ => break self.add_phi(function, variable, time, is_sealed),
            }
        };
        self.on_entry.extend(passed.into_iter().map(|time| ((time, variable), value)));
        value
    }

    /// The oldest dominator of the block filled at `time` that is no older than `since`.
    fn oldest_dominator(&self, mut time: Time, since: Time) -> Time {
        while time > since {
            let visit = self.visit(time);
            match [visit.leap, visit.dominator].into_iter().find(|&above| above >= since) {
                Some(above) => time = above,
                None => break,
            }
        }
        time
    }

    fn add_phi(
        &mut self,
        function: &mut Function,
        variable: Variable,
        time: Time,
        is_sealed: bool,
    ) -> Value {
        let VariableData { ty, name, .. } = self.variables[variable];
        let visit = &mut self.visits[time as usize];
        let phi = function.add_value(Op::Phi(Vec::new()), ty, name, function[visit.block].origin);
        visit.phis.push((variable, phi));
        if is_sealed {
            self.unfinished.push((time, variable, phi));
        }
        phi
    }

    fn add_phi_operands(&mut self, function: &mut Function) {
        while let Some((time, variable, phi)) = self.unfinished.pop() {
            self.phi_operand_count += self.predecessors[self.visit(time).block].len();
            self.is_over_budget |= self.phi_operand_count > function.compute_phi_budget();
            if self.is_over_budget {
                return self.unfinished.clear();
            }
            // The newest edge comes first, as in LLVM's lists of predecessors.
            let sources = self.predecessors[self.visit(time).block].clone().into_iter().rev();
            let incoming = sources
                .map(|from| (self.visit(from).block, self.value_at_end(function, variable, from)))
                .collect();
            function[phi].op = Op::Phi(incoming);
        }
    }
}
