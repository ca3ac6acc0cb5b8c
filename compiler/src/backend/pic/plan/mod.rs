//! What is settled for the whole program before code is made: addresses, and the ranges of values.

mod memory;
mod pointers;
mod widths;

use cranelift_entity::SecondaryMap;

pub use memory::{Memory, STACK_POINTER, arrays_of, size_of};
pub use widths::{Shape, Widths};

use super::prepare::Whole;
use super::{Device, Error};
use crate::ir::analysis::{Range, Ranges};
use crate::ir::{FunctionId, Op, Terminator, Type, Value};

pub struct Plan {
    pub whole: Whole,
    pub memory: Memory,
    pointers: pointers::Pointers,
    integers: SecondaryMap<FunctionId, Option<Ranges>>,
    results: SecondaryMap<FunctionId, Range>,
}

impl Plan {
    pub fn new(whole: Whole, device: Device) -> Result<Plan, Error> {
        let memory = Memory::new(&whole, device)?;
        let pointers = pointers::analyse(&whole, &memory, device);
        let mut integers = SecondaryMap::new();
        let mut results = SecondaryMap::with_default(Range::EMPTY);
        // Callers come first, so that a parameter's range is the union of its arguments'.
        let mut arguments: SecondaryMap<FunctionId, Vec<Range>> = SecondaryMap::new();
        for group in whole.groups.iter().rev() {
            for &id in group.iter().filter(|&&id| !whole.module.functions[id].is_declaration()) {
                let function = &whole.module.functions[id];
                let params: &[Range] = if whole.is_recursive(group) { &[] } else { &arguments[id] };
                let ranges = Ranges::given(function, params);
                for value in function.instructions() {
                    let Op::Call { callee, args } = &function[value].op else { continue };
                    arguments[*callee].resize(args.len(), Range::EMPTY);
                    for (known, &arg) in arguments[*callee].iter_mut().zip(args) {
                        *known = known.union(ranges.of(arg));
                    }
                }
                for &block in &function.layout {
                    if let Terminator::Return(Some(value)) = function[block].terminator {
                        results[id] = results[id].union(ranges.of(value));
                    }
                }
                integers[id] = Some(ranges);
            }
        }
        Ok(Plan { whole, memory, pointers, integers, results })
    }

    /// The values that a function can return.
    pub fn result_range(&self, id: FunctionId) -> Range {
        match self.results[id] {
            range if range.is_empty() => Range::exactly(0),
            _ if self.whole.module.functions[id].result == Type::Ptr => pointers::ANY_POINTER,
            range => range,
        }
    }

    /// The numbers that a value can be. What is undefined is taken to be zero.
    pub fn range(&self, id: FunctionId, value: Value) -> Range {
        let data = &self.whole.module.functions[id][value];
        match (&data.op, &self.integers[id]) {
            (Op::Undef, _) | (_, None) => Range::exactly(0),
            (Op::Call { callee, .. }, _) => self.result_range(*callee),
            _ if data.ty == Type::Ptr => {
                *self.pointers.get(&(id, value)).unwrap_or(&Range::exactly(0))
            }
            (_, Some(ranges)) => ranges.of(value),
        }
    }

    /// The numbers that the two operands of an instruction can be where it stands.
    pub fn operand_ranges(
        &self,
        id: FunctionId,
        instruction: Value,
        operands: [Value; 2],
    ) -> [Range; 2] {
        let here =
            self.integers[id].as_ref().map_or([Range::ALL; 2], |it| it.operands(instruction));
        [0, 1].map(|side| {
            let anywhere = self.range(id, operands[side]);
            Some(anywhere.intersection(here[side])).filter(|it| !it.is_empty()).unwrap_or(anywhere)
        })
    }
}
