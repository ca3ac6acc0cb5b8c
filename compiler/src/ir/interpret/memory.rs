//! The interpreter's memory: separate objects, so that an access past the end of one is caught.
//!
//! A pointer holds its object's number above [`OFFSET_BITS`] and an offset below, so address
//! arithmetic is plain addition.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::Trap;
use crate::ir::{GlobalId, Module, Type};

const OFFSET_BITS: u32 = 36;

/// Fills memory and registers that were never written, where zeros would hide a missing store.
pub const JUNK: i64 = 0x5a5a_5a5a_5a5a_5a5a;

pub struct Memory {
    bytes: Vec<u8>,
    /// Where each object lies: an empty one for the null pointer, the globals, then the stack.
    objects: Vec<Range<usize>>,
    constant_bytes: usize,
}

pub fn global_address(global: GlobalId, offset: u32) -> i64 {
    ((global.index() as i64 + 1) << OFFSET_BITS) + i64::from(offset)
}

impl Memory {
    pub fn new(module: &Module) -> Memory {
        let mut memory = Memory { bytes: Vec::new(), objects: Vec::new(), constant_bytes: 0 };
        memory.allocate(0);
        for global in module.globals.values() {
            memory.bytes.extend(&global.bytes);
            memory.objects.push(memory.constant_bytes..memory.bytes.len());
            memory.constant_bytes = memory.bytes.len();
        }
        memory
    }

    pub fn bytes_in_use(&self) -> usize {
        self.bytes.len() + size_of_val(&self.objects[..])
    }

    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    pub fn allocate(&mut self, size: usize) -> i64 {
        let start = self.bytes.len();
        self.bytes.resize(start + size, JUNK as u8);
        self.objects.push(start..start + size);
        (self.objects.len() as i64 - 1) << OFFSET_BITS
    }

    /// Frees every object made since there were `count`.
    pub fn release(&mut self, count: usize) {
        if let Some(first) = self.objects.get(count) {
            self.bytes.truncate(first.start);
            self.objects.truncate(count);
        }
    }

    /// The bytes from `address` to the end of its object.
    #[inline]
    fn locate(&self, address: i64) -> Result<Range<usize>, Trap> {
        let object = self.objects.get((address as u64 >> OFFSET_BITS) as usize);
        let offset = (address & ((1 << OFFSET_BITS) - 1)) as usize;
        match object {
            Some(object) if offset <= object.len() => Ok(object.start + offset..object.end),
            _ => Err(Trap::OutOfBounds),
        }
    }

    #[inline]
    fn span(&self, address: i64, size: usize) -> Result<Range<usize>, Trap> {
        let rest = self.locate(address)?;
        if size <= rest.len() { Ok(rest.start..rest.start + size) } else { Err(Trap::OutOfBounds) }
    }

    #[inline]
    fn writable_span(&self, address: i64, size: usize) -> Result<Range<usize>, Trap> {
        let span = self.span(address, size)?;
        if span.start < self.constant_bytes { Err(Trap::ReadOnly) } else { Ok(span) }
    }

    /// Reads a value of type `ty`, which takes `N` bytes.
    #[inline]
    pub fn load<const N: usize>(&self, address: i64, ty: Type) -> Result<i64, Trap> {
        let mut bytes = [0; 8];
        bytes[..N].copy_from_slice(&self.bytes[self.span(address, N)?]);
        Ok(ty.wrap(i64::from_le_bytes(bytes)))
    }

    #[inline]
    pub fn store<const N: usize>(&mut self, address: i64, value: i64) -> Result<(), Trap> {
        let span = self.writable_span(address, N)?;
        self.bytes[span].copy_from_slice(&value.to_le_bytes()[..N]);
        Ok(())
    }

    pub fn copy(&mut self, to: i64, from: i64, size: usize) -> Result<(), Trap> {
        let (to, from) = (self.writable_span(to, size)?, self.span(from, size)?);
        self.bytes.copy_within(from, to.start);
        Ok(())
    }

    pub fn fill(&mut self, to: i64, byte: u8, size: usize) -> Result<(), Trap> {
        let span = self.writable_span(to, size)?;
        self.bytes[span].fill(byte);
        Ok(())
    }

    /// The bytes before the first zero, or the first `most` if that is fewer.
    pub fn string(&self, address: i64, most: usize) -> Result<&[u8], Trap> {
        let rest = &self.bytes[self.locate(address)?];
        let length = memchr::memchr(0, &rest[..most.min(rest.len())]).unwrap_or(most);
        rest.get(..length).ok_or(Trap::OutOfBounds)
    }
}
