//! Random straight-line IR that uses every operator at many widths, with awkward constants.

use std::fmt::Write;

use fastrand::Rng;
use uscc::ir::Type;

const WIDTHS: [u8; 9] = [1, 5, 8, 16, 32, 32, 40, 64, 64];
const OPERATORS: [&str; 13] = [
    "add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "sdiv", "srem", "udiv", "urem",
];
const PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
/// More than any machine passes in registers.
const PARAMETERS: usize = 12;

struct Generator {
    rng: Rng,
    body: String,
    /// The width of each value so far.
    values: Vec<u8>,
}

/// A module whose `main` calls one function, which prints all that it works out.
pub fn module(seed: u64) -> String {
    let mut generator =
        Generator { rng: Rng::with_seed(seed), body: String::new(), values: Vec::new() };
    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    for position in 0..PARAMETERS {
        let bits = generator.width();
        generator.values.push(bits);
        parameters.push(format!("i{bits} %v{position}"));
        arguments.push(format!("i{bits} {}", generator.constant(bits)));
    }
    (0..40).for_each(|_| generator.step());
    // Leaving some unprinted lets their only user absorb them.
    for value in (0..generator.values.len()).filter(|value| value % 3 != 0) {
        generator.print(value);
    }
    let linkage = if generator.rng.bool() { "dso_local" } else { "" };
    format!(
        "@format = private constant [10 x i8] c\"%d %x %x\\0A\\00\"\n\
         declare i32 @printf(ptr, ...)\n\
         define {linkage} void @work({}) {{\nentry:\n{}ret void\n}}\n\
         define i32 @main() {{\nentry:\ncall void @work({})\nret i32 0\n}}\n",
        parameters.join(", "),
        generator.body,
        arguments.join(", ")
    )
}

impl Generator {
    fn width(&mut self) -> u8 {
        WIDTHS[self.rng.usize(..WIDTHS.len())]
    }

    fn constant(&mut self, bits: u8) -> i64 {
        let power = 1_i64 << self.rng.u8(..bits);
        let choices = [
            0,
            power,
            power.wrapping_sub(1),
            self.rng.i64(..20),
            self.rng.i64(0..41),
            self.rng.i64(0..5000),
        ];
        let number = choices[self.rng.usize(..choices.len())];
        Type::Int(bits).wrap(if self.rng.u8(..4) == 0 { number.wrapping_neg() } else { number })
    }

    fn define(&mut self, bits: u8, instruction: &str) -> String {
        let name = format!("%v{}", self.values.len());
        _ = writeln!(self.body, "{name} = {instruction}");
        self.values.push(bits);
        name
    }

    fn convert(&mut self, operand: &str, from: u8, to: u8) -> String {
        let extension = if self.rng.bool() { "sext" } else { "zext" };
        let cast = if to < from { "trunc" } else { extension };
        if from == to {
            operand.to_owned()
        } else {
            self.define(to, &format!("{cast} i{from} {operand} to i{to}"))
        }
    }

    fn operand(&mut self, bits: u8) -> String {
        let newest = self.values.len() - 1;
        let value = match self.rng.u8(..8) {
            0 | 1 => return self.constant(bits).to_string(),
            2 => {
                let from = self.width();
                let constant = self.constant(from).to_string();
                return self.convert(&constant, from, bits);
            }
            3 | 4 => newest,
            _ => self.rng.usize(..=newest),
        };
        self.convert(&format!("%v{value}"), self.values[value], bits)
    }

    fn step(&mut self) {
        let bits = if self.rng.bool() { self.width() } else { self.values[self.values.len() - 1] };
        let (lhs, mut rhs) = (self.operand(bits), self.operand(bits));
        match self.rng.u8(..8) {
            0 => {
                let predicate = PREDICATES[self.rng.usize(..PREDICATES.len())];
                self.define(1, &format!("icmp {predicate} i{bits} {lhs}, {rhs}"));
            }
            1 => {
                let condition = self.operand(1);
                self.define(bits, &format!("select i1 {condition}, i{bits} {lhs}, i{bits} {rhs}"));
            }
            2 => {
                let (id, length) = (self.values.len(), [8, 600, 70_000][self.rng.usize(..3)]);
                let any = self.operand(32);
                let low = self.define(32, &format!("and i32 {any}, 3"));
                let offset = self.rng.i32(0..length - 4);
                let index = self.define(32, &format!("add i32 {low}, {offset}"));
                _ = writeln!(
                    self.body,
                    "%a{id} = alloca [{length} x i{bits}]\n\
                     %p{id} = getelementptr [{length} x i{bits}], ptr %a{id}, i32 0, i32 {index}\n\
                     store i{bits} {lhs}, ptr %p{id}"
                );
                self.define(bits, &format!("load i{bits}, ptr %p{id}"));
            }
            _ => {
                let operator =
                    OPERATORS[self.rng.usize(..if bits == 1 { 6 } else { OPERATORS.len() })];
                if operator.contains("sh") {
                    rhs = self.define(bits, &format!("and i{bits} {rhs}, {}", bits - 1));
                } else if operator.contains("div") || operator.contains("rem") {
                    // An even number with a bit set is neither zero nor minus one.
                    let even = self.define(bits, &format!("and i{bits} {rhs}, -2"));
                    rhs = self.define(bits, &format!("or i{bits} {even}, 2"));
                }
                self.define(bits, &format!("{operator} i{bits} {lhs}, {rhs}"));
            }
        }
    }

    fn print(&mut self, value: usize) {
        let whole = self.convert(&format!("%v{value}"), self.values[value], 64);
        let shifted = self.define(64, &format!("lshr i64 {whole}, 32"));
        let [high, low] = [shifted, whole].map(|half| self.convert(&half, 64, 32));
        _ = writeln!(
            self.body,
            "call i32 (ptr, ...) @printf(ptr @format, i32 {value}, i32 {high}, i32 {low})"
        );
    }
}
