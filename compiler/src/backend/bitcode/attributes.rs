//! Writes the `signext` and `zeroext` attributes of function signatures.
//!
//! A *group* is the attributes of one parameter or result, and a *list* is the groups of one
//! function. Both are numbered from 1, and list 0 is empty.

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;

use super::codes::{attribute, block};
use super::stream::Stream;
use crate::ir::{Extension, FunctionId, Module};

#[derive(Default)]
pub struct AttributeTable {
    /// Each group as (index, attribute), where index 0 is the result and 1 the first parameter.
    groups: IndexSet<(u64, u64)>,
    lists: IndexSet<Vec<u64>>,
    /// The number of the list of each function, which its calls use too.
    pub list_numbers: SecondaryMap<FunctionId, u64>,
}

impl AttributeTable {
    pub fn new(module: &Module) -> AttributeTable {
        let mut table = AttributeTable::default();
        for (id, function) in module.functions.iter() {
            let params = function.params.iter().map(|param| param.extension);
            let mut list = Vec::new();
            for (index, extension) in
                (0..).zip([function.result_extension].into_iter().chain(params))
            {
                let code = match extension {
                    Extension::None => continue,
                    Extension::Sign => attribute::SIGN_EXTEND,
                    Extension::Zero => attribute::ZERO_EXTEND,
                };
                list.push(table.groups.insert_full((index, code)).0 as u64 + 1);
            }
            if !list.is_empty() {
                table.list_numbers[id] = table.lists.insert_full(list).0 as u64 + 1;
            }
        }
        table
    }

    pub fn write_blocks(&self, stream: &mut Stream) {
        if self.lists.is_empty() {
            return;
        }
        stream.block(block::ATTRIBUTE_GROUPS, |stream| {
            for (number, &(index, code)) in (1..).zip(&self.groups) {
                stream.record(attribute::GROUP, &[number, index, attribute::ENUM_KIND, code]);
            }
        });
        stream.block(block::ATTRIBUTE_LISTS, |stream| {
            self.lists.iter().for_each(|list| stream.record(attribute::LIST, list));
        });
    }
}
