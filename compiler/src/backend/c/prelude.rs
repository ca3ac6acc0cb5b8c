//! The top of a file: its assumptions, and only those helpers and pragmas that its code needs.

use std::collections::BTreeSet;
use std::fmt;

const ASSUMPTIONS: &str = r#"
_Static_assert(-1u == 0xffffffffu, "an int has 32 bits");
_Static_assert((int)0xfffffffeu == -2 && (signed char)254 == -2, "narrowing keeps the low bits");
"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Printf,
    Add,
    Subtract,
    Multiply,
    /// A comparison or a test whose result a C compiler may be able to foretell.
    Tautologies,
    /// A subscript, which may be wild in code that never runs.
    Subscripts,
    /// A division by what may be a constant zero, in code that never runs.
    Divisors,
    Recursion,
    /// A format that is not plainly right for its arguments.
    Formats,
    /// A function under its own name, which the C library may declare with other types.
    OwnNames,
}

impl Need {
    fn declaration(self) -> Option<String> {
        let helper = |name, sign| {
            format!(
                "static inline int {name}(int a, int b) {{ return (int)((unsigned)a {sign} (unsigned)b); }}"
            )
        };
        match self {
            Need::Printf => Some("int printf(const char *format, ...);".into()),
            Need::Add => Some(helper("wrap_add", '+')),
            Need::Subtract => Some(helper("wrap_sub", '-')),
            Need::Multiply => Some(helper("wrap_mul", '*')),
            _ => None,
        }
    }

    /// The warnings of gcc and clang that would be about the USC program, not about this C.
    fn warnings(self) -> &'static str {
        match self {
            Need::Tautologies => {
                "type-limits bool-compare tautological-compare constant-logical-operand"
            }
            Need::Subscripts => {
                "array-bounds uninitialized maybe-uninitialized stringop-overflow aggressive-loop-optimizations"
            }
            Need::Divisors => "div-by-zero overflow",
            Need::Recursion => "infinite-recursion",
            Need::Formats => {
                "format format-extra-args format-zero-length format-security format-contains-nul format-overflow"
            }
            Need::OwnNames => "builtin-declaration-mismatch incompatible-library-redeclaration",
            Need::Printf | Need::Add | Need::Subtract | Need::Multiply => "",
        }
    }
}

#[derive(Default)]
pub struct Needs(BTreeSet<Need>);

impl Needs {
    pub fn add(&mut self, need: Need) {
        self.0.insert(need);
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(ASSUMPTIONS)?;
        let warnings: Vec<_> =
            self.0.iter().flat_map(|need| need.warnings().split_whitespace()).collect();
        if !warnings.is_empty() {
            f.write_str("\n#ifdef __GNUC__ /* These would criticise the USC source, which must be kept as it is. */\n")?;
            // The first two excuse whichever of the rest a compiler does not know.
            for warning in ["pragmas", "unknown-warning-option"].iter().chain(&warnings) {
                writeln!(f, "#pragma GCC diagnostic ignored \"-W{warning}\"")?;
            }
            f.write_str("#endif\n")?;
        }
        let declarations: Vec<_> = self.0.iter().filter_map(|need| need.declaration()).collect();
        if declarations.is_empty() { Ok(()) } else { writeln!(f, "\n{}", declarations.join("\n")) }
    }
}
