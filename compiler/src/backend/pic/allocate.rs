//! Gives each virtual byte a register, by colouring (Chaitin, "Register Allocation and Spilling via
//! Graph Coloring", 1982).
//!
//! Routines are coloured after those that they call (Wall, "Global Register Allocation at Link
//! Time", 1986). A byte that lives across a call avoids just the registers that the callee writes,
//! so RAM is overlaid by call tree and by live range at once. Nothing is ever spilled, since the
//! registers are the RAM. The lowest ones need no bank, and the busiest bytes choose first.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::code::{
    File, Instruction, Live, Liveness, Location, Mnemonic, Operand, RoutineId, Routines, is_guarded,
};

/// More bytes are live at once than the device has: this many.
pub struct TooManyLive(pub usize);

/// Colours routines that share `virtual_count` virtual bytes: one routine, or a recursive group.
pub fn allocate(
    routines: &mut Routines,
    group: &[RoutineId],
    virtual_count: u32,
    most_live: usize,
) -> Result<(), TooManyLive> {
    let node = |leader| Node { leader, ..Node::default() };
    let mut graph = Graph { nodes: (0..virtual_count).map(node).collect(), affinities: Vec::new() };
    for &id in group {
        graph.add_routine(routines, id, most_live)?;
    }
    graph.coalesce();
    graph.colour();

    let mut clobbers = FixedBitSet::new();
    for &id in group {
        let routine = &mut routines[id];
        let mut own = FixedBitSet::new();
        let mut assign = |file: &mut File| {
            if let Some(register) = graph.register_of(*file).filter(|_| is_virtual(*file)) {
                own.grow_and_insert(register as usize);
                *file = File::Register(register);
            }
        };
        for instruction in &mut routine.code {
            if let Operand::File(file) = &mut instruction.operands[0] {
                assign(file);
            }
        }
        for location in routine.signature.locations_mut() {
            if let Location::File(file) = location {
                assign(file);
            }
        }
        routine.register_count = own.count_ones(..);
        clobbers.union_with(&own);
        routines[id].callees().for_each(|callee| clobbers.union_with(&routines[callee].clobbers));
    }
    group.iter().for_each(|&id| routines[id].clobbers.clone_from(&clobbers));
    Ok(())
}

fn is_virtual(file: File) -> bool {
    matches!(file, File::Virtual(_))
}

/// A virtual byte or, once it leads others, all of them.
#[derive(Default)]
struct Node {
    leader: u32,
    neighbours: Vec<u32>,
    forbidden: FixedBitSet,
    /// Bytes whose register it would save a copy to share, the best first.
    partners: Vec<File>,
    weight: u64,
    register: Option<u32>,
}

struct Graph {
    nodes: Vec<Node>,
    affinities: Vec<(u64, File, File)>,
}

impl Graph {
    fn add_routine(
        &mut self,
        routines: &Routines,
        id: RoutineId,
        most_live: usize,
    ) -> Result<(), TooManyLive> {
        let code = &routines[id].code;
        let liveness = Liveness::new(routines, id, code);
        let weights = weights(code);
        let mut live = Live::default();
        for (position, instruction) in code.iter().enumerate().rev() {
            if let Some(File::Virtual(number)) = instruction.file() {
                self.nodes[number as usize].weight += weights[position];
            }
            if let Some(written) = instruction.written_file().filter(|file| file.is_scalar()) {
                let source = source_of_store(code, position);
                let partner = source.and_then(Instruction::file);
                self.affinities.extend(partner.map(|other| (weights[position], written, other)));
                // A copy and its original may share a register until one of them changes.
                let original =
                    partner.filter(|_| source.is_some_and(|it| it.mnemonic == Mnemonic::Movf));
                let others = live.scalars().filter(|&other| Some(other) != original);
                let count = others.map(|other| self.separate(written, other)).count();
                if count > most_live {
                    return Err(TooManyLive(count));
                }
            } else if let Some(callee) = instruction.callee().map(|callee| &routines[callee]) {
                for file in live.scalars() {
                    if let File::Virtual(number) = file {
                        self.nodes[number as usize].forbidden.union_with(&callee.clobbers);
                    }
                }
            }
            liveness.step(&mut live, instruction, is_guarded(code, position));
        }
        let mut inputs = Vec::new();
        for input in routines[id].signature.inputs() {
            if let Location::File(file) = input {
                inputs.iter().for_each(|&other| self.separate(file, other));
                inputs.push(file);
            }
        }
        Ok(())
    }

    /// Notes that two bytes cannot share a register.
    fn separate(&mut self, first: File, second: File) {
        for pair in [(first, second), (second, first)] {
            match pair {
                (File::Virtual(own), File::Virtual(other)) if own != other => {
                    self.nodes[own as usize].neighbours.push(other);
                }
                (File::Virtual(own), File::Register(register)) => {
                    self.nodes[own as usize].forbidden.grow_and_insert(register as usize);
                }
                _ => {}
            }
        }
    }

    /// The smaller side of a merge always follows the larger, so the way is short.
    fn leader(&self, mut number: u32) -> usize {
        while self.nodes[number as usize].leader != number {
            number = self.nodes[number as usize].leader;
        }
        number as usize
    }

    fn register_of(&self, file: File) -> Option<u32> {
        match file {
            File::Virtual(number) => self.nodes[self.leader(number)].register,
            File::Register(register) => Some(register),
            _ => None,
        }
    }

    /// Merges the two ends of each copy where they do not interfere, the busiest copies first.
    fn coalesce(&mut self) {
        let mut affinities = std::mem::take(&mut self.affinities);
        affinities.sort_by_key(|&(weight, ..)| Reverse(weight));
        for &(_, first, second) in &affinities {
            let (File::Virtual(first), File::Virtual(second)) = (first, second) else { continue };
            let mut pair = [first, second].map(|number| self.leader(number));
            pair.sort_by_key(|&leader| self.nodes[leader].neighbours.len());
            let [small, large] = pair;
            let is_large = |&other: &u32| self.leader(other) == large;
            if small != large && !self.nodes[small].neighbours.iter().any(is_large) {
                let follower = Node { leader: large as u32, ..Node::default() };
                let merged = std::mem::replace(&mut self.nodes[small], follower);
                let node = &mut self.nodes[large];
                node.neighbours.extend(merged.neighbours);
                // Even a byte with no neighbours must add to the size that picks the leader.
                node.neighbours.push(small as u32);
                node.forbidden.union_with(&merged.forbidden);
                node.weight += merged.weight;
            }
        }
        for (_, first, second) in affinities {
            if let (File::Virtual(number), File::Register(_))
            | (File::Register(_), File::Virtual(number)) = (first, second)
            {
                let leader = self.leader(number);
                self.nodes[leader].partners.push(if is_virtual(first) { second } else { first });
            }
        }
    }

    fn colour(&mut self) {
        let mut order: Vec<usize> =
            (0..self.nodes.len()).filter(|&number| self.leader(number as u32) == number).collect();
        order.sort_by_key(|&n| (self.nodes[n].partners.is_empty(), Reverse(self.nodes[n].weight)));
        for number in order {
            let mut taken = std::mem::take(&mut self.nodes[number].forbidden);
            let node = &self.nodes[number];
            for &other in &node.neighbours {
                if let Some(register) = self.register_of(File::Virtual(other)) {
                    taken.grow_and_insert(register as usize);
                }
            }
            let wanted = node.partners.iter().filter_map(|&partner| self.register_of(partner));
            let register = wanted.chain(0..).find(|&register| !taken.contains(register as usize));
            self.nodes[number].register = register;
        }
    }
}

/// If the instruction at `position` stores W, the one before it that worked W out from a register.
fn source_of_store(code: &[Instruction], position: usize) -> Option<&Instruction> {
    let before = position.checked_sub(1)?;
    let source = &code[before];
    let is_pair = code[position].mnemonic == Mnemonic::Movwf && source.operands[1] == Operand::ToW;
    (is_pair && !source.mnemonic.is_skip() && !is_guarded(code, before)).then_some(source)
}

/// A guess at how often each instruction runs: eight times more for each loop around it.
fn weights(code: &[Instruction]) -> Vec<u64> {
    const DEEPEST: i32 = 8;
    let mut loops: FxHashMap<_, (usize, usize)> = FxHashMap::default();
    for (position, instruction) in code.iter().enumerate() {
        if let Some(label) = instruction.label() {
            loops.insert(label, (position, position));
        } else if let Some(span) = instruction.target().and_then(|label| loops.get_mut(&label)) {
            span.1 = position + 1;
        }
    }
    let mut steps = vec![0; code.len() + 1];
    for &(start, end) in loops.values() {
        steps[start] += 1;
        steps[end] -= 1;
    }
    let mut depth = 0;
    let weigh = |step: i32| {
        depth += step;
        1 << (3 * depth.min(DEEPEST))
    };
    steps.into_iter().map(weigh).collect()
}
