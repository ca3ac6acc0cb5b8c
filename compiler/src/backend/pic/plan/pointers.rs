//! The addresses that each pointer can hold, over the whole program.
//!
//! This is a points-to analysis by inclusion (Andersen, 1994) whose sets are intervals. It tells
//! flash from RAM, and where a pointer's high byte is a constant that need not be kept.

use rustc_hash::FxHashMap;

use super::memory::{Memory, size_of};
use crate::backend::pic::Device;
use crate::backend::pic::prepare::Whole;
use crate::ir::analysis::Range;
use crate::ir::{Function, FunctionId, Op, Type, Value};

pub const ANY_POINTER: Range = Range { min: 0, max: 0xFFFF };

pub type Pointers = FxHashMap<(FunctionId, Value), Range>;

pub fn analyse(whole: &Whole, memory: &Memory, device: Device) -> Pointers {
    let stack = device.either(0x2000..0x27F0, 0x110..0x1F0);
    let (mut reach, mut flows) = (Pointers::default(), FxHashMap::<_, Vec<_>>::default());
    let mut pending = Vec::new();
    for &id in whole.groups.iter().flatten() {
        let function = &whole.module.functions[id];
        let mut flow = |from: Value, to| {
            if function[from].ty == Type::Ptr {
                flows.entry((id, from)).or_default().push(to);
            }
        };
        for value in function.instructions() {
            match &function[value].op {
                Op::Call { callee, args } => {
                    let params = &whole.module.functions[*callee].params;
                    args.iter()
                        .zip(params)
                        .for_each(|(&arg, param)| flow(arg, (*callee, param.value)));
                }
                Op::Load { .. } => {}
                op if function[value].ty == Type::Ptr => {
                    op.for_each_operand(|from| flow(from, (id, value)))
                }
                _ => {}
            }
        }
        for (value, data) in function.values.iter().filter(|(_, data)| data.ty == Type::Ptr) {
            // A pointer may stand just past the end of its array.
            let span = |span: &std::ops::Range<u16>| Range::new(span.start.into(), span.end.into());
            let source = match data.op {
                Op::Alloca(_) => Some(span(memory.arrays.get(&(id, value)).unwrap_or(&stack))),
                Op::Global { global, .. } => memory.strings.get(&global).map(span),
                Op::Load { .. } | Op::Call { .. } | Op::Const(_) => Some(ANY_POINTER),
                _ => None,
            };
            pending.extend(source.map(|range| ((id, value), range)));
        }
    }
    while let Some((pointer, range)) = pending.pop() {
        let known = reach.entry(pointer).or_insert(Range::EMPTY);
        if known.union(range) != *known {
            *known = known.union(range);
            pending.extend(flows.get(&pointer).into_iter().flatten().map(|&to| (to, *known)));
        }
    }
    for (&(id, value), range) in &mut reach {
        if let Some(address) = fixed_address(&whole.module.functions[id], id, value, memory) {
            *range = Range::exactly(address.into());
        }
    }
    reach
}

/// The address that a pointer always holds, if a few steps show it.
fn fixed_address(
    function: &Function,
    id: FunctionId,
    mut pointer: Value,
    memory: &Memory,
) -> Option<u16> {
    const STEPS: usize = 4;
    let mut moved = 0_u16;
    for _ in 0..STEPS {
        let start = match function[pointer].op {
            Op::Const(number) => number as u16,
            Op::Alloca(_) => memory.arrays.get(&(id, pointer))?.start,
            Op::Global { global, offset } => {
                memory.strings[&global].start.wrapping_add(offset as u16)
            }
            Op::ElementPtr { storage, base, index } => {
                let bytes = function.as_int(index)?.wrapping_mul(size_of(storage.element) as i64);
                (pointer, moved) = (base, moved.wrapping_add(bytes as u16));
                continue;
            }
            _ => return None,
        };
        return Some(start.wrapping_add(moved));
    }
    None
}
