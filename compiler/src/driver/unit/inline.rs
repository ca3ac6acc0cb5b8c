//! Carries the bodies of small functions from a unit to its importers.
//!
//! A body is taken before any optimisation, so it is the same at every level. The importer gets a
//! private copy, which the ordinary `inline` pass then treats like any other function.

use crate::ir::{self, Function, FunctionId, Module, Op};

/// The most instructions and blocks that a function may have, with all that it calls.
const LARGEST_BODY: usize = 48;

/// A function as a module of IR text, if it is small and needs nothing from other objects.
pub fn extract(module: &Module, id: FunctionId) -> Option<String> {
    room_left(module, id, LARGEST_BODY)?;
    let mut extract = Module::default();
    let name = extract.names.intern("body");
    let place = extract.functions.push(Function::new(name, module.functions[id].result));
    extract.transplant(place, module, id);
    Some(ir::print(&extract))
}

/// A callee counts once for each call, so recursion runs out of room.
fn room_left(module: &Module, id: FunctionId, room: usize) -> Option<usize> {
    let function = &module.functions[id];
    if function.is_declaration() {
        return module.builtin(id).map(|_| room);
    }
    function.instructions().try_fold(room.checked_sub(function.layout.len())?, |room, value| {
        let room = room.checked_sub(1)?;
        match function[value].op {
            Op::Call { callee, .. } => room_left(module, callee, room),
            _ => Some(room),
        }
    })
}

/// Defines the declaration `place` by a body that [`extract`] made. Refuses any other text.
pub fn insert(module: &mut Module, place: FunctionId, body: &str) -> Option<()> {
    let donor = ir::parse(body.as_bytes()).ok()?;
    ir::verify(&donor).and_then(|()| ir::check_supported(&donor)).ok()?;
    let (root, function) = donor.functions.iter().next()?;
    room_left(&donor, root, LARGEST_BODY)?;
    let types = |function: &Function| {
        let params = function.params.iter().map(|param| function[param.value].ty);
        params.chain([function.result]).collect::<Vec<_>>()
    };
    (!function.is_declaration() && types(function) == types(&module.functions[place]))
        .then(|| module.transplant(place, &donor, root))
}
