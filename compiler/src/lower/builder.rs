//! The state of one function's translation: the current block, and where each variable lives.

use rustc_hash::FxHashMap;

use super::checks::Bounds;
use super::ssa::{Mark, SsaBuilder, Variable};
use super::{Scalars, Settings, Unit, element_of, value_type};
use crate::ir::{Block, Function, Name, Op, Origin, Storage, Terminator, Type, Value};
use crate::syntax::ast::{self, Program, VariableId};

/// Where a variable lives.
#[derive(Clone, Copy)]
enum Place {
    Ssa(Variable),
    /// A scalar at this address.
    Slot(Value),
    /// An array whose first element is at this address.
    Array(Value),
}

pub(super) struct Builder<'a, 'u> {
    pub program: &'a Program,
    pub unit: &'u mut Unit<'a>,
    pub source: &'a ast::Function,
    pub function: Function,
    pub ssa: SsaBuilder,
    /// The source position given to new instructions.
    pub origin: Origin,
    /// The block being filled; none after a `return`, where code would be unreachable.
    current: Option<Block>,
    /// The current block's instructions, gathered here so that the block's list is made only once.
    pending: Vec<Value>,
    places: Vec<Place>,
    /// Those of each array, if subscripts are checked.
    bounds: FxHashMap<VariableId, Bounds>,
}

impl<'a, 'u> Builder<'a, 'u> {
    /// Opens the entry block, and gives every variable of the function its place.
    pub fn new(
        unit: &'u mut Unit<'a>,
        source: &'a ast::Function,
        mut function: Function,
        scalars: Scalars,
    ) -> Self {
        let Settings { checks, .. } = unit.settings;
        let entry = function.add_block(Name::ENTRY);
        let mut builder = Builder {
            program: unit.program,
            unit,
            source,
            origin: function.origin,
            function,
            ssa: SsaBuilder::default(),
            current: Some(entry),
            pending: Vec::new(),
            places: Vec::new(),
            bounds: FxHashMap::default(),
        };
        builder.ssa.enter(entry, Mark::default());
        for (position, id) in source.variables.iter().enumerate() {
            builder.place_variable(id, position < source.params.iter().len(), scalars);
        }
        if checks.is_some() {
            source.variables.iter().for_each(|id| builder.place_bounds(id));
        }
        builder
    }

    fn place_bounds(&mut self, id: VariableId) {
        let variable = self.program[id];
        let bounds = match variable.length {
            Some(length) => Bounds::whole(&mut self.function, length),
            None if variable.ty.is_array() => {
                let [offset, length] = ["offset", "length"].map(|part| {
                    let name = format!("{}.{part}", &self.program[variable.name]);
                    self.function.add_param(
                        Type::I32,
                        Storage::BYTE,
                        self.unit.module.names.intern(&name),
                    )
                });
                Bounds { offset, length }
            }
            None => return,
        };
        self.bounds.insert(id, bounds);
    }

    pub fn bounds(&self, array: VariableId) -> Option<Bounds> {
        self.bounds.get(&array).copied()
    }

    fn place_variable(&mut self, id: VariableId, is_param: bool, scalars: Scalars) {
        let variable = self.program[id];
        let (ty, element) = (value_type(variable.ty), element_of(variable.ty));
        let mut name = self.unit.name(variable.name);
        self.origin = variable.pos.into();
        let argument = is_param.then(|| self.function.add_param(ty, element, name));
        let place = match (variable.length, argument) {
            (Some(length), _) => {
                let storage = Storage::array(element.element, length as u32);
                let base = self.emit(Op::Alloca(storage), Type::Ptr, name);
                let index = self.int(0);
                Place::Array(self.emit(
                    Op::ElementPtr { storage, base, index },
                    Type::Ptr,
                    Name::NONE,
                ))
            }
            (None, Some(argument)) if ty == Type::Ptr => Place::Array(argument),
            (None, _) if scalars == Scalars::Ssa => Place::Ssa(self.ssa.declare(ty, name)),
            (None, _) => {
                if is_param {
                    let slot_name = format!("{}.addr", &self.program[variable.name]);
                    name = self.unit.module.names.intern(&slot_name);
                }
                Place::Slot(self.emit(Op::Alloca(Storage::scalar(ty)), Type::Ptr, name))
            }
        };
        self.places.push(place);
        if let Some(argument) = argument.filter(|_| ty != Type::Ptr) {
            self.write(id, argument);
        }
    }

    /// Returns the function, or `None` if its phis exceeded their budget.
    pub fn finish(self) -> Option<Function> {
        let Builder { mut function, ssa, .. } = self;
        if ssa.is_over_budget {
            return None;
        }
        // The end of an `if` whose arms both return was never entered.
        let blocks = &function.blocks;
        let stops = |block: Block| blocks[block].terminator == Terminator::Unreachable;
        function.layout.retain(|&block| !stops(block) || !blocks[block].instructions.is_empty());
        // Failed checks go last, out of the way of the code that runs.
        function.layout.sort_by_key(|&block| stops(block));
        ssa.finish(&mut function);
        Some(function)
    }

    pub fn emit(&mut self, op: Op, ty: Type, name: Name) -> Value {
        let value = self.function.add_value(op, ty, name, self.origin);
        self.pending.push(value);
        value
    }

    pub fn int(&mut self, number: i32) -> Value {
        self.function.int(Type::I32, number.into())
    }

    /// The value of a scalar, or the address of an array.
    pub fn read(&mut self, id: VariableId) -> Value {
        match self.places[self.source.variables.index_of(id)] {
            Place::Ssa(variable) => self.ssa.read(&mut self.function, variable),
            Place::Slot(address) => {
                self.emit(Op::Load { address }, value_type(self.program[id].ty), Name::NONE)
            }
            Place::Array(address) => address,
        }
    }

    pub fn write(&mut self, id: VariableId, value: Value) {
        match self.places[self.source.variables.index_of(id)] {
            Place::Ssa(variable) => self.ssa.write(variable, value),
            Place::Slot(address) | Place::Array(address) => self.store(value, address),
        }
    }

    pub fn store(&mut self, value: Value, address: Value) {
        self.emit(Op::Store { value, address }, Type::Void, Name::NONE);
    }

    pub fn is_reachable(&self) -> bool {
        self.current.is_some()
    }

    pub fn add_block(&mut self, name: Name) -> Block {
        let block = self.function.add_block(name);
        self.function[block].origin = self.origin;
        block
    }

    /// Ends the current block and gives it, if there is one.
    pub fn terminate(&mut self, terminator: Terminator) -> Option<Block> {
        let block = self.current.take()?;
        for target in terminator.successors() {
            self.ssa.add_edge(target);
        }
        let data = &mut self.function[block];
        data.instructions.append(&mut self.pending);
        (data.terminator, data.origin) = (terminator, self.origin);
        Some(block)
    }

    /// Goes on in a block that has all its edges, unless it has none.
    pub fn enter(&mut self, block: Block, dominator: Mark) {
        if self.ssa.has_predecessors(block) {
            self.ssa.enter(block, dominator);
            self.current = Some(block);
        }
    }

    /// Goes on in a loop's header, whose back edge comes later.
    pub fn enter_header(&mut self, header: Block) {
        self.terminate(Terminator::Jump(header));
        self.ssa.enter_header(header);
        self.current = Some(header);
    }
}
