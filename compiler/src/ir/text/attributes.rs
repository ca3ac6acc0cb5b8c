//! Reads attributes and flags against lists of those that are safe to drop.
//!
//! A keyword is on a list only if a program without it behaves the same whenever the original is
//! defined: it is an optimisation hint, or a promise whose violation is undefined behaviour. Any
//! other keyword is returned to the caller, which makes the construct opaque or unsupported.

use rustc_hash::FxHashMap;

use super::Parsed;
use super::cursor::Cursor;
use super::lexer::{Kind, Token};
use crate::ir::Extension;

/// The largest alignment that is accepted. It is that of the stack pointer and of functions.
pub const MAX_ALIGNMENT: i64 = 16;

/// Flags that make a result poison, and fast-math flags.
#[rustfmt::skip]
pub const INSTRUCTION_FLAGS: &[&str] = &[
    "nuw", "nsw", "nusw", "exact", "disjoint", "nneg", "samesign", "inbounds",
    "fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc",
];

/// Attributes of parameters, arguments and results that do not affect how they are passed.
#[rustfmt::skip]
const VALUE_ATTRIBUTES: &[&str] = &[
    "align", "allocalign", "allocptr", "captures", "dead_on_return", "dead_on_unwind",
    "dereferenceable", "dereferenceable_or_null", "immarg", "initializes", "noalias", "nocapture",
    "noext", "nofpclass", "nofree", "nonnull", "noundef", "range", "readnone", "readonly",
    "returned", "writable", "writeonly",
];

/// Attributes of functions and calls. String attributes have their quotes.
#[rustfmt::skip]
const FUNCTION_ATTRIBUTES: &[&str] = &[
    "allockind", "allocsize", "alwaysinline", "argmemonly", "builtin", "cold", "convergent",
    "denormal_fpenv", "hot", "inaccessiblemem_or_argmemonly", "inaccessiblememonly", "inlinehint",
    "local_unnamed_addr", "memory", "minsize", "mustprogress", "nobuiltin", "nocallback",
    "nocreateundeforpoison", "nofree", "noimplicitfloat", "noinline", "nomerge", "nonlazybind",
    "nooutline", "noprofile", "norecurse", "noredzone", "noreturn", "nosync", "nounwind",
    "optdebug", "optnone", "optsize", "readnone", "readonly", "speculatable", "ssp", "sspstrong",
    "unnamed_addr", "uwtable", "willreturn", "writeonly",
    "\"alloc-family\"", "\"correctly-rounded-divide-sqrt-fp-math\"", "\"darwin-stkchk-strong-link\"",
    "\"disable-tail-calls\"", "\"frame-pointer\"", "\"less-precise-fpmad\"",
    "\"min-legal-vector-width\"", "\"no-builtins\"", "\"no-frame-pointer-elim\"",
    "\"no-frame-pointer-elim-non-leaf\"", "\"no-infs-fp-math\"", "\"no-jump-tables\"",
    "\"no-nans-fp-math\"", "\"no-signed-zeros-fp-math\"", "\"no-trapping-math\"", "\"probe-stack\"",
    "\"stack-protector-buffer-size\"", "\"target-cpu\"", "\"target-features\"", "\"tune-cpu\"",
    "\"unsafe-fp-math\"", "\"use-soft-float\"",
];

/// What a run of attributes requires of a parameter, an argument or a result.
#[derive(Clone, Copy, Default)]
pub struct Attributes<'a> {
    pub extension: Extension,
    /// The first keyword that cannot be dropped.
    pub unsupported: Option<Token<'a>>,
}

/// For each group `#N`, its first attribute that cannot be dropped, if it has one.
pub type AttributeGroups<'a> = FxHashMap<&'a str, Token<'a>>;

/// Reads every `attributes #N = { ... }`, which may follow the uses of the group.
pub fn read_attribute_groups<'a>(mut cursor: Cursor<'a>) -> Parsed<AttributeGroups<'a>> {
    let mut groups = AttributeGroups::default();
    while cursor.peek().kind != Kind::End {
        let token = cursor.next();
        if (token.kind, token.text) == (Kind::Word, "attributes") {
            let name = cursor.expect_kind(Kind::Annotation, "an attribute group such as '#0'")?;
            cursor.expect("=")?;
            cursor.expect("{")?;
            let unsupported = cursor.read_function_attributes(&groups, |it| it.at("}"))?;
            groups.extend(unsupported.map(|attribute| (name.text, attribute)));
        }
    }
    Ok(groups)
}

impl<'a> Cursor<'a> {
    /// Reads one attribute or flag, and returns its keyword and its numeric argument, if any.
    pub fn read_attribute(&mut self) -> Parsed<(Token<'a>, Option<i64>)> {
        let keyword = self.peek();
        self.skip_group()?;
        let has_value = self.eat("=");
        let takes_number = has_value || matches!(keyword.text, "align" | "cc");
        let number = takes_number.then(|| self.integer()).flatten();
        if self.at("(") || (has_value && number.is_none()) {
            self.skip_group()?;
        }
        Ok((keyword, number))
    }

    /// Reads the flags and attributes of a value, up to a word for which `is_end` is true or a
    /// token that is not a word. `accept` is offered each keyword that is on no list.
    pub fn read_value_attributes(
        &mut self,
        is_end: impl Fn(&str) -> bool,
        mut accept: impl FnMut(Token<'a>) -> bool,
    ) -> Parsed<Attributes<'a>> {
        let mut attributes = Attributes::default();
        while self.peek().kind == Kind::Word && !is_end(self.peek().text) {
            let (keyword, _) = self.read_attribute()?;
            match keyword.text {
                "signext" => attributes.extension = Extension::Sign,
                "zeroext" => attributes.extension = Extension::Zero,
                text if INSTRUCTION_FLAGS.contains(&text) || VALUE_ATTRIBUTES.contains(&text) => {}
                _ if accept(keyword) => {}
                _ => _ = attributes.unsupported.get_or_insert(keyword),
            }
        }
        Ok(attributes)
    }

    /// Reads the attributes after a parameter or argument list until `is_end`, and returns the
    /// first that cannot be dropped.
    pub fn read_function_attributes(
        &mut self,
        groups: &AttributeGroups<'a>,
        is_end: impl Fn(&Self) -> bool,
    ) -> Parsed<Option<Token<'a>>> {
        let mut unsupported = None;
        while !is_end(self) {
            let (keyword, number) = self.read_attribute()?;
            let is_droppable = match keyword.text {
                "align" => number <= Some(MAX_ALIGNMENT),
                text => FUNCTION_ATTRIBUTES.contains(&text) || text.starts_with("\"no-builtin-"),
            };
            // LLVM allows any metadata attachment to be dropped.
            unsupported = unsupported.or(match keyword.kind {
                Kind::Annotation => groups.get(keyword.text).copied(),
                _ => (!is_droppable).then_some(keyword),
            });
        }
        Ok(unsupported)
    }
}

/// Whether `keyword` is a calling convention that LLVM's optimiser gives to private functions. All
/// calls of such a function are compiled together, so they can use the C convention instead.
pub fn is_private_convention(keyword: &str) -> bool {
    matches!(keyword, "fastcc" | "coldcc")
}
