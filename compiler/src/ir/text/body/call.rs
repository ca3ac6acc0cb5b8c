//! Reads calls, and expands the intrinsics that our instructions can express.

use super::{Reader, Reading};
use crate::ir::text::Parsed;
use crate::ir::text::attributes::is_private_convention;
use crate::ir::text::lexer::Kind;
use crate::ir::text::module::Symbol;
use crate::ir::{BinaryOp, Extension, FunctionId, Op, Predicate, Type, Value};

/// Prefixes of the intrinsics that only inform an optimiser or a debugger.
const HINT_INTRINSICS: [&str; 4] =
    ["@llvm.lifetime.", "@llvm.dbg.", "@llvm.assume", "@llvm.experimental.noalias.scope.decl"];

/// The arguments of a call, each with the extension that the call requests for it.
type Arguments = Vec<(Value, Extension)>;

impl Reader<'_, '_> {
    /// `call = "call" attribute* type NAME "(" arguments ")" attribute*`, after the keyword.
    pub(super) fn read_call(&mut self) -> Parsed<Reading> {
        let mut has_private_convention = false;
        let (result, attributes) = self.cursor.read_attributed_type(|keyword| {
            has_private_convention |= is_private_convention(keyword.text);
            is_private_convention(keyword.text) || keyword.text == "ccc"
        })?;
        self.has_unsupported_syntax |= attributes.unsupported.is_some();
        if self.cursor.peek().kind != Kind::Global {
            return Ok(Reading::Unknown);
        }
        let (name, ty) = (self.cursor.next(), result.value_type());
        let Symbol::Function(callee) = self.scope.symbol(name)? else {
            if HINT_INTRINSICS.iter().any(|&prefix| name.text.starts_with(prefix)) {
                return Ok(Reading::Nothing);
            }
            return self.expand_intrinsic(name.text, ty);
        };
        let arguments = self.read_arguments()?;
        let is_compatible = if self.scope.definitions.contains(&callee) {
            !has_private_convention || self.scope.is_private(self.module, callee)
        } else {
            !has_private_convention && self.matches_declared_extensions(callee, &arguments)
        };
        let args = arguments.into_iter().map(|(value, _)| value).collect();
        Ok(if is_compatible {
            Reading::Computes(Op::Call { callee, args }, ty)
        } else {
            Reading::Unknown
        })
    }

    fn read_arguments(&mut self) -> Parsed<Arguments> {
        let mut arguments = Arguments::new();
        self.cursor.expect("(")?;
        while !self.cursor.eat(")") {
            if !arguments.is_empty() {
                self.cursor.expect(",")?;
            }
            arguments.push(self.read_argument()?);
        }
        let groups = &self.scope.attribute_groups;
        let unsupported =
            self.cursor.read_function_attributes(groups, |it| it.at_line_end() || it.at(","))?;
        self.has_unsupported_syntax |= unsupported.is_some();
        Ok(arguments)
    }

    /// Only declarations record extensions, so a call must not request any other.
    fn matches_declared_extensions(&self, callee: FunctionId, arguments: &Arguments) -> bool {
        let params = &self.module.functions[callee].params;
        arguments.iter().enumerate().all(|(index, &(_, extension))| {
            extension == Extension::None
                || params.get(index).is_some_and(|param| param.extension == extension)
        })
    }

    /// Expands `llvm.smin`, `smax`, `umin`, `umax` and `abs` to a comparison and a select.
    fn expand_intrinsic(&mut self, name: &str, ty: Type) -> Parsed<Reading> {
        let operation = name.strip_prefix("@llvm.").and_then(|rest| rest.split('.').next());
        let predicate = match operation.filter(|_| ty.is_int()) {
            Some("smin") => Predicate::Slt,
            Some("smax" | "abs") => Predicate::Sgt,
            Some("umin") => Predicate::Ult,
            Some("umax") => Predicate::Ugt,
            _ => return Ok(Reading::Unknown),
        };
        let [(lhs, _), (mut rhs, _)] = self.read_arguments()?[..] else {
            return Ok(Reading::Unknown);
        };
        if operation == Some("abs") {
            // The second argument only says whether the minimum value gives poison.
            let zero = self.function.int(ty, 0);
            rhs = self.emit_helper(Op::Binary { op: BinaryOp::Sub, lhs: zero, rhs: lhs }, ty);
        }
        let condition = self.emit_helper(Op::Compare { predicate, lhs, rhs }, Type::I1);
        Ok(Reading::Computes(Op::Select { condition, if_true: lhs, if_false: rhs }, ty))
    }
}
