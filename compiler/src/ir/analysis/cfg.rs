//! The control-flow graph: predecessors, and one depth-first search from the entry.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Groups;
use crate::ir::{Block, Function};

/// The edges of a function, and the order in which a search meets its blocks.
#[derive(Clone, Debug)]
pub struct Cfg {
    predecessors: Groups<Block, Block>,
    /// The reachable blocks as the search first met them, each with the block it came from.
    pub(super) preorder: Vec<(Block, Block)>,
    reverse_postorder: Vec<Block>,
    ranks: SecondaryMap<Block, u32>,
}

const UNREACHED: u32 = u32::MAX;

impl Cfg {
    /// Analyses a function that has a body.
    pub fn new(function: &Function) -> Cfg {
        let (preorder, mut order) = search(function);
        order.reverse();
        let mut ranks = SecondaryMap::with_default(UNREACHED);
        ranks.resize(function.blocks.len());
        for (rank, &block) in order.iter().enumerate() {
            ranks[block] = rank as u32;
        }
        let predecessors = Cfg::predecessor_lists(function);
        Cfg { predecessors, preorder, reverse_postorder: order, ranks }
    }

    /// Just the predecessors, for callers that need no search.
    pub fn predecessor_lists(function: &Function) -> Groups<Block, Block> {
        let mut edges = Vec::with_capacity(function.layout.len() * 2);
        for &block in &function.layout {
            edges.extend(function[block].terminator.successors().iter().map(|&to| (to, block)));
        }
        Groups::new(function.blocks.len(), &edges)
    }

    /// The source of each edge into `block`, reachable or not, in layout order.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// The reachable blocks, each before its successors except along a back edge. The true side
    /// of a branch comes before the false side, so structured code keeps its source order.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// A reachable block's position in [`Cfg::reverse_postorder`].
    pub fn rank(&self, block: Block) -> u32 {
        self.ranks[block]
    }

    /// Whether a path leads from the entry to `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.ranks[block] != UNREACHED
    }
}

/// The blocks in preorder, with their parents, and in postorder.
fn search(function: &Function) -> (Vec<(Block, Block)>, Vec<Block>) {
    let entry = function.entry();
    let mut seen = EntitySet::with_capacity(function.blocks.len());
    seen.insert(entry);
    let mut preorder = Vec::with_capacity(function.layout.len());
    preorder.push((entry, entry));
    let mut postorder = Vec::with_capacity(function.layout.len());
    let mut path = vec![(entry, function[entry].terminator.successors())];
    while let Some((block, unvisited)) = path.last_mut() {
        match unvisited.pop() {
            Some(next) if seen.insert(next) => {
                preorder.push((next, *block));
                path.push((next, function[next].terminator.successors()));
            }
            Some(_) => {}
            None => {
                postorder.push(*block);
                path.pop();
            }
        }
    }
    (preorder, postorder)
}
