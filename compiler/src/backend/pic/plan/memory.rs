//! Decides where everything lies. Arrays and strings are placed before any code is made, so that
//! their addresses are plain numbers.
//!
//! Arrays fill RAM from the top, each function's below those of all its callers, so functions that
//! are never active together share room. Registers fill it from the bottom, and the software stack
//! has what is left. Strings end where the flash does.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::backend::pic::device::{COMMON_RAM, FLASH_POINTER};
use crate::backend::pic::prepare::Whole;
use crate::backend::pic::{Device, Error};
use crate::ir::{Function, FunctionId, GlobalId, Op, Type, Value};

/// The classic core keeps the low byte of its stack pointer here; the stack is in banks 2 and 3.
pub const STACK_POINTER: u16 = COMMON_RAM.end - 1;

/// The bytes that a value of this type takes.
pub fn size_of(ty: Type) -> usize {
    match ty {
        Type::Void => 0,
        Type::Ptr => 2,
        _ => ty.bytes() as usize,
    }
}

/// A function's arrays, with their sizes.
pub fn arrays_of(function: &Function) -> impl Iterator<Item = (Value, usize)> {
    function.instructions().filter_map(|value| match function[value].op {
        Op::Alloca(it) => Some((value, size_of(it.element) * it.length.unwrap_or(1) as usize)),
        _ => None,
    })
}

pub struct Memory {
    device: Device,
    /// The pointers that span each array. Those of recursive functions are on the stack instead.
    pub arrays: FxHashMap<(FunctionId, Value), Range<u16>>,
    /// The pointers that span each string that is used.
    pub strings: BTreeMap<GlobalId, Range<u16>>,
    /// What the arrays leave of each of the device's regions.
    free: Vec<Range<u16>>,
    pub has_stack: bool,
}

impl Memory {
    pub fn new(whole: &Whole, device: Device) -> Result<Memory, Error> {
        let mut memory = Memory {
            device,
            arrays: FxHashMap::default(),
            strings: BTreeMap::new(),
            free: device.regions().to_vec(),
            has_stack: whole.groups.iter().any(|group| whole.is_recursive(group)),
        };
        memory.place_arrays(whole)?;
        memory.place_strings(whole)?;
        Ok(memory)
    }

    fn place_arrays(&mut self, whole: &Whole) -> Result<(), Error> {
        let device = self.device;
        let regions = device.regions();
        let largest = regions.iter().map(Range::len).max().unwrap_or(0);
        let mut rooms = SecondaryMap::with_default(regions.to_vec());
        for group in whole.groups.iter().rev() {
            let mut room = regions.to_vec();
            group.iter().for_each(|&id| intersect(&mut room, &rooms[id]));
            for &id in group {
                let mut arrays: Vec<_> = arrays_of(&whole.module.functions[id]).collect();
                arrays.sort_by_key(|&(_, bytes)| Reverse(bytes));
                if let Some(&(_, needs)) = arrays.first().filter(|(_, bytes)| *bytes > largest) {
                    return Err(Error::Array { needs, has: largest, device });
                } else if whole.is_recursive(group) {
                    continue;
                }
                let needs = self.taken(&room) + arrays.iter().map(|array| array.1).sum::<usize>();
                for (array, bytes) in arrays {
                    // The first region is tried last, as the registers start there.
                    let fit = (1..room.len()).chain([0]).find(|&index| room[index].len() >= bytes);
                    let region = &mut room[fit.ok_or(Error::Arrays { needs, device })?];
                    region.end -= bytes as u16;
                    self.arrays.insert((id, array), region.end..region.end + bytes as u16);
                }
            }
            intersect(&mut self.free, &room);
            for &callee in group.iter().flat_map(|&id| whole.graph.callees(id)) {
                intersect(&mut rooms[callee], &room);
            }
        }
        Ok(())
    }

    fn place_strings(&mut self, whole: &Whole) -> Result<(), Error> {
        for function in whole.groups.iter().flatten().map(|&id| &whole.module.functions[id]) {
            function.for_each_use(|value| {
                if let Op::Global { global, .. } = function[value].op {
                    self.strings.insert(global, 0..0);
                }
            });
        }
        let length = |id: GlobalId| whole.module.globals[id].bytes.len();
        let needs = self.strings.keys().copied().map(length).sum();
        let start = self.device.flash_words().checked_sub(needs);
        let mut next =
            FLASH_POINTER + start.ok_or(Error::Flash { needs, device: self.device })? as u16;
        for (&id, span) in &mut self.strings {
            *span = next..next + length(id) as u16;
            next = span.end;
        }
        Ok(())
    }

    fn taken(&self, room: &[Range<u16>]) -> usize {
        self.device.regions().iter().zip(room).map(|(all, left)| all.len() - left.len()).sum()
    }

    /// The RAM that arrays take, outside the stack.
    pub fn array_bytes(&self) -> usize {
        self.taken(&self.free)
    }

    /// The flash that strings take.
    pub fn string_words(&self) -> usize {
        self.strings.values().map(Range::len).sum()
    }

    fn common(&self) -> Range<u16> {
        let keeps_pointer = self.has_stack && !self.device.is_enhanced();
        COMMON_RAM.start..if keeps_pointer { STACK_POINTER } else { COMMON_RAM.end }
    }

    /// The RAM that a program with so many registers takes, outside the stack.
    pub fn static_bytes(&self, registers: usize) -> usize {
        registers + self.array_bytes() + COMMON_RAM.len() - self.common().len()
    }

    /// The address of each register that there is room for.
    pub fn register_addresses(&self) -> impl Iterator<Item = u16> {
        let banked = self.free.iter().flat_map(Range::clone);
        self.common().chain(banked.filter_map(|pointer| self.device.direct_address(pointer)))
    }

    /// The runs of pointers that so many registers leave to the stack, lowest first.
    pub fn stack(&self, registers: usize) -> Vec<Range<u16>> {
        let mut unplaced = registers.saturating_sub(self.common().len());
        let mut left = self.free.clone();
        for region in &mut left {
            let placed = unplaced.min(region.len());
            region.start += placed as u16;
            unplaced -= placed;
        }
        left.split_off(self.device.either(0, 2))
    }
}

fn intersect(room: &mut [Range<u16>], other: &[Range<u16>]) {
    room.iter_mut().zip(other).for_each(|(own, other)| own.end = own.end.min(other.end));
}
