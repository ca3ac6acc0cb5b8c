//! Reads the top level of a module. Bodies are read last, so they may name any symbol.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::{
    AttributeGroups, MAX_ALIGNMENT, is_private_convention, read_attribute_groups,
};
use super::cursor::Cursor;
use super::lexer::{Kind, Token, tokenize};
use super::{ParseError, Parsed, body};
use crate::ir::{
    Builtin, Function, FunctionId, Global, GlobalId, Linkage, Module, Name, Origin, Type,
    UnsupportedSyntax, Word,
};

/// The longest `zeroinitializer` that is taken for a string; a longer one stays unknown.
const MAX_ZEROED_BYTES: u32 = 1 << 12;

/// What an `@name` stands for.
#[derive(Clone, Copy)]
pub enum Symbol {
    Global(GlobalId),
    Function(FunctionId),
    /// A variable or an intrinsic outside our subset.
    Unknown,
}

/// The names declared at the top level.
#[derive(Default)]
pub struct Scope<'a> {
    symbols: FxHashMap<Cow<'a, str>, Symbol>,
    /// Named types, which are spelt like local values.
    pub types: FxHashSet<&'a str>,
    /// The functions that have a body, whether or not it has been read yet.
    pub definitions: FxHashSet<FunctionId>,
    pub attribute_groups: AttributeGroups<'a>,
}

impl Scope<'_> {
    /// Like [`Function::is_private`], for a function whose body may not have been read yet.
    pub fn is_private(&self, module: &Module, id: FunctionId) -> bool {
        let function = &module.functions[id];
        self.definitions.contains(&id)
            && function.linkage != Linkage::Exported
            && function.name != Name::MAIN
    }

    pub fn symbol(&self, token: Token<'_>) -> Parsed<Symbol> {
        let found = self.symbols.get(&*token.name()).copied();
        found.map_or_else(|| token.error(format!("{} is not declared", token.text)), Ok)
    }
}

/// A definition whose body is still to be read.
pub struct PendingBody<'a> {
    pub id: FunctionId,
    pub param_names: Vec<Option<Token<'a>>>,
    pub cursor: Cursor<'a>,
}

/// Reads a module from its text. The result has not been verified.
pub fn parse(text: &[u8]) -> Result<Module, ParseError> {
    let text = str::from_utf8(text).map_err(|error| ParseError {
        origin: Origin(error.valid_up_to() as u32),
        message: "the text is not UTF-8".into(),
    })?;
    let tokens = tokenize(text)?;
    let cursor = Cursor::new(text, &tokens);
    let mut reader = Reader {
        cursor,
        module: Module::default(),
        scope: Scope { attribute_groups: read_attribute_groups(cursor)?, ..Scope::default() },
        bodies: Vec::new(),
    };
    while reader.cursor.peek().kind != Kind::End {
        reader.item()?;
    }
    for pending in reader.bodies {
        body::read(&mut reader.module, &reader.scope, pending)?;
    }
    Ok(reader.module)
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    module: Module,
    scope: Scope<'a>,
    bodies: Vec<PendingBody<'a>>,
}

impl<'a> Reader<'a> {
    fn item(&mut self) -> Parsed<()> {
        let first = self.cursor.next();
        match (first.kind, first.text) {
            (Kind::Word, "define") => return self.function(true),
            (Kind::Word, "declare") => self.function(false)?,
            (Kind::Global, _) => {
                let symbol = self.read_global(first)?;
                self.declare(first, symbol)?;
            }
            (Kind::Local, _) => {
                self.cursor.expect("=")?;
                self.cursor.expect("type")?;
                self.scope.types.insert(first.text);
            }
            (Kind::Word, "module") => self.record_unsupported(None, first, "module asm"),
            (Kind::Word, "target") if self.cursor.eat("datalayout") => self.read_data_layout()?,
            (Kind::Word, "source_filename" | "target" | "attributes") | (Kind::Annotation, _) => {}
            (Kind::Word, comdat) if comdat.starts_with('$') => {}
            _ => return first.error("expected a function, a global or a declaration"),
        }
        self.cursor.skip_line()
    }

    fn declare(&mut self, name: Token<'a>, symbol: Symbol) -> Parsed<()> {
        match self.scope.symbols.insert(name.name(), symbol) {
            Some(_) => name.error(format!("{} is declared twice", name.text)),
            None => Ok(()),
        }
    }

    /// Records the first unsupported construct of the module, which belongs to `symbol`.
    fn record_unsupported(&mut self, symbol: Option<Token<'a>>, token: Token<'a>, text: &str) {
        self.module.unsupported_syntax.get_or_insert_with(|| UnsupportedSyntax {
            symbol: symbol.map(|name| name.name().into_owned()).unwrap_or_default(),
            origin: token.origin,
            text: text.to_owned(),
        });
    }

    /// Every target is little-endian, with pointers of 64 bits or, on a PIC, 16.
    fn read_data_layout(&mut self) -> Parsed<()> {
        self.cursor.expect("=")?;
        let layout = self.cursor.expect_kind(Kind::String, "a string")?;
        for entry in layout.name().split('-') {
            match entry.split(':').collect::<Vec<_>>()[..] {
                ["p" | "p0", "64", ..] => {}
                ["p" | "p0", "16", ..] => self.module.word = Word::Byte,
                ["E"] | ["p" | "p0", ..] => {
                    self.record_unsupported(None, layout, &format!("'{entry}' in the data layout"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// `global = NAME "=" attribute* ("constant" | "global" | "alias" | "ifunc") ...`
    ///
    /// Any instruction that uses an unknown global is opaque. An unused one is dropped only if no
    /// other module can see it, since one such as `llvm.global_ctors` has an effect by itself.
    fn read_global(&mut self, name: Token<'a>) -> Parsed<Symbol> {
        self.cursor.expect("=")?;
        let (mut is_exported, mut is_supported) = (true, true);
        while self.cursor.peek().kind == Kind::Word
            && !matches!(self.cursor.peek().text, "constant" | "global" | "alias" | "ifunc")
        {
            match self.cursor.read_attribute()?.0.text {
                "private" | "internal" | "external" => is_exported = false,
                "dso_local" | "hidden" | "unnamed_addr" | "local_unnamed_addr" => {}
                _ => is_supported = false,
            }
        }
        let bytes =
            if self.cursor.eat("constant") { self.read_string_constant(name)? } else { None };
        while bytes.is_some() && self.cursor.eat(",") {
            let (keyword, number) = self.cursor.read_attribute()?;
            if keyword.kind == Kind::Annotation {
                self.cursor.skip_group()?;
            } else {
                is_supported &= keyword.text == "align" && number <= Some(MAX_ALIGNMENT);
            }
        }
        if let Some(bytes) = bytes.filter(|_| is_supported) {
            let name = self.module.names.intern(&name.name());
            return Ok(Symbol::Global(self.module.globals.push(Global { name, bytes })));
        }
        if is_exported || !is_supported {
            self.record_unsupported(
                Some(name),
                name,
                "a global other than a plain string constant",
            );
        }
        Ok(Symbol::Unknown)
    }

    /// `string_constant = type ("c" STRING | "zeroinitializer")`
    fn read_string_constant(&mut self, name: Token<'a>) -> Parsed<Option<Vec<u8>>> {
        let storage = self.cursor.written_type()?.storage;
        let (Type::I8, Some(length)) = (storage.element, storage.length) else {
            return Ok(None);
        };
        let bytes = if self.cursor.eat("c") {
            self.cursor.expect_kind(Kind::String, "a string")?.bytes()
        } else if length <= MAX_ZEROED_BYTES && self.cursor.eat("zeroinitializer") {
            vec![0; length as usize]
        } else {
            return Ok(None);
        };
        if bytes.len() != length as usize {
            return name.error(format!("{} has {} bytes, not {length}", name.text, bytes.len()));
        }
        Ok(Some(bytes))
    }

    /// `function = attribute* type NAME "(" parameters ")" attribute* ["{" … "}"]`
    fn function(&mut self, has_body: bool) -> Parsed<()> {
        while self.cursor.peek().kind == Kind::Annotation {
            self.cursor.next();
        }
        let (mut linkage, mut private_convention) = (Linkage::Program, None);
        let (result, attributes) = self.cursor.read_attributed_type(|keyword| {
            match keyword.text {
                "internal" | "private" => linkage = Linkage::Private,
                "external" | "dso_local" | "dso_preemptable" | "default" | "hidden"
                | "protected" => {
                    if linkage == Linkage::Program {
                        linkage = Linkage::Exported;
                    }
                }
                text if is_private_convention(text) => private_convention = Some(keyword),
                text => return text == "ccc",
            }
            true
        })?;
        let name = self.cursor.expect_kind(Kind::Global, "the function's name")?;
        let mut function =
            Function::new(self.module.names.intern(&name.name()), result.value_type());
        (function.linkage, function.origin) = (linkage, name.origin);
        function.result_extension = attributes.extension;
        let mut unsupported = attributes.unsupported;
        let param_names = self.parameters(&mut function, &mut unsupported)?;
        if name.name().starts_with("llvm.") {
            return match intrinsic(&name.name()) {
                _ if has_body => name.error("an intrinsic cannot be defined"),
                Some(builtin) => {
                    let id = self.module.declare(builtin);
                    self.declare(name, Symbol::Function(id))
                }
                None => self.declare(name, Symbol::Unknown),
            };
        }
        let id = self.module.functions.push(function);
        self.declare(name, Symbol::Function(id))?;
        self.scope.definitions.extend(has_body.then_some(id));
        let is_end = |cursor: &Cursor| if has_body { cursor.at("{") } else { cursor.at_line_end() };
        let trailing =
            self.cursor.read_function_attributes(&self.scope.attribute_groups, is_end)?;
        let convention = private_convention.filter(|_| !self.scope.is_private(&self.module, id));
        if let Some(keyword) = convention.or(unsupported).or(trailing) {
            self.record_unsupported(Some(name), keyword, keyword.text);
        }
        if has_body {
            self.bodies.push(PendingBody { id, param_names, cursor: self.cursor });
            self.cursor.skip_group()?;
        }
        Ok(())
    }

    /// Reads a parameter list, and sets `unsupported` to its first such attribute unless it is set.
    fn parameters(
        &mut self,
        function: &mut Function,
        unsupported: &mut Option<Token<'a>>,
    ) -> Parsed<Vec<Option<Token<'a>>>> {
        let mut names = Vec::new();
        self.cursor.expect("(")?;
        while !self.cursor.eat(")") {
            if !names.is_empty() {
                self.cursor.expect(",")?;
            }
            if self.cursor.eat("...") {
                function.variadic = true;
                return self.cursor.expect(")").map(|()| names);
            }
            let ty = self.cursor.written_type()?;
            let attributes = self.cursor.read_value_attributes(|_| false, |_| false)?;
            *unsupported = unsupported.or(attributes.unsupported);
            function.add_param(ty.value_type(), ty.pointee, Name::NONE);
            function.params[names.len()].extension = attributes.extension;
            names.push((self.cursor.peek().kind == Kind::Local).then(|| self.cursor.next()));
        }
        Ok(names)
    }
}

/// The builtin that an intrinsic is, under its name for typed or for opaque pointers.
fn intrinsic(name: &str) -> Option<Builtin> {
    let is_it = |builtin: &Builtin| {
        name == builtin.symbol() || name == builtin.symbol().replace("p0i8", "p0")
    };
    Builtin::ALL.into_iter().find(is_it)
}
