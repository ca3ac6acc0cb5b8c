//! Named features of programs: one vocabulary for what the generator may write, what is fair to
//! ask of an outside compiler, where C agrees with USC, and what a finding has in common with others.

mod spelling;
mod structure;
#[cfg(test)]
mod tests;

use std::fmt;
use std::str::FromStr;

use enumset::{EnumSet, EnumSetType, enum_set};
use uscc::syntax::ast::Program;

pub(crate) use spelling::features as of_spelling;
pub use structure::{C_KEYWORDS, LIBRARY_NAMES, MANY_ARGUMENTS, MANY_VARIABLES};

/// A set of features.
pub type Features = EnumSet<Feature>;

macro_rules! features {
    ($($feature:ident $name:literal $description:literal,)*) => {
        /// Something that a program may do or contain.
        #[derive(EnumSetType, Debug, Hash, PartialOrd, Ord)]
        pub enum Feature {
            $(#[doc = $description] $feature,)*
        }

        impl Feature {
            /// Its name on the command line.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$feature => $name,)*
                }
            }

            /// What it means, in one line.
            pub fn description(self) -> &'static str {
                match self {
                    $(Self::$feature => $description,)*
                }
            }
        }
    };
}

features! {
    If "if" "an `if` statement",
    Else "else" "an `else` branch",
    Loops "loops" "a `while` loop",
    NestedLoops "nested-loops" "a loop inside a loop of the same function",
    EmptyStatements "empty-statements" "a lone `;` or an empty block",
    InnerDeclarations "inner-declarations" "a declaration in a nested block",
    Shadowing "shadowing" "a variable that hides another name",
    Uninitialised "uninitialised" "a scalar declared with no initialiser",
    Copies "copies" "a variable assigned or initialised from another, as in `x = y`",
    ManyVariables "many-variables" "more than 12 scalars declared in one block",
    Functions "functions" "a function other than `main`",
    VoidFunctions "void-functions" "a function with no result",
    VoidReturn "void-return" "a written `return;`",
    Recursion "recursion" "a function that calls itself",
    TailCalls "tail-calls" "a `return` of a call's result",
    ManyArguments "many-arguments" "more than 6 parameters or arguments",
    Chars "chars" "a variable, array or result of type `char`",
    CharConstants "char-constants" "a character constant",
    Strings "strings" "a string other than a format",
    Formats "formats" "a `printf` conversion other than plain `%d`, `%c` and `%s`",
    Arrays "arrays" "an array",
    ArrayParameters "array-parameters" "an array as a parameter",
    AddressOf "address-of" "`&a[i]`",
    ComputedAddress "computed-address" "`&a[i]` where `i` is not a constant",
    Multiplication "multiplication" "`*`",
    Division "division" "`/` or `%`",
    Increments "increments" "`++` or `--`",
    IncrementValues "increment-values" "`++` or `--` whose value is used",
    Not "not" "`!`",
    ShortCircuit "short-circuit" "`&&` or `||`",
    ShortCircuitValues "short-circuit-values" "`&&` or `||` other than as a whole condition",
    ComparisonValues "comparison-values" "a comparison or `!` used as a number",
    NumberConditions "number-conditions" "a number used as a truth value, as in `if (x)`",
    ConstantConditions "constant-conditions" "a condition made of constants alone",
    ConstantOperands "constant-operands" "an operator applied to constants alone",
    LargeConstants "large-constants" "a constant that does not fit in 16 bits",
    Chains "chains" "three or more operands on one level, as in `a - b + c`",
    MixedPrecedence "mixed-precedence" "operators of two levels with no parentheses between",
    EarlyReturn "early-return" "a `return` that is not its function's last statement",
    DeadCode "dead-code" "a statement straight after a `return`",
    ShortInitialiser "short-initialiser" "a string that does not fill the array it initialises",
    EvaluationOrder "evaluation-order" "a result that depends on the order of operands",
    MixedComparisons "mixed-comparisons" "`<` or `>` after `==` or `!=`, with no parentheses",
    LeastInt "least-int" "the constant -2147483648",
    CKeywords "c-keywords" "a name that C reserves, such as `for`",
    LibraryNames "library-names" "a function named like one of the C library's",
    OddCharacters "odd-characters" "text that C reads differently, such as `'\\'` or a trigraph",
    PrintfValue "printf-value" "a use of the result of `printf`",
    SurplusArguments "surplus-arguments" "a `printf` with more arguments than its format uses",
    NegativeIndex "negative-index" "an index that reaches back before the start of `&a[i]`",
    OddFile "odd-file" "a byte order mark, a NUL, a line break in a string or an unended comment",
    ExtremeNesting "extreme-nesting" "nesting over 100 deep, or over 200 operands on one level",
}

impl Feature {
    /// Where the course's own compiler misbehaves, or correct ones may differ. No outside
    /// compiler is judged on these by default.
    pub const UNFAIR: Features = enum_set!(
        Feature::EarlyReturn
            | Feature::DeadCode
            | Feature::ShortInitialiser
            | Feature::EvaluationOrder
            | Feature::LibraryNames
            | Feature::PrintfValue
            | Feature::SurplusArguments
            | Feature::NegativeIndex
            | Feature::OddFile
            | Feature::ExtremeNesting
    );

    /// Where `gcc -fwrapv -fsigned-char` may refuse a program or give another result.
    pub const UNLIKE_C: Features = enum_set!(
        Feature::EvaluationOrder
            | Feature::MixedComparisons
            | Feature::LeastInt
            | Feature::CKeywords
            | Feature::LibraryNames
            | Feature::OddCharacters
            | Feature::OddFile
    );

    /// The features that a program cannot have this one without.
    pub fn prerequisites(self) -> Features {
        use Feature::*;
        match self {
            Else => If.into(),
            NestedLoops => Loops.into(),
            Shadowing => InnerDeclarations.into(),
            VoidFunctions | Recursion | TailCalls | LibraryNames => Functions.into(),
            VoidReturn => VoidFunctions | Functions,
            ArrayParameters => Arrays | Functions,
            AddressOf => Arrays.into(),
            ComputedAddress => AddressOf | Arrays,
            IncrementValues => Increments.into(),
            ShortCircuitValues => ShortCircuit.into(),
            DeadCode => EarlyReturn.into(),
            ShortInitialiser => Strings | Chars | Arrays,
            MixedComparisons => Chains | ComparisonValues,
            LeastInt => LargeConstants.into(),
            OddCharacters => CharConstants.into(),
            _ => Features::new(),
        }
    }
}

/// The features that show in the text of a valid program, whether or not they ever run.
/// [`crate::oracle::Run::features`] has the others.
pub fn of_text(source: &[u8], program: &Program) -> Features {
    spelling::features(source) | structure::features(source, program)
}

/// The names of some features, with commas between.
pub fn names(features: Features) -> String {
    features.iter().map(Feature::name).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that no feature has.
#[derive(Debug, thiserror::Error)]
#[error(
    "no feature has this name; did you mean '{nearest}'? `uscheck gen --list-features` lists them"
)]
pub struct UnknownFeature {
    nearest: Feature,
}

impl FromStr for Feature {
    type Err = UnknownFeature;

    fn from_str(name: &str) -> Result<Feature, UnknownFeature> {
        let name = name.to_ascii_lowercase().replace('_', "-");
        let nearest = uscc::spelling::nearest(&name, Features::all(), |feature| feature.name());
        let (nearest, _) = nearest.expect("there are features");
        if nearest.name() == name { Ok(nearest) } else { Err(UnknownFeature { nearest }) }
    }
}

impl serde::Serialize for Feature {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> serde::Deserialize<'de> for Feature {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
