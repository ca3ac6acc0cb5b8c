//! Puts variables that are assigned in several places into SSA form (Cytron, Ferrante, Rosen,
//! Wegman and Zadeck, 1991).
//!
//! A phi goes wherever a variable's assignments meet. A walk down the dominator tree then gives
//! each read the latest assignment. Phis that nothing came to need are dropped.
//!
//! A variable of an inner loop would get a phi in every loop around it, which is quadratic. So a
//! variable has a *home* where one can be found: a block, below which in the dominator tree lies
//! every place where it is live.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};

use crate::ir::analysis::{Cfg, Dominators, Groups, ScopedMap, merge_points, set_of};
use crate::ir::{Block, Function, Name, Op, Replacements, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Variable(u32);
entity_impl!(Variable);

type Accesses = Vec<(Variable, Block)>;

/// What an instruction has to do with a variable.
#[derive(Clone, Copy, Default)]
pub enum Role {
    #[default]
    None,
    /// A load that gives way to the variable's value.
    Read(Variable),
    /// A store that assigns the variable, and then goes.
    Write(Variable),
    /// One of several copies of an instruction. A use of any means whichever ran last.
    Copy(Variable),
}

#[derive(Default)]
pub struct Variables {
    declared: PrimaryMap<Variable, (Type, Name)>,
    pub roles: SecondaryMap<Value, Role>,
}

impl Variables {
    pub fn declare(&mut self, ty: Type, name: Name) -> Variable {
        self.declared.push((ty, name))
    }

    /// Rewrites the function so that no variable is left. Returns false, with the function
    /// unchanged, if that needs more than `max_operands` phi operands.
    pub fn promote(mut self, function: &mut Function, max_operands: usize) -> bool {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let (writes, loads) = self.shared_accesses(function);
        let homes = homes(&dominators, &writes, &loads);
        let Some(merges) =
            merge_points(function, &dominators, writes, |it| homes[it], max_operands)
        else {
            return false;
        };
        let mut added = EntitySet::new();
        for &block in cfg.reverse_postorder() {
            let phis: Vec<Value> = (merges[block].iter())
                .map(|&variable| self.add_phi(function, variable, block, cfg.predecessors(block)))
                .collect();
            added.extend(phis.iter().copied());
            function[block].instructions.splice(0..0, phis);
        }
        let unreachable = function.layout.iter().filter(|&&block| !cfg.is_reachable(block));
        let order: Vec<Block> = dominators.preorder().iter().chain(unreachable).copied().collect();
        self.rename(function, &dominators, &order);
        drop_unused(function, &added);
        function.remove_trivial_phis();
        true
    }

    /// The assignments to those variables that some block reads before it has assigned them, and
    /// the loads that do so.
    fn shared_accesses(&self, function: &Function) -> (Accesses, Accesses) {
        let (mut writes, mut loads) = (Vec::new(), Vec::new());
        let mut written_in = SecondaryMap::<Variable, Option<Block>>::new();
        let mut shared = EntitySet::new();
        for &block in &function.layout {
            let mut read = |role, written_in: &SecondaryMap<_, _>, place| {
                if let Role::Read(variable) | Role::Copy(variable) = role
                    && (written_in[variable] != Some(block) || place != Some(block))
                {
                    shared.insert(variable);
                    loads.extend(matches!(role, Role::Read(_)).then_some((variable, block)));
                }
            };
            for &value in &function[block].instructions {
                let op = &function[value].op;
                let place = (!matches!(op, Op::Phi(_))).then_some(block);
                op.for_each_operand(|operand| read(self.copy_role(operand), &written_in, place));
                match self.roles[value] {
                    Role::Write(variable) | Role::Copy(variable) => {
                        written_in[variable] = Some(block);
                        writes.push((variable, block));
                    }
                    role => read(role, &written_in, place),
                }
            }
            for &operand in function[block].terminator.operands() {
                read(self.copy_role(operand), &written_in, Some(block));
            }
        }
        writes.retain(|&(variable, _)| shared.contains(variable));
        (writes, loads)
    }

    /// An operand reads a variable only if it is a copy; a load has read it already.
    fn copy_role(&self, operand: Value) -> Role {
        match self.roles[operand] {
            role @ Role::Copy(_) => role,
            _ => Role::None,
        }
    }

    /// A phi that is a copy of the variable and takes itself, so that renaming fills it in.
    fn add_phi(
        &mut self,
        function: &mut Function,
        variable: Variable,
        block: Block,
        sources: &[Block],
    ) -> Value {
        let (ty, name) = self.declared[variable];
        let phi = function.add_value(Op::Undef, ty, name, function[block].origin);
        function[phi].op = Op::Phi(sources.iter().map(|&from| (from, phi)).collect());
        self.roles[phi] = Role::Copy(variable);
        phi
    }

    fn rename(&self, function: &mut Function, dominators: &Dominators, order: &[Block]) {
        let entries = entries_by_source(function);
        let undefined: PrimaryMap<Variable, Value> =
            self.declared.values().map(|&(ty, _)| function.undef(ty)).collect();
        let mut current = ScopedMap::<Variable, Option<Value>>::new(None);
        let latest = |current: &ScopedMap<_, Option<Value>>, variable| {
            current.get(variable).unwrap_or(undefined[variable])
        };
        let update = |current: &ScopedMap<_, _>, operand: &mut Value| {
            if let Role::Copy(variable) = self.roles[*operand] {
                *operand = latest(current, variable);
            }
        };
        let mut loads = Replacements::default();
        for &block in order {
            current.enter(dominators, block);
            function.blocks[block].instructions.retain(|&value| {
                let op = &mut function.values[value].op;
                if !matches!(op, Op::Phi(_)) {
                    op.for_each_operand_mut(|operand| update(&current, operand));
                }
                match (self.roles[value], &*op) {
                    (Role::Copy(variable), _) => current.set(variable, Some(value)),
                    (Role::Write(variable), &Op::Store { value, .. }) => {
                        current.set(variable, Some(value));
                        return false;
                    }
                    (Role::Read(variable), _) => {
                        // Only unreachable code can store a load's result before the load.
                        let held = loads.resolve(latest(&current, variable));
                        loads.insert(value, if held == value { undefined[variable] } else { held });
                    }
                    _ => {}
                }
                true
            });
            for operand in function[block].terminator.operands_mut() {
                update(&current, operand);
            }
            for &(phi, position) in &entries[block] {
                if let Op::Phi(incoming) = &mut function[phi].op {
                    update(&current, &mut incoming[position].1);
                }
            }
        }
        loads.apply(function);
    }
}

/// A slot's home is its first assignment, if that dominates its `loads`. Some copy of an instruction
/// always runs before a use, so their home is the nearest block that dominates them all.
fn homes(
    dominators: &Dominators,
    writes: &Accesses,
    loads: &Accesses,
) -> SecondaryMap<Variable, Option<Block>> {
    let slots = set_of(loads.iter().map(|&(variable, _)| variable));
    let mut homes = SecondaryMap::<Variable, Option<Block>>::new();
    for &(variable, block) in
        writes.iter().filter(|(_, block)| !dominators.subtree(*block).is_empty())
    {
        let home = homes[variable].unwrap_or(block);
        homes[variable] = if slots.contains(variable) {
            [home, block].into_iter().min_by_key(|&it| dominators.subtree(it).start)
        } else {
            dominators.find_common_dominator(home, block)
        };
    }
    for &(variable, block) in loads {
        homes[variable].take_if(|&mut home| home == block || !dominators.dominates(home, block));
    }
    homes
}

/// For each block, the phi entries of the edges that leave it, as a phi and a position in it.
fn entries_by_source(function: &Function) -> Groups<Block, (Value, usize)> {
    let mut entries = Vec::new();
    for &phi in function.layout.iter().flat_map(|&block| function.phis(block)) {
        if let Op::Phi(incoming) = &function[phi].op {
            let numbered = incoming.iter().enumerate();
            entries.extend(numbered.map(|(position, &(from, _))| (from, (phi, position))));
        }
    }
    Groups::new(function.blocks.len(), &entries)
}

/// Removes those of the `added` phis that only others of them use.
fn drop_unused(function: &mut Function, added: &EntitySet<Value>) {
    let needed = function.needed_by(|value| !added.contains(value));
    function.remove_instructions(|value| !needed.contains(value));
}

impl Function {
    /// The instructions that are roots, and the values that they or a terminator depend on.
    pub(in crate::opt) fn needed_by(&self, is_root: impl Fn(Value) -> bool) -> EntitySet<Value> {
        let ends = self.layout.iter().flat_map(|&block| self[block].terminator.operands());
        let mut pending: Vec<Value> =
            self.instructions().filter(|&value| is_root(value)).chain(ends.copied()).collect();
        let mut needed = set_of(pending.iter().copied());
        while let Some(value) = pending.pop() {
            self[value].op.for_each_operand(|operand| {
                if needed.insert(operand) {
                    pending.push(operand);
                }
            });
        }
        needed
    }
}
