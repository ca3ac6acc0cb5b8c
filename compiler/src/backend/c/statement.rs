//! Writes functions, declarations and statements, a line at a time.

use cranelift_entity::EntityRef;

use super::facts::Facts;
use super::names::Names;
use super::prelude::{Need, Needs};
use super::text::{Expression, Form};
use super::{declaration, heading, typed};
use crate::syntax::ast::{
    Block, Decl, ExprId, ExprKind, FunctionId, Home, Program, StmtId, StmtKind, Type, VariableId,
};

/// Deeper lines are indented no further, which keeps the text's size in step with the source's.
const MAX_INDENT: usize = 24;

pub struct Writer<'a> {
    pub program: &'a Program,
    pub names: &'a Names,
    pub needs: &'a mut Needs,
    pub facts: Facts,
    /// The function being written.
    pub function: FunctionId,
    /// Each line, with its depth.
    lines: Vec<(usize, String)>,
    depth: usize,
    temporaries: usize,
}

/// `N` lines that are still to be written, before some that have been.
pub struct Gap<const N: usize>(usize);

impl<'a> Writer<'a> {
    pub fn new(program: &'a Program, names: &'a Names, needs: &'a mut Needs) -> Self {
        let (facts, function) = (Facts::new(program), FunctionId::PRINTF);
        Writer {
            program,
            names,
            needs,
            facts,
            function,
            lines: Vec::new(),
            depth: 0,
            temporaries: 0,
        }
    }

    pub fn all_functions(mut self) -> String {
        for (id, function) in self.program.functions.iter().skip(1) {
            if self.names.function(id) == &self.program[function.name]
                && Some(id) != self.program.main()
            {
                self.needs.add(Need::OwnNames);
            }
            match function.body {
                Some(body) => self.definition(id, body),
                None if function.home == Home::C || self.facts.called.contains(id) => {
                    self.line(String::new());
                    self.line(format!("extern {};", declaration(self.program, self.names, id)));
                }
                None => {}
            }
        }
        let mut text = String::new();
        for (depth, line) in &self.lines {
            text.extend(std::iter::repeat_n("    ", MAX_INDENT.min(*depth)).chain([line, "\n"]));
        }
        text
    }

    fn definition(&mut self, id: FunctionId, body: Block) {
        (self.function, self.temporaries) = (id, 0);
        self.line(String::new());
        if self.names.label(id).is_some() {
            self.line(format!("{};", declaration(self.program, self.names, id)));
        }
        // C compilers complain of a static function that nothing calls.
        let is_static = !self.names.is_external(id) && self.facts.called_by_others.contains(id);
        let storage = if is_static { "static " } else { "" };
        self.open(format!("{storage}{} {{", heading(self.program, self.names, id)));
        self.program[id].params.iter().for_each(|param| self.excuse_if_unused(param));
        self.block(body);
        self.lines.pop_if(|(_, line)| line == "return;");
        self.close();
    }

    fn block(&mut self, block: Block) {
        self.program[block.decls].iter().for_each(|&decl| self.declare(decl));
        self.program[block.stmts].iter().for_each(|&stmt| self.statement(stmt));
    }

    fn declare(&mut self, Decl { variable: id, init }: Decl) {
        let (variable, name) = (self.program[id], self.variable(id).text);
        let first_use = self.facts.first_use[id];
        match (variable.length, init) {
            (Some(length), _) => {
                self.needs.add(Need::Subscripts);
                let element = if variable.ty == Type::IntArray { "int" } else { "char" };
                let text = init.map(|init| format!(" = {}", self.expression(init).text));
                self.line(format!("{element} {name}[{length}]{};", text.unwrap_or_default()));
            }
            (None, Some(init)) if first_use.is_none_or(|used| used.index() > init.index()) => {
                let value = self.expression_as(init, variable.ty);
                self.line(format!("{} = {};", typed(variable.ty, &name), value.text));
            }
            // The variable has no initialiser, or its initialiser mentions it.
            (None, _) => {
                self.line(format!("{} = 0;", typed(variable.ty, &name)));
                init.into_iter().for_each(|init| self.assign(id, init));
            }
        }
        self.excuse_if_unused(id);
    }

    fn excuse_if_unused(&mut self, id: VariableId) {
        if self.facts.first_use[id].is_none() {
            self.line(format!("(void){};", self.variable(id).text));
        }
    }

    fn assign(&mut self, target: VariableId, value: ExprId) {
        let value = self.expression_as(value, self.program[target].ty).text;
        let target = self.variable(target).text;
        self.line(if value == target {
            format!("(void){target};")
        } else {
            format!("{target} = {value};")
        });
    }

    fn statement(&mut self, stmt: StmtId) {
        match self.program[stmt].kind {
            StmtKind::Block(block) => {
                self.open("{".into());
                self.block(block);
                self.close();
            }
            StmtKind::Assign { target, value } => self.assign(target, value),
            StmtKind::AssignElement { target, value } => {
                let ty = self.program[target.array].ty.element();
                let value = self.expression_as(value, ty);
                let value = self.before(self.facts.effects[target.index], value, ty);
                let element = self.element(target, "");
                self.line(format!("{} = {};", element.text, value.text));
            }
            StmtKind::If { .. } => self.if_ladder(stmt),
            StmtKind::While { cond, body } => self.while_statement(cond, body),
            StmtKind::Return(Some(value)) => {
                let value = self.expression_as(value, self.program[self.function].return_type);
                self.line(format!("return {};", value.text));
            }
            StmtKind::Return(None) => self.line("return;".into()),
            StmtKind::Expr(expr) => self.discard(expr),
            StmtKind::Null => {}
        }
    }

    fn discard(&mut self, mut expr: ExprId) {
        if let ExprKind::ToInt(operand) = self.program[expr].kind {
            expr = operand;
        }
        let value = self.expression(expr);
        match self.program[expr].kind {
            ExprKind::Increment(_) | ExprKind::Decrement(_) => {}
            ExprKind::Call { .. } if value.effects.calls => self.line(value.text + ";"),
            _ => self.line(format!("(void){};", value.at_least(Form::Narrow))),
        }
    }

    /// An `if`, and each `else if` after it. A rung whose condition needs statements is nested.
    fn if_ladder(&mut self, mut stmt: StmtId) {
        let outer = self.depth;
        while let StmtKind::If { cond, then, otherwise } = self.program[stmt].kind {
            let start = self.lines.len();
            let condition = self.expression(cond).text;
            if self.depth > outer && self.lines.len() == start {
                self.lines[start - 1].1 = format!("}} else if ({condition}) {{");
            } else {
                self.open(format!("if ({condition}) {{"));
            }
            self.body(then);
            let Some(next) = otherwise else { break };
            self.lines.push((self.depth - 1, "} else {".into()));
            if !matches!(self.program[next].kind, StmtKind::If { .. }) {
                self.body(next);
            }
            stmt = next;
        }
        while self.depth > outer {
            self.close();
        }
    }

    fn while_statement(&mut self, cond: ExprId, body: StmtId) {
        match self.indented_expression::<1>(cond) {
            (condition, None) => self.open(format!("while ({}) {{", condition.text)),
            (condition, Some(gap)) => {
                self.fill(gap, ["for (;;) {".into()]);
                self.line(format!("if (!{}) break;", condition.at_least(Form::Narrow)));
            }
        }
        self.body(body);
        self.close();
    }

    /// A statement inside braces that are open already.
    fn body(&mut self, stmt: StmtId) {
        match self.program[stmt].kind {
            StmtKind::Block(block) => self.block(block),
            _ => self.statement(stmt),
        }
    }

    /// An expression. If it needs statements, they begin a new level, whose opening is left a gap.
    pub fn indented_expression<const N: usize>(
        &mut self,
        expr: ExprId,
    ) -> (Expression, Option<Gap<N>>) {
        let start = self.lines.len();
        self.lines.resize(start + N, (self.depth, String::new()));
        self.depth += 1;
        let value = self.expression(expr);
        if self.lines.len() > start + N {
            return (value, Some(Gap(start)));
        }
        self.lines.truncate(start);
        self.depth -= 1;
        (value, None)
    }

    pub fn fill<const N: usize>(&mut self, Gap(start): Gap<N>, texts: [String; N]) {
        self.lines[start..].iter_mut().zip(texts).for_each(|((_, line), text)| *line = text);
    }

    pub fn temporary(&mut self) -> String {
        self.temporaries += 1;
        self.names.temporary(self.temporaries)
    }

    pub fn line(&mut self, text: String) {
        self.lines.push((self.depth, text));
    }

    fn open(&mut self, text: String) {
        self.line(text);
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.line("}".into());
    }
}
