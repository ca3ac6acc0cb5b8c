//! Typed pointers for output.
//!
//! The IR has one pointer type, but LLVM 14 reads only pointers that say what they point at. Each
//! pointer takes its pointee from its definition, and a use that wants another gets a `bitcast`.
//! Code straight from USC never needs one.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{Block, Function, Module, Name, Op, Storage, Terminator, Type, Value};

/// A function in which every pointer is used at its own type.
#[derive(Debug)]
pub struct Typed<'a> {
    /// The function, with any casts that it needs.
    pub function: Cow<'a, Function>,
    /// The pointees of phis and selects, which their definitions do not state.
    merged: FxHashMap<Value, Storage>,
}

/// An operand that needs a cast: the one at `position` of `user`, or of `block`'s terminator.
struct Mismatch {
    block: Block,
    user: Option<Value>,
    position: usize,
    pointer: Value,
    pointee: Storage,
}

impl<'a> Typed<'a> {
    /// Types the pointers of one of `module`'s functions.
    pub fn new(module: &Module, function: &'a Function) -> Self {
        let mut typed = Typed { function: Cow::Borrowed(function), merged: FxHashMap::default() };
        for value in function.instructions().filter(|&value| function[value].ty == Type::Ptr) {
            if typed.known_pointee(value).is_none() {
                let mut pointee = None;
                function[value].op.for_each_operand(|operand| {
                    if function[operand].ty == Type::Ptr && function[operand].op != Op::Undef {
                        pointee = pointee.or(typed.known_pointee(operand));
                    }
                });
                typed.merged.insert(value, pointee.unwrap_or(Storage::BYTE));
            }
        }
        let mismatches = typed.mismatches(module);
        if !mismatches.is_empty() {
            insert_casts(typed.function.to_mut(), &mismatches);
        }
        typed
    }

    /// What a pointer points at.
    pub fn pointee(&self, pointer: Value) -> Storage {
        self.known_pointee(pointer).unwrap_or(Storage::BYTE)
    }

    fn known_pointee(&self, pointer: Value) -> Option<Storage> {
        Some(match self.function[pointer].op {
            Op::Param(position) => self.function.params[position as usize].pointee,
            Op::Alloca(storage) | Op::Retype { pointee: storage, .. } => storage,
            Op::ElementPtr { storage, .. } => Storage::scalar(storage.element),
            Op::Phi(_) | Op::Select { .. } => *self.merged.get(&pointer)?,
            _ => Storage::BYTE,
        })
    }

    /// The pointee that `user` demands of its operand at `position`, if it cares.
    fn wanted(&self, module: &Module, user: Value, position: usize) -> Option<Storage> {
        let function = &*self.function;
        match (&function[user].op, position) {
            (Op::Load { .. }, _) => Some(Storage::scalar(function[user].ty)),
            (Op::Store { .. }, 0) => Some(Storage::BYTE),
            (Op::Store { value, .. }, _) => Some(Storage::scalar(function[*value].ty)),
            (Op::ElementPtr { storage, .. }, _) => Some(*storage),
            (Op::Compare { lhs, .. }, _) => Some(self.pointee(*lhs)),
            (Op::Phi(_) | Op::Select { .. }, _) => Some(self.pointee(user)),
            (Op::Call { callee, .. }, _) => {
                module.functions[*callee].params.get(position).map(|param| param.pointee)
            }
            _ => None,
        }
    }

    fn mismatches(&self, module: &Module) -> Vec<Mismatch> {
        let function = &*self.function;
        let mut found = Vec::new();
        let mut check = |block, user: Option<Value>, position, pointer: Value| {
            if function[pointer].ty != Type::Ptr {
                return;
            }
            let wanted =
                user.map_or(Some(Storage::BYTE), |user| self.wanted(module, user, position));
            if let Some(pointee) = wanted.filter(|&wanted| wanted != self.pointee(pointer)) {
                found.push(Mismatch { block, user, position, pointer, pointee });
            }
        };
        for &block in &function.layout {
            for &user in &function[block].instructions {
                let mut position = 0;
                function[user].op.for_each_operand(|operand| {
                    check(block, Some(user), position, operand);
                    position += 1;
                });
            }
            if let Terminator::Return(Some(result)) = function[block].terminator {
                check(block, None, 0, result);
            }
        }
        found
    }
}

fn insert_casts(function: &mut Function, mismatches: &[Mismatch]) {
    // The casts that go before each instruction, or at the end of each block.
    let mut casts = FxHashMap::<(Block, Option<Value>), Vec<Value>>::default();
    for &Mismatch { block, user, position, pointer, pointee } in mismatches {
        let place = match user.map(|user| &function[user].op) {
            Some(Op::Phi(incoming)) => (incoming[position].0, None),
            _ => (block, user),
        };
        let op = Op::Retype { pointer, pointee };
        let here = casts.entry(place).or_default();
        // Two edges from one block must bring a phi the very same value.
        let cast =
            here.iter().copied().find(|&cast| function[cast].op == op).unwrap_or_else(|| {
                let cast = function.add_value(op, Type::Ptr, Name::NONE, function[pointer].origin);
                here.push(cast);
                cast
            });
        let Some(user) = user else {
            function[block].terminator = Terminator::Return(Some(cast));
            continue;
        };
        let mut current = 0;
        function[user].op.for_each_operand_mut(|operand| {
            if current == position {
                *operand = cast;
            }
            current += 1;
        });
    }
    for &block in &function.layout {
        let old = std::mem::take(&mut function.blocks[block].instructions);
        for next in old.into_iter().map(Some).chain([None]) {
            let before = casts.remove(&(block, next)).unwrap_or_default();
            function.blocks[block].instructions.extend(before.into_iter().chain(next));
        }
    }
}
