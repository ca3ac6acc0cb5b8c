//! The run-time helpers. Each is written on its first use, for the widths that are asked for.

use super::divide::Division;
use super::*;
use crate::backend::pic::STACK_OVERFLOW_STATUS;
use crate::backend::pic::code::{Linkage, RoutineId};

/// TXSTA with the transmitter on, at high speed.
const TRANSMIT: u8 = 0x24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Helper {
    /// Ends the program, with its status in W.
    Exit,
    /// Ends the program because the software stack is full.
    Overflow,
    /// Prints a byte.
    Put,
    Multiply {
        width: usize,
    },
    Divide(Division),
    SignedDivide(Division, Answer),
    DivideByte,
    /// Reads flash or RAM, on the classic core.
    ReadByte,
    Push,
    Pop,
    Reserve,
}

impl Helper {
    /// Its name, and the widths of its parameters.
    fn declaration(self) -> (String, Vec<usize>) {
        let division = |name: &str, division: Division| {
            let widths = division.operand_widths();
            (
                format!("_{name}_{}_by_{}", 8 * widths[0], 8 * widths[1])
                    + if division.is_short { "_short" } else { "" },
                widths.to_vec(),
            )
        };
        match self {
            Helper::Exit => ("_exit".into(), vec![1]),
            Helper::Overflow => ("_stack_overflow".into(), vec![]),
            Helper::Put => ("_put".into(), vec![1]),
            Helper::Multiply { width } => (format!("_multiply_{}", 8 * width), vec![width; 2]),
            Helper::Divide(sizes) => division("divide", sizes),
            Helper::SignedDivide(sizes, Answer::Quotient) => division("quotient", sizes),
            Helper::SignedDivide(sizes, Answer::Remainder) => division("remainder", sizes),
            Helper::DivideByte => ("_divide_byte".into(), vec![1; 3]),
            Helper::ReadByte => ("_read_byte".into(), vec![2]),
            Helper::Push => ("_push".into(), vec![1]),
            Helper::Pop => ("_pop".into(), vec![]),
            Helper::Reserve => ("_reserve".into(), vec![1]),
        }
    }
}

impl Emitter<'_, '_> {
    pub fn helper(&mut self, helper: Helper) -> RoutineId {
        if let Some(&id) = self.program.helpers.get(&helper) {
            return id;
        }
        let (name, widths) = helper.declaration();
        let id = self.program.add_routine(name);
        self.program.helpers.insert(helper, id);
        let mut emitter = Emitter::new(self.program);
        emitter.declare_params(id, &widths);
        let (params, link) = emitter.enter(id);
        match emitter.helper_body(helper, &params) {
            Some(result) => emitter.leave(id, &result, link),
            None => emitter.program.routines[id].linkage = Linkage::Final,
        }
        emitter.finish_helper(id);
        id
    }

    fn finish_helper(mut self, id: RoutineId) {
        self.hand_over(id);
        self.program.finish(&[id], self.virtual_count).expect("a helper needs only a few bytes");
    }

    /// Gives the result, unless the helper never returns.
    fn helper_body(&mut self, helper: Helper, params: &[Vec<File>]) -> Option<Vec<Byte>> {
        Some(match helper {
            Helper::Exit => {
                let halt = self.here();
                self.goto(halt);
                return None;
            }
            Helper::Overflow => {
                self.call_helper(Helper::Exit, &[vec![Byte::Literal(STACK_OVERFLOW_STATUS)]]);
                return None;
            }
            Helper::Put => {
                // The byte stays in W, so its copy is never read.
                let wait = self.here();
                self.jump_if_bit(
                    Byte::File(File::Special(Special::Txsta)),
                    bits::TRMT,
                    false,
                    wait,
                );
                self.store(File::Special(Special::Txreg));
                Vec::new()
            }
            Helper::Multiply { .. } => self.multiply_helper(&params[0], &params[1]),
            Helper::Divide(Division { is_short: true, .. }) => {
                self.short_divide_helper(&params[0], params[1][0])
            }
            Helper::Divide(_) => self.divide_helper(&params[0], &params[1]),
            Helper::SignedDivide(division, answer) => {
                self.signed_divide_helper(division, answer, &params[0], &params[1])
            }
            Helper::DivideByte => self.divide_byte_helper(params[0][0], params[1][0], params[2][0]),
            Helper::ReadByte => self.read_byte_helper(&params[0]),
            Helper::Push => {
                self.push_helper(params[0][0]);
                Vec::new()
            }
            Helper::Pop => self.pop_helper(),
            Helper::Reserve => self.reserve_helper(params[0][0]),
        })
    }

    pub fn call_helper(&mut self, helper: Helper, args: &[Vec<Byte>]) -> Vec<Byte> {
        let id = self.helper(helper);
        self.call(id, args).0
    }

    /// Calls a helper that takes and gives nothing but W, in one instruction.
    pub(super) fn enter_helper(&mut self, helper: Helper) {
        let id = self.helper(helper);
        self.unary(Call, Operand::Routine(id));
    }

    /// Writes the code that runs at reset, which sets up only what the program uses.
    pub fn reset(mut self, main: RoutineId, has_stack: bool) -> RoutineId {
        let id = self.program.add_routine("_reset".into());
        self.program.routines[id].linkage = Linkage::Final;
        self.helper(Helper::Exit);
        if self.program.helpers.contains_key(&Helper::Put) {
            self.set(File::Special(Special::Txsta), Byte::Literal(TRANSMIT));
            self.on_bit(Bsf, File::Special(Special::Rcsta), bits::SPEN);
        }
        if has_stack {
            self.start_stack();
        }
        self.call(main, &[]);
        self.finish_helper(id);
        id
    }
}
