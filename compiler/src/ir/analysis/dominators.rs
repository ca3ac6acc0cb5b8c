//! The dominator tree, by the Semi-NCA algorithm (Georgiadis, "Linear-Time Algorithms for
//! Dominators and Related Problems", 2005).
//!
//! It finds semidominators as Lengauer and Tarjan do. A block's immediate dominator is then the
//! nearest ancestor in the tree so far that is no deeper than its semidominator.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::Cfg;
use crate::ir::Block;

/// Which reachable blocks lie on every path from the entry to which others.
#[derive(Clone, Debug)]
pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    preorder: Vec<Block>,
}

/// A block's subtree is `preorder[start..start + size]`.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    parent: PackedOption<Block>,
    start: u32,
    size: u32,
}

impl Dominators {
    /// Analyses a graph.
    pub fn new(cfg: &Cfg) -> Dominators {
        let order = cfg.reverse_postorder();
        let mut nodes = SecondaryMap::<Block, Node>::with_capacity(order.len());
        for (number, &parent) in immediate_dominators(cfg).iter().enumerate().skip(1) {
            nodes[cfg.preorder[number].0].parent = cfg.preorder[parent].0.into();
        }
        for &block in order.iter().rev() {
            nodes[block].size += 1;
            if let Some(parent) = nodes[block].parent.expand() {
                nodes[parent].size += nodes[block].size;
            }
        }
        let mut preorder = order.to_vec();
        let mut next_child = SecondaryMap::<Block, u32>::with_capacity(order.len());
        for &block in order {
            if let Some(parent) = nodes[block].parent.expand() {
                nodes[block].start = next_child[parent];
                next_child[parent] += nodes[block].size;
            }
            next_child[block] = nodes[block].start + 1;
            preorder[nodes[block].start as usize] = block;
        }
        Dominators { nodes, preorder }
    }

    /// The nearest other block that dominates `block`.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent.expand()
    }

    /// Whether both blocks are reachable and every path to `block` passes `dominator`.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (outer, inner) = (self.nodes[dominator], self.nodes[block]);
        inner.size != 0 && inner.start.wrapping_sub(outer.start) < outer.size
    }

    /// The nearest block that dominates both, if both are reachable. The search climbs from both
    /// at once, so it takes as many steps as the shorter path.
    pub fn find_common_dominator(&self, mut first: Block, mut second: Block) -> Option<Block> {
        while !self.dominates(first, second) {
            (first, second) = (second, self.parent(first)?);
        }
        Some(first)
    }

    /// The positions in [`Dominators::preorder`] of the blocks that `block` dominates.
    pub fn subtree(&self, block: Block) -> std::ops::Range<usize> {
        let Node { start, size, .. } = self.nodes[block];
        start as usize..(start + size) as usize
    }

    /// The reachable blocks, each directly followed by all that it dominates. Siblings stand in
    /// reverse postorder.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }
}

/// The immediate dominator of each block, with blocks known by their number in the search.
fn immediate_dominators(cfg: &Cfg) -> Vec<usize> {
    let count = cfg.preorder.len();
    let mut numbers = SecondaryMap::<Block, usize>::with_capacity(count);
    for (number, &(block, _)) in cfg.preorder.iter().enumerate() {
        numbers[block] = number;
    }
    let mut dominators: Vec<usize> = cfg.preorder.iter().map(|&(_, from)| numbers[from]).collect();
    let mut forest =
        Forest { ancestors: dominators.clone(), least: (0..count).collect(), path: Vec::new() };
    let mut semidominators = vec![0; count];
    for number in (1..count).rev() {
        let predecessors = cfg.predecessors(cfg.preorder[number].0).iter();
        let semidominator = (predecessors.filter(|&&from| cfg.is_reachable(from)))
            .map(|&from| forest.least_above(numbers[from], number))
            .fold(number, usize::min);
        semidominators[number] = semidominator;
        forest.least[number] = semidominator;
    }
    // Walking up one dominator at a time is quadratic for a long chain of `||`. Each block also has
    // a skew-binary jump pointer (Myers, 1983), which reaches any ancestor in logarithmic time.
    let (mut jumps, mut depths) = (vec![0; count], vec![0_u32; count]);
    for number in 1..count {
        let (mut parent, bound) = (dominators[number], semidominators[number]);
        while parent > bound {
            parent = if jumps[parent] > bound { jumps[parent] } else { dominators[parent] };
        }
        let (near, far) = (jumps[parent], jumps[jumps[parent]]);
        let has_equal_spans = depths[parent] - depths[near] == depths[near] - depths[far];
        jumps[number] = if has_equal_spans { far } else { parent };
        (dominators[number], depths[number]) = (parent, depths[parent] + 1);
    }
    dominators
}

/// The search tree, with paths compressed as they are asked about.
struct Forest {
    ancestors: Vec<usize>,
    /// The least semidominator from a block up to, but not including, its ancestor.
    least: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// The least semidominator among `block` and those of its ancestors numbered above `current`.
    fn least_above(&mut self, block: usize, current: usize) -> usize {
        let mut top = block;
        while self.ancestors[top] > current {
            self.path.push(top);
            top = self.ancestors[top];
        }
        while let Some(below) = self.path.pop() {
            self.least[below] = self.least[below].min(self.least[top]);
            self.ancestors[below] = self.ancestors[top];
            top = below;
        }
        self.least[block]
    }
}
