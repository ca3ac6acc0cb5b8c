//! SSA form for memory: which write each load sees.
//!
//! Memory is cut into *regions* that cannot overlap: one for each stack slot whose every use is in
//! plain sight, and one for all the rest. Each region is then treated as a variable. A write gives
//! it a new *version*, and so does each join where versions meet.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap, entity_impl};

use super::{Access, Dominators, Effects, Location, Object, ScopedMap, merge_points};
use crate::ir::{Block, Function, Op, Type, Value};

/// A part of memory that overlaps no other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Region(u32);
entity_impl!(Region, "region");

impl Region {
    /// The caller's memory, together with the slots that a pointer of unknown origin may reach.
    pub const SHARED: Region = Region(0);
}

/// How one function's memory divides into regions.
#[derive(Debug)]
pub struct Regions<'a> {
    effects: &'a Effects,
    /// The slots whose address goes where it cannot be followed.
    exposed: EntitySet<Value>,
}

impl<'a> Regions<'a> {
    /// Analyses a function.
    pub fn new(function: &Function, effects: &'a Effects) -> Self {
        let mut exposed = EntitySet::new();
        let mut expose = |pointer: Value| {
            if function[pointer].ty == Type::Ptr
                && let Object::Slot(slot) = Object::of(function, pointer)
            {
                exposed.insert(slot);
            }
        };
        for instruction in function.instructions() {
            match function[instruction].op {
                Op::Load { .. } | Op::ElementPtr { .. } | Op::Retype { .. } => {}
                Op::Call { callee, .. } if !effects.is_opaque(callee) => {}
                Op::Store { value, .. } => expose(value),
                ref op => op.for_each_operand(&mut expose),
            }
        }
        Regions { effects, exposed }
    }

    /// Whether a pointer of unknown origin may reach a slot.
    pub fn is_exposed(&self, slot: Value) -> bool {
        self.exposed.contains(slot)
    }

    /// The region that a pointer points into.
    pub fn of(&self, function: &Function, pointer: Value) -> Region {
        match Object::of(function, pointer) {
            Object::Slot(slot) if !self.is_exposed(slot) => Region::new(slot.index() + 1),
            _ => Region::SHARED,
        }
    }

    /// Calls `visit` on each region that an instruction may read or write.
    pub fn for_each_access(
        &self,
        function: &Function,
        instruction: Value,
        mut visit: impl FnMut(Region, Access),
    ) {
        if let Op::Call { callee, .. } = function[instruction].op
            && self.effects.is_opaque(callee)
        {
            visit(Region::SHARED, Access::Read);
            visit(Region::SHARED, Access::Write);
        }
        self.effects.for_each_access(function, instruction, |pointer, access| {
            visit(self.of(function, pointer), access);
        });
    }
}

/// The state of a region, named by what brought it about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Version {
    /// As the function began.
    #[default]
    Entry,
    /// As this block began, where different versions meet.
    Merge(Block),
    /// After this store or call.
    Write(Value),
}

/// The version that each load and store finds.
#[derive(Debug)]
pub struct Versions(SecondaryMap<Value, Version>);

/// How many unrelated stores a load is followed back over.
const SEARCH_LIMIT: usize = 32;

impl Versions {
    /// Analyses a function.
    pub fn new(function: &Function, dominators: &Dominators, regions: &Regions) -> Self {
        let max_operands = function.compute_phi_budget();
        Versions::compute(function, dominators, regions, |region| region, max_operands)
            // With all memory as one region, each join has at most one version.
            .or_else(|| {
                Versions::compute(function, dominators, regions, |_| Region::SHARED, usize::MAX)
            })
            .expect("the second attempt has no budget")
    }

    /// Treats regions as one if `merge_region` maps them to the same region.
    fn compute(
        function: &Function,
        dominators: &Dominators,
        regions: &Regions,
        merge_region: fn(Region) -> Region,
        max_operands: usize,
    ) -> Option<Self> {
        let mut writes = Vec::new();
        for &block in dominators.preorder() {
            for &instruction in &function[block].instructions {
                regions.for_each_access(function, instruction, |region, access| {
                    writes
                        .extend((access == Access::Write).then_some((merge_region(region), block)));
                });
            }
        }
        let mut found = SecondaryMap::new();
        if writes.is_empty() {
            return Some(Versions(found));
        }
        let merges = merge_points(function, dominators, writes, |_| None, max_operands)?;
        let mut current = ScopedMap::new(Version::Entry);
        for &block in dominators.preorder() {
            current.enter(dominators, block);
            merges[block].iter().for_each(|&region| current.set(region, Version::Merge(block)));
            for &instruction in &function[block].instructions {
                regions.for_each_access(function, instruction, |region, access| {
                    let region = merge_region(region);
                    found[instruction] = current.get(region);
                    if access == Access::Write {
                        current.set(region, Version::Write(instruction));
                    }
                });
            }
        }
        Some(Versions(found))
    }

    /// The oldest version in which a load is known to read the same as it does where it stands.
    pub fn seen_by(&self, function: &Function, load: Value) -> Version {
        let location = Location::of(function, load);
        let mut version = self.0[load];
        for _ in 0..SEARCH_LIMIT {
            let Version::Write(write) = version else { break };
            match location.zip(Location::of(function, write)) {
                Some((read, written)) if !read.may_overlap(written, function) => {
                    version = self.0[write];
                }
                _ => break,
            }
        }
        version
    }
}
