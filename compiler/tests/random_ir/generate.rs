//! Random IR of shapes that USC cannot write: any graph of blocks, and every operator and width.
//!
//! Variables live in stack slots, so the text is valid by construction and `mem2reg` makes the phis.
//! A backward edge spends fuel, so every program ends.

use std::fmt::Write;

use fastrand::Rng;

const WIDTHS: [u32; 5] = [1, 8, 16, 32, 64];
const OPERATORS: [&str; 13] = [
    "add", "sub", "mul", "sdiv", "srem", "udiv", "urem", "and", "or", "xor", "shl", "lshr", "ashr",
];
const PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const VARIABLES: usize = 3;

pub fn module(seed: u64) -> String {
    let mut writer =
        Writer { rng: Rng::with_seed(seed), text: String::new(), temporaries: 0, callees: 0 };
    writer.line("@format = constant [4 x i8] c\"%d \\00\"\ndeclare i32 @printf(ptr, ...)");
    for _ in 0..writer.rng.usize(..3) {
        let name = format!("f{}", writer.callees);
        writer.function(&format!("@{name}(i32 %arg, ptr %outer)"), "%arg", "%outer");
        writer.callees += 1;
    }
    writer.function("@main()", "5", "%a0");
    writer.text
}

struct Writer {
    rng: Rng,
    text: String,
    temporaries: usize,
    callees: usize,
}

impl Writer {
    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn emit(&mut self, instruction: String) -> String {
        self.temporaries += 1;
        let name = format!("%t{}", self.temporaries);
        self.line(&format!("  {name} = {instruction}"));
        name
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn function(&mut self, signature: &str, argument: &str, outer: &str) {
        self.line(&format!("define i32 {signature} {{\nentry:"));
        for (width, index) in WIDTHS.iter().flat_map(|&w| (0..VARIABLES).map(move |i| (w, i))) {
            let first =
                if (width, index) == (32, 0) { argument.into() } else { self.constant(width) };
            self.line(&format!("  %v{width}.{index} = alloca i{width}"));
            self.line(&format!("  store i{width} {first}, ptr %v{width}.{index}"));
        }
        for array in ["%a0", "%a1"] {
            self.line(&format!("  {array} = alloca [4 x i32]"));
            for index in 0..4 {
                let element = self.emit(format!("getelementptr i32, ptr {array}, i32 {index}"));
                self.line(&format!("  store i32 {index}, ptr {element}"));
            }
        }
        self.line(&format!("  %array = alloca ptr\n  store ptr {outer}, ptr %array"));
        self.line("  %fuel = alloca i32\n  store i32 6, ptr %fuel\n  br label %b0");
        let blocks = self.rng.usize(1..9);
        for block in 0..blocks {
            self.line(&format!("b{block}:"));
            (0..self.rng.usize(..4)).for_each(|_| self.statement());
            self.terminator(block, blocks);
        }
        self.line(&format!("b{blocks}:"));
        (0..4).for_each(|_| self.print());
        let result = self.value(32, 1);
        self.line(&format!("  ret i32 {result}\n}}"));
    }

    fn terminator(&mut self, block: usize, last: usize) {
        let [forward, other] = [(); 2].map(|()| self.rng.usize(block + 1..=last.min(block + 3)));
        let (condition, other) = match self.rng.u8(..4) {
            0 => return self.line(&format!("  br label %b{forward}")),
            1 => {
                let fuel = self.emit("load i32, ptr %fuel".into());
                let left = self.emit(format!("sub i32 {fuel}, 1"));
                self.line(&format!("  store i32 {left}, ptr %fuel"));
                (self.emit(format!("icmp sgt i32 {left}, 0")), self.rng.usize(..=block))
            }
            _ => (self.value(1, 2), other),
        };
        self.line(&format!("  br i1 {condition}, label %b{other}, label %b{forward}"));
    }

    fn statement(&mut self) {
        match self.rng.u8(..10) {
            0 => self.print(),
            1 | 2 => {
                let (value, element) = (self.value(32, 1), self.element());
                self.line(&format!("  store i32 {value}, ptr {element}"));
            }
            3 if self.rng.u8(..4) == 0 => {
                let array = self.array();
                self.line(&format!("  store ptr {array}, ptr %array"));
            }
            4 if self.callees > 0 => {
                let (callee, arg, array) =
                    (self.rng.usize(..self.callees), self.value(32, 0), self.array());
                let result = self.emit(format!("call i32 @f{callee}(i32 {arg}, ptr {array})"));
                self.line(&format!("  store i32 {result}, ptr %v32.1"));
            }
            _ => {
                let width = self.width();
                let (value, index) = (self.value(width, 2), self.rng.usize(..VARIABLES));
                self.line(&format!("  store i{width} {value}, ptr %v{width}.{index}"));
            }
        }
    }

    fn print(&mut self) {
        let value = self.value(32, 2);
        self.emit(format!("call i32 (ptr, ...) @printf(ptr @format, i32 {value})"));
    }

    fn width(&mut self) -> u32 {
        if self.rng.bool() { 32 } else { self.pick(&WIDTHS) }
    }

    fn array(&mut self) -> String {
        match self.pick(&["%a0", "%a1", ""]) {
            "" => self.emit("load ptr, ptr %array".into()),
            array => array.into(),
        }
    }

    fn element(&mut self) -> String {
        let (array, any) = (self.array(), self.value(32, 0));
        let index = self.emit(format!("and i32 {any}, 3"));
        self.emit(format!("getelementptr i32, ptr {array}, i32 {index}"))
    }

    fn constant(&mut self, width: u32) -> String {
        let (least, any) = (i64::MIN >> (64 - width), self.rng.i64(..));
        let number = self.pick(&[0, 1, -1, 2, 3, 7, 8, -8, 100, least, !least, any]);
        match width {
            1 => (number % 2 != 0).to_string(),
            _ => (number << (64 - width) >> (64 - width)).to_string(),
        }
    }

    fn value(&mut self, width: u32, depth: u8) -> String {
        let instruction = match self.rng.u8(..if depth == 0 { 3 } else { 11 }) {
            0 => return self.constant(width),
            1 | 2 => format!("load i{width}, ptr %v{width}.{}", self.rng.usize(..VARIABLES)),
            3 if width == 32 => format!("load i32, ptr {}", self.element()),
            4 => {
                let [condition, yes, no] =
                    [1, width, width].map(|width| self.value(width, depth - 1));
                format!("select i1 {condition}, i{width} {yes}, i{width} {no}")
            }
            5 | 6 => {
                let from = self.width();
                let cast = if from > width { "trunc" } else { self.pick(&["sext", "zext"]) };
                let operand = self.value(from, depth - 1);
                if from == width {
                    return operand;
                }
                format!("{cast} i{from} {operand} to i{width}")
            }
            7..10 if width == 1 => {
                let of = self.width();
                let [lhs, rhs] = [(); 2].map(|()| self.value(of, depth - 1));
                format!("icmp {} i{of} {lhs}, {rhs}", self.pick(&PREDICATES))
            }
            _ => self.arithmetic(width, depth - 1),
        };
        self.emit(instruction)
    }

    fn arithmetic(&mut self, width: u32, depth: u8) -> String {
        let operator =
            if width == 1 { self.pick(&["and", "or", "xor"]) } else { self.pick(&OPERATORS) };
        let [lhs, mut rhs] = [(); 2].map(|()| self.value(width, depth));
        let divides = operator.ends_with("div") || operator.ends_with("rem");
        if operator.contains("sh") {
            rhs = self.emit(format!("and i{width} {rhs}, {}", width - 1));
        } else if divides && (rhs.starts_with('%') || rhs == "0" || rhs == "-1") {
            let small = self.emit(format!("and i{width} {rhs}, 63"));
            rhs = self.emit(format!("add i{width} {small}, 1"));
        }
        format!("{operator} i{width} {lhs}, {rhs}")
    }
}
