//! Prints a module as `llvm-dis` 15 would.

use std::fmt::{self, Display, Formatter, from_fn};

use super::is_name_byte;
use crate::ir::analysis::Cfg;
use crate::ir::{
    Block, Builtin, Extension, Function, Global, Label, Labels, Linkage, Module, Name, Op, Param,
    Storage, Terminator, Type, Typed, Value,
};

/// The column of the comment that lists a block's predecessors.
const COMMENT_COLUMN: usize = 50;

/// The first lines of every printed module.
pub const MODULE_HEADER: &str = "; ModuleID = 'main'\nsource_filename = \"main\"\n";

/// The text of a module.
pub fn print(module: &Module) -> String {
    from_fn(|f| write_module(f, module)).to_string()
}

fn write_module(f: &mut Formatter<'_>, module: &Module) -> fmt::Result {
    f.write_str(MODULE_HEADER)?;
    if !module.globals.is_empty() {
        writeln!(f)?;
    }
    for global in module.globals.values() {
        write!(f, "{} = private local_unnamed_addr constant ", symbol(module, global.name))?;
        if global.bytes.iter().all(|&byte| byte == 0) {
            writeln!(f, "{} zeroinitializer", array_type(global))?;
        } else {
            writeln!(f, "{} c{}", array_type(global), quoted(&global.bytes))?;
        }
    }
    let mut attribute_groups = Vec::new();
    for (id, function) in module.functions.iter() {
        writeln!(f)?;
        if let Some((params, attributes)) = module.builtin(id).and_then(intrinsic_attributes) {
            let (name, group) = (symbol(module, function.name), attribute_groups.len());
            writeln!(f, "; Function Attrs: {attributes}\ndeclare void {name}({params}) #{group}")?;
            attribute_groups.push(attributes);
        } else {
            Printer::new(module, function).fmt(f)?;
        }
    }
    if !attribute_groups.is_empty() {
        writeln!(f)?;
    }
    for (group, attributes) in attribute_groups.iter().enumerate() {
        writeln!(f, "attributes #{group} = {{ {attributes} }}")?;
    }
    Ok(())
}

/// The parameters and attributes that LLVM gives an intrinsic, whatever its declaration said.
fn intrinsic_attributes(builtin: Builtin) -> Option<(&'static str, &'static str)> {
    match builtin {
        Builtin::Printf => None,
        Builtin::Memcpy => Some((
            "i8* noalias nocapture writeonly, i8* noalias nocapture readonly, i64, i1 immarg",
            "argmemonly nocallback nofree nounwind willreturn",
        )),
        Builtin::Memset => Some((
            "i8* nocapture writeonly, i8, i64, i1 immarg",
            "argmemonly nocallback nofree nounwind willreturn writeonly",
        )),
    }
}

/// Prints one function whole, through [`Display`], or a part at a time.
#[derive(Debug)]
pub struct Printer<'a> {
    module: &'a Module,
    typed: Typed<'a>,
    labels: Labels,
}

impl<'a> Printer<'a> {
    /// Prepares to print one of `module`'s functions.
    pub fn new(module: &'a Module, function: &'a Function) -> Self {
        let typed = Typed::new(module, function);
        Printer { module, labels: Labels::new(&typed.function, &module.names), typed }
    }

    /// A block as an operand, such as `%while.cond`.
    pub fn block(&self, block: Block) -> impl Display {
        from_fn(move |f| write!(f, "%{}", self.label(self.labels.blocks[block])))
    }

    /// A value as an operand, such as `%add` or `7`.
    pub fn value(&self, value: Value) -> impl Display {
        let data = &self.typed.function[value];
        from_fn(move |f| match data.op {
            Op::Const(number) if data.ty == Type::I1 => write!(f, "{}", number != 0),
            Op::Const(number) => write!(f, "{number}"),
            Op::Undef => f.write_str("undef"),
            Op::Global { global, offset } => {
                let global = &self.module.globals[global];
                let (ty, name) = (array_type(global), symbol(self.module, global.name));
                write!(f, "getelementptr inbounds ({ty}, {ty}* {name}, i32 0, i32 {offset})")
            }
            _ => write!(f, "%{}", self.label(self.labels.values[value])),
        })
    }

    /// An instruction, with the name of its result.
    pub fn instruction(&self, value: Value) -> impl Display {
        from_fn(move |f| {
            if self.typed.function[value].ty != Type::Void {
                write!(f, "{} = ", self.value(value))?;
            }
            self.write_operation(f, value)
        })
    }

    /// The instruction that ends a block.
    pub fn terminator(&self, block: Block) -> impl Display {
        from_fn(move |f| match self.typed.function[block].terminator {
            Terminator::Jump(target) => write!(f, "br label {}", self.block(target)),
            Terminator::Branch { condition, if_true, if_false } => {
                let (if_true, if_false) = (self.block(if_true), self.block(if_false));
                write!(f, "br {}, label {if_true}, label {if_false}", self.operand(condition))
            }
            Terminator::Return(Some(result)) => write!(f, "ret {}", self.operand(result)),
            Terminator::Return(None) => f.write_str("ret void"),
            Terminator::Unreachable => f.write_str("unreachable"),
            Terminator::Opaque(ref opaque) => f.write_str(&opaque.text),
        })
    }

    fn write_operation(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let function = &*self.typed.function;
        let ty = self.type_of(value);
        let operand = |value| self.operand(value);
        let volatile = if function.volatile_accesses.contains(value) { " volatile" } else { "" };
        match function[value].op {
            Op::Const(_) | Op::Undef | Op::Global { .. } | Op::Param(_) => operand(value).fmt(f),
            Op::Binary { op, lhs, rhs } => {
                write!(f, "{} {}, {}", op.keyword(), operand(lhs), self.value(rhs))
            }
            Op::Compare { predicate, lhs, rhs } => {
                write!(f, "icmp {} {}, {}", predicate.keyword(), operand(lhs), self.value(rhs))
            }
            Op::Cast { op, operand: from } => {
                write!(f, "{} {} to {ty}", op.keyword(), operand(from))
            }
            Op::Retype { pointer, .. } => write!(f, "bitcast {} to {ty}", operand(pointer)),
            Op::Select { condition, if_true, if_false } => {
                write!(f, "select {}", list([condition, if_true, if_false], operand))
            }
            Op::Alloca(storage) => {
                write!(f, "alloca {}, align {}", storage_type(storage), storage.alignment())
            }
            Op::Load { address } => {
                let alignment = self.module.get_access_alignment(function[value].ty);
                write!(f, "load{volatile} {ty}, {}, align {alignment}", operand(address))
            }
            Op::Store { value, address } => {
                let alignment = self.module.get_access_alignment(function[value].ty);
                write!(
                    f,
                    "store{volatile} {}, {}, align {alignment}",
                    operand(value),
                    operand(address)
                )
            }
            Op::ElementPtr { storage, base, index } => {
                let flag = if self.module.has_out_of_bounds_addresses { "" } else { " inbounds" };
                write!(f, "getelementptr{flag} {}, {}, ", storage_type(storage), operand(base))?;
                if storage.length.is_some() {
                    f.write_str("i32 0, ")?;
                }
                operand(index).fmt(f)
            }
            Op::Call { callee, ref args } => {
                let callee = &self.module.functions[callee];
                write!(f, "call{} {ty} ", format_extension(callee.result_extension))?;
                if callee.variadic {
                    write!(f, "({}) ", parameters(callee, |_, _| Ok(())))?;
                }
                let name = symbol(self.module, callee.name);
                let format_argument = |(index, &value): (usize, &Value)| {
                    let extension = callee.params.get(index).map(|param| param.extension);
                    let extension = format_extension(extension.unwrap_or_default());
                    from_fn(move |f| {
                        write!(f, "{}{extension} {}", self.type_of(value), self.value(value))
                    })
                };
                write!(f, "{name}({})", list(args.iter().enumerate(), format_argument))
            }
            Op::Phi(ref incoming) => {
                let entry = |&(block, value): &(Block, Value)| {
                    from_fn(move |f| write!(f, "[ {}, {} ]", self.value(value), self.block(block)))
                };
                write!(f, "phi {ty} {}", list(incoming, entry))
            }
            Op::Opaque(ref opaque) => f.write_str(&opaque.text),
        }
    }

    fn write_heading(&self, f: &mut Formatter<'_>, block: Block, from: &[Block]) -> fmt::Result {
        let label = self.labels.blocks[block];
        let heading = format!("{}:", self.label(label));
        if block == self.typed.function.entry() {
            return if label.is_numbered() { Ok(()) } else { writeln!(f, "{heading}") };
        }
        write!(f, "\n{heading:0$} ", COMMENT_COLUMN - 1)?;
        if from.is_empty() {
            writeln!(f, "; No predecessors!")
        } else {
            writeln!(f, "; preds = {}", list(from.iter().rev(), |&block| self.block(block)))
        }
    }

    fn label(&self, label: Label) -> impl Display {
        let mut text = String::new();
        label.push_to(&self.module.names, &mut text);
        from_fn(move |f| if label.is_numbered() { f.write_str(&text) } else { name(&text).fmt(f) })
    }

    fn type_of(&self, value: Value) -> impl Display {
        value_type(self.typed.function[value].ty, self.typed.pointee(value))
    }

    fn operand(&self, value: Value) -> impl Display {
        from_fn(move |f| write!(f, "{} {}", self.type_of(value), self.value(value)))
    }
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let function = &*self.typed.function;
        let result = value_type(function.result, Storage::BYTE);
        let name = symbol(self.module, function.name);
        let extension = format_extension(function.result_extension);
        if function.is_declaration() {
            let params =
                parameters(function, |f, param| f.write_str(format_extension(param.extension)));
            return writeln!(f, "declare{extension} {result} {name}({params})");
        }
        let params = parameters(function, |f, param| {
            write!(f, "{} {}", format_extension(param.extension), self.value(param.value))
        });
        let linkage = match function.linkage {
            Linkage::Program => "",
            Linkage::Private => " internal",
            Linkage::Exported => " dso_local",
        };
        writeln!(f, "define{linkage}{extension} {result} {name}({params}) {{")?;
        let predecessors = Cfg::predecessor_lists(function);
        for &block in &function.layout {
            self.write_heading(f, block, &predecessors[block])?;
            for &value in &function[block].instructions {
                writeln!(f, "  {}", self.instruction(value))?;
            }
            writeln!(f, "  {}", self.terminator(block))?;
        }
        writeln!(f, "}}")
    }
}

/// Returns the attribute for `extension` with a leading space, or an empty string.
fn format_extension(extension: Extension) -> &'static str {
    match extension {
        Extension::None => "",
        Extension::Sign => " signext",
        Extension::Zero => " zeroext",
    }
}

/// A function's parameter types, each followed by whatever `after` writes.
fn parameters(
    function: &Function,
    after: impl Fn(&mut Formatter<'_>, &Param) -> fmt::Result,
) -> impl Display {
    from_fn(move |f| {
        let mut separator = "";
        for param in &function.params {
            write!(f, "{separator}{}", value_type(function[param.value].ty, param.pointee))?;
            after(f, param)?;
            separator = ", ";
        }
        if function.variadic { write!(f, "{separator}...") } else { Ok(()) }
    })
}

fn list<I: IntoIterator<IntoIter: Clone>, D: Display>(
    items: I,
    show: impl Fn(I::Item) -> D,
) -> impl Display {
    let items = items.into_iter();
    from_fn(move |f| {
        for (position, item) in items.clone().enumerate() {
            write!(f, "{}{}", if position == 0 { "" } else { ", " }, show(item))?;
        }
        Ok(())
    })
}

fn value_type(ty: Type, pointee: Storage) -> impl Display {
    from_fn(
        move |f| if ty == Type::Ptr { write!(f, "{}*", storage_type(pointee)) } else { ty.fmt(f) },
    )
}

fn storage_type(storage: Storage) -> impl Display {
    let element = from_fn(move |f| match storage.element {
        Type::Ptr => f.write_str("i8*"),
        other => other.fmt(f),
    });
    from_fn(move |f| match storage.length {
        Some(length) => write!(f, "[{length} x {element}]"),
        None => element.fmt(f),
    })
}

fn array_type(global: &Global) -> impl Display {
    storage_type(global.storage())
}

fn symbol(module: &Module, symbol: Name) -> impl Display {
    from_fn(move |f| write!(f, "@{}", name(&module.names[symbol])))
}

fn name(text: &str) -> impl Display {
    let is_plain = text.bytes().all(|byte| is_name_byte(byte) && byte != b'$')
        && text.starts_with(|first: char| !first.is_ascii_digit());
    from_fn(move |f| if is_plain { f.write_str(text) } else { quoted(text.as_bytes()).fmt(f) })
}

fn quoted(bytes: &[u8]) -> impl Display {
    from_fn(move |f| {
        f.write_str("\"")?;
        for &byte in bytes {
            match byte {
                b'\\' => f.write_str("\\\\")?,
                b' '..=b'~' if byte != b'"' => write!(f, "{}", char::from(byte))?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_str("\"")
    })
}
