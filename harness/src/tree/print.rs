//! Prints a tree as tidy source.

use core::fmt::NumBuffer;

use super::{Block, Decl, Expr, Function, Stmt, Tree, Type};

/// Deeper statements are indented no further, so that the text grows no faster than the tree.
const MOST_INDENTS: usize = 32;
/// A function of more lines than this has a blank line after it.
const SHORT_FUNCTION: usize = 10;

#[derive(Default)]
struct Printer {
    text: Vec<u8>,
    depth: usize,
    lines: usize,
}

impl Tree {
    pub fn print(&self) -> Vec<u8> {
        let mut printer = Printer::default();
        for function in &self.functions {
            if std::mem::take(&mut printer.lines) > SHORT_FUNCTION {
                printer.put("\n");
            }
            printer.function(function);
        }
        printer.text
    }
}

impl Block {
    fn needs_braces(&self) -> bool {
        self.is_braced || !self.decls.is_empty() || self.stmts.len() > 1
    }

    /// Whether an `else` after this body would join an `if` inside it.
    fn would_take_else(&self) -> bool {
        !self.needs_braces()
            && match self.stmts.first() {
                Some(Stmt::If(_, _, None)) => true,
                Some(Stmt::If(_, _, Some(body)) | Stmt::While(_, body)) => body.would_take_else(),
                _ => false,
            }
    }
}

impl Printer {
    fn put(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }

    fn new_line(&mut self) {
        self.lines += 1;
        self.text.push(b'\n');
        self.text.resize(self.text.len() + 4 * self.depth.min(MOST_INDENTS), b' ');
    }

    fn list<T>(&mut self, items: &[T], item: fn(&mut Self, &T)) {
        self.put("(");
        for (index, each) in items.iter().enumerate() {
            self.put(if index > 0 { ", " } else { "" });
            item(self, each);
        }
        self.put(")");
    }

    fn typed_name(&mut self, ty: Type, name: &str) {
        self.put(match ty {
            Type::Int | Type::IntArray => "int ",
            Type::Char | Type::CharArray => "char ",
            Type::Void | Type::Function => "void ",
        });
        self.put(name);
    }

    fn function(&mut self, function: &Function) {
        self.typed_name(function.result, &function.name);
        self.put(if function.result.is_array() { "[]" } else { "" });
        self.list(&function.params, Self::decl);
        self.put(" ");
        self.block(&function.body);
        self.new_line();
    }

    fn decl(&mut self, decl: &Decl) {
        self.typed_name(decl.ty, &decl.name);
        if decl.ty.is_array() {
            self.put("[");
            decl.length.into_iter().for_each(|length| self.number(length));
            self.put("]");
        }
        if let Some(init) = &decl.init {
            self.put(" = ");
            self.expr(init);
        }
    }

    fn block(&mut self, block: &Block) {
        self.put("{");
        self.depth += 1;
        for decl in &block.decls {
            self.new_line();
            self.decl(decl);
            self.put(";");
        }
        for stmt in &block.stmts {
            self.new_line();
            self.stmt(stmt);
        }
        self.depth -= 1;
        if !block.decls.is_empty() || !block.stmts.is_empty() {
            self.new_line();
        }
        self.put("}");
    }

    fn body(&mut self, body: &Block, is_braced: bool) {
        match body.stmts.first() {
            _ if is_braced => {
                self.put(" ");
                self.block(body);
            }
            Some(nested @ (Stmt::If(..) | Stmt::While(..))) => {
                self.depth += 1;
                self.new_line();
                self.stmt(nested);
                self.depth -= 1;
            }
            only => {
                self.put(" ");
                self.stmt(only.unwrap_or(&Stmt::Null));
            }
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Block(block) => return self.block(block),
            Stmt::If(cond, then, otherwise) => return self.branch(cond, then, otherwise.as_ref()),
            Stmt::While(cond, body) => {
                self.put("while ");
                self.operand(cond, true);
                return self.body(body, body.needs_braces());
            }
            Stmt::Assign(target, value) => {
                self.expr(target);
                self.put(" = ");
                self.expr(value);
            }
            Stmt::Return(Some(value)) => {
                self.put("return ");
                self.expr(value);
            }
            Stmt::Return(None) => self.put("return"),
            Stmt::Expr(expr) => self.expr(expr),
            Stmt::Null => {}
        }
        self.put(";");
    }

    fn branch(&mut self, cond: &Expr, then: &Block, otherwise: Option<&Block>) {
        let is_braced = then.needs_braces() || otherwise.is_some() && then.would_take_else();
        self.put("if ");
        self.operand(cond, true);
        self.body(then, is_braced);
        let Some(otherwise) = otherwise else { return };
        if is_braced {
            self.put(" ");
        } else {
            self.new_line();
        }
        self.put("else");
        match &otherwise.stmts[..] {
            [next @ Stmt::If(..)] if !otherwise.needs_braces() => {
                self.put(" ");
                self.stmt(next);
            }
            _ => self.body(otherwise, otherwise.needs_braces()),
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Number(value) => self.number(*value),
            Expr::Character(byte) => self.quoted(b'\'', &[*byte]),
            Expr::String(bytes) => self.quoted(b'"', bytes),
            Expr::Variable(name) => self.put(name),
            Expr::Element(array, index) => self.subscript("", array, index),
            Expr::Address(array, index) => self.subscript("&", array, index),
            Expr::Increment(name) => ["++", name].into_iter().for_each(|part| self.put(part)),
            Expr::Decrement(name) => ["--", name].into_iter().for_each(|part| self.put(part)),
            Expr::Call(name, args) => {
                self.put(name);
                self.list(args, Self::expr);
            }
            Expr::Not(operand) => {
                self.put("!");
                self.operand(operand, matches!(**operand, Expr::Not(_) | Expr::Binary(..)));
            }
            Expr::Group(inner) => self.operand(inner, true),
            Expr::Binary(op, operands) => {
                let ([left, right], level) = (&**operands, op.precedence());
                self.operand(
                    left,
                    matches!(left, Expr::Binary(own, _) if own.precedence() < level),
                );
                [" ", op.spelling(), " "].into_iter().for_each(|part| self.put(part));
                let is_loose = matches!(right, Expr::Binary(own, _) if own.precedence() <= level);
                self.operand(right, is_loose);
            }
        }
    }

    fn operand(&mut self, expr: &Expr, is_grouped: bool) {
        self.put(if is_grouped { "(" } else { "" });
        self.expr(expr);
        self.put(if is_grouped { ")" } else { "" });
    }

    fn subscript(&mut self, prefix: &str, array: &str, index: &Expr) {
        [prefix, array, "["].into_iter().for_each(|part| self.put(part));
        self.expr(index);
        self.put("]");
    }

    fn number(&mut self, value: i32) {
        self.put(value.format_into(&mut NumBuffer::new()));
    }

    fn quoted(&mut self, quote: u8, bytes: &[u8]) {
        self.text.push(quote);
        for &byte in bytes {
            match byte {
                b'\n' => self.put("\\n"),
                b'\t' => self.put("\\t"),
                _ => self.text.push(byte),
            }
        }
        self.text.push(quote);
    }
}

#[cfg(test)]
mod tests {
    use uscc::syntax::{Mode, parse};

    use super::super::read;
    use super::*;

    const TIDY: &str = r#"void f(char s[], int n) {
    if (n) return;
    else if (!(n < 1)) ;
}
int main() {
    char s[] = "a\t\n";
    char t[4] = "abc";
    int x = (1 + 2) + (3 * 4) - (5 - -6) * '\n';
    while ((!x) || !x && (x == 'a'))
        if (--x) {
            int y;
        } else {}
    s[++x] = t[x];
    f(&s[0], x);
    return x;
}
"#;

    #[test]
    fn tidy_source_is_printed_as_it_was_read() {
        for mode in [Mode::Checked, Mode::ParseOnly] {
            let program = parse(TIDY.as_bytes(), mode).unwrap();
            assert_eq!(read(TIDY.as_bytes(), &program).0.print(), TIDY.as_bytes());
        }
    }

    #[test]
    fn an_else_keeps_its_own_if() {
        let inner = Stmt::If(Expr::Number(2), Block::default(), None);
        let outer = Stmt::If(Expr::Number(1), Block::of(vec![inner]), Some(Block::default()));
        let mut printer = Printer::default();
        printer.stmt(&outer);
        assert_eq!(printer.text, b"if (1) {\n    if (2) ;\n} else ;");
    }
}
