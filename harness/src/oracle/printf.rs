//! Checks a call of `printf` against its format, and prints within a budget.

use std::io::{self, ErrorKind, Write};

use uscc::ir::printf;
use uscc::syntax::ast::Type;

use super::memory::{Memory, Value};
use super::order::Order;
use super::{Reason, Undefined};

/// Where the output goes.
pub struct Printer<'a> {
    out: Budgeted<'a>,
    format: Vec<u8>,
}

/// What one call did.
pub struct Printed {
    pub bytes: usize,
    /// Whether it read an element that an unordered operand wrote.
    pub races: bool,
    /// Whether the format left some argument unused.
    pub has_surplus: bool,
}

impl<'a> Printer<'a> {
    pub fn new(out: &'a mut dyn Write, budget: usize) -> Self {
        Printer { out: Budgeted { out, left: budget }, format: Vec::new() }
    }

    /// Calls `printf` with `values`, of which the first is the format.
    pub fn printf(
        &mut self,
        values: impl Iterator<Item = (Value, Type)>,
        memory: &mut Memory,
        order: &Order,
    ) -> Result<Printed, Reason> {
        let text = std::mem::take(&mut self.format);
        let mut arguments = Arguments { values, taken: 0, memory, order, races: false, text };
        printf::Arguments::string(&mut arguments, usize::MAX)?;
        self.format = std::mem::take(&mut arguments.text);
        let bytes = printf::write(&self.format, &mut arguments, &mut self.out)?;
        let has_surplus = arguments.values.next().is_some();
        Ok(Printed { bytes, races: arguments.races, has_surplus })
    }
}

struct Arguments<'a, Values> {
    values: Values,
    taken: usize,
    memory: &'a mut Memory,
    order: &'a Order,
    races: bool,
    /// The last string taken.
    text: Vec<u8>,
}

impl<Values: Iterator<Item = (Value, Type)>> Arguments<'_, Values> {
    fn next(&mut self) -> Result<(Value, Type), Undefined> {
        self.taken += 1;
        self.values.next().ok_or(Undefined::MissingArgument)
    }

    fn mismatch<T>(&self, wanted: &'static str) -> Result<T, Reason> {
        Err(Undefined::ArgumentType { number: self.taken, wanted }.into())
    }
}

impl<Values: Iterator<Item = (Value, Type)>> printf::Arguments for Arguments<'_, Values> {
    type Error = Reason;

    fn int(&mut self) -> Result<i32, Reason> {
        match self.next()? {
            (Value::Scalar(value), _) => Ok(value),
            _ => self.mismatch("an int"),
        }
    }

    fn string(&mut self, most: usize) -> Result<&[u8], Reason> {
        let (Value::Array(array), Type::CharArray) = self.next()? else {
            return self.mismatch("a char[]");
        };
        let mut elements =
            self.memory.elements[array.first as usize..array.end as usize].iter_mut();
        self.text.clear();
        while self.text.len() < most {
            let element = elements.next().ok_or(Undefined::UnterminatedString)?;
            self.races |= self.order.read(&mut element.history);
            match element.value.ok_or(Undefined::UnwrittenString)? {
                0 => break,
                byte => self.text.push(byte as u8),
            }
        }
        Ok(&self.text)
    }
}

/// A writer that refuses more than so many bytes.
struct Budgeted<'a> {
    out: &'a mut dyn Write,
    left: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("over budget")]
struct OverBudget;

impl Write for Budgeted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let over_budget = || io::Error::new(ErrorKind::QuotaExceeded, OverBudget);
        self.left = self.left.checked_sub(bytes.len()).ok_or_else(over_budget)?;
        self.out.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

impl From<io::Error> for Reason {
    fn from(error: io::Error) -> Reason {
        error.downcast::<OverBudget>().map_or_else(Reason::Output, |_| Reason::OutputLimit)
    }
}
