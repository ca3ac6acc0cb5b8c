//! A peephole rule, and how it matches code.

use crate::backend::pic::code::{File, Form, Instruction, Location, Mnemonic, Operand};

/// Wildcards run from `%0` to `%9`.
pub const WILDCARDS: usize = 10;

/// What a wildcard stands for, which follows from where it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A byte of RAM or, in a bit test, any register. No two wildcards stand for the same one.
    Register,
    /// A byte.
    Literal,
    /// The number of a bit.
    Bit,
    /// `w` or `f`.
    Destination,
    /// A label.
    Label,
    /// What a `call` calls.
    Routine,
    /// A mnemonic that takes a register and a destination, and is no skip.
    Mnemonic,
    /// A whole instruction that is no skip.
    Instruction,
}

/// What a wildcard stands for in one match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// An operand.
    Operand(Operand),
    /// A mnemonic.
    Mnemonic(Mnemonic),
    /// A whole instruction.
    Instruction(Instruction),
}

/// The binding of each wildcard.
pub type Bindings = [Option<Binding>; WILDCARDS];

/// A part of a rule that is either spelt out or a wildcard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot<T> {
    Fixed(T),
    Wild(usize),
}

/// One line of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pattern {
    Any(usize),
    Parts(Slot<Mnemonic>, [Slot<Operand>; 2]),
}

impl Pattern {
    pub fn mnemonic(&self) -> Option<Mnemonic> {
        if let Pattern::Parts(Slot::Fixed(mnemonic), _) = *self { Some(mnemonic) } else { None }
    }

    fn matches(&self, instruction: &Instruction, bindings: &mut Bindings) -> bool {
        let own = instruction.mnemonic;
        let (mnemonic, operands) = match *self {
            Pattern::Any(wildcard) => {
                let whole = Binding::Instruction(Instruction { origin: None, ..*instruction });
                return !own.is_skip() && own != Mnemonic::Label && bind(bindings, wildcard, whole);
            }
            Pattern::Parts(mnemonic, operands) => (mnemonic, operands),
        };
        let is_alike = match mnemonic {
            Slot::Fixed(wanted) => own == wanted,
            Slot::Wild(wildcard) => {
                own.form() == Form::Directed
                    && !own.is_skip()
                    && bind(bindings, wildcard, Binding::Mnemonic(own))
            }
        };
        let tests_bit = matches!(own, Mnemonic::Btfsc | Mnemonic::Btfss);
        is_alike
            && operands.iter().zip(instruction.operands).all(|(slot, operand)| match *slot {
                Slot::Fixed(wanted) => operand == wanted,
                // Reading or writing a special register can do more than move a byte.
                Slot::Wild(_)
                    if matches!(operand, Operand::File(File::Special(_))) && !tests_bit =>
                {
                    false
                }
                Slot::Wild(wildcard) => bind(bindings, wildcard, Binding::Operand(operand)),
            })
    }

    fn fill(&self, bindings: &Bindings) -> Option<Instruction> {
        let operand = |slot| match slot {
            Slot::Fixed(operand) => Some(operand),
            Slot::Wild(wildcard) => operand_of(bindings, wildcard),
        };
        let (mnemonic, [first, second]) = match *self {
            Pattern::Parts(Slot::Fixed(mnemonic), operands) => (mnemonic, operands),
            Pattern::Parts(Slot::Wild(wildcard), operands) => match bindings[wildcard]? {
                Binding::Mnemonic(mnemonic) => (mnemonic, operands),
                _ => return None,
            },
            Pattern::Any(wildcard) => match bindings[wildcard]? {
                Binding::Instruction(instruction) => return Some(instruction),
                _ => return None,
            },
        };
        Some(Instruction::new(mnemonic, operand(first)?, operand(second)?))
    }
}

fn bind(bindings: &mut Bindings, wildcard: usize, binding: Binding) -> bool {
    if bindings[wildcard].is_none() {
        let is_register = matches!(binding, Binding::Operand(Operand::File(_)));
        if is_register && bindings.contains(&Some(binding)) {
            return false;
        }
        bindings[wildcard] = Some(binding);
    }
    bindings[wildcard] == Some(binding)
}

fn operand_of(bindings: &Bindings, wildcard: usize) -> Option<Operand> {
    if let Binding::Operand(operand) = bindings[wildcard]? { Some(operand) } else { None }
}

/// Some code, something better, and what must be dead for the two to be the same.
#[derive(Clone, Debug)]
pub struct Rule {
    /// What `-V` calls it.
    pub name: String,
    /// What each wildcard stands for.
    pub kinds: [Option<Kind>; WILDCARDS],
    pub(super) target: Vec<Pattern>,
    pub(super) replacement: Vec<Pattern>,
    pub(super) dead: Vec<Slot<Location>>,
}

/// A rule with its wildcards filled in.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The code that is replaced.
    pub target: Vec<Instruction>,
    /// What replaces it.
    pub replacement: Vec<Instruction>,
    /// What the two may leave different.
    pub dead: Vec<Location>,
}

impl Rule {
    /// Fills in the wildcards, if each has a binding of its kind.
    pub fn instantiate(&self, bindings: &Bindings) -> Option<Instance> {
        let fill = |side: &[Pattern]| -> Option<_> {
            side.iter().map(|pattern| pattern.fill(bindings)).collect()
        };
        let location = |slot: &Slot<Location>| match *slot {
            Slot::Fixed(location) => Some(location),
            Slot::Wild(wildcard) => match operand_of(bindings, wildcard)? {
                Operand::File(file) => Some(Location::File(file)),
                _ => None,
            },
        };
        let dead = self.dead.iter().map(location).collect::<Option<_>>()?;
        Some(Instance { target: fill(&self.target)?, replacement: fill(&self.replacement)?, dead })
    }

    /// Whether the classic core lacks one of the instructions that it spells out.
    pub fn is_enhanced(&self) -> bool {
        let patterns = self.target.iter().chain(&self.replacement);
        patterns.filter_map(Pattern::mnemonic).any(Mnemonic::is_enhanced)
    }

    /// The instance whose target is the end of `code`, if there is one.
    #[inline]
    pub(super) fn match_end(&self, code: &[Instruction]) -> Option<Instance> {
        let window = &code[code.len().checked_sub(self.target.len())?..];
        let pairs = || self.target.iter().zip(window);
        // Nearly every attempt fails here, before there are bindings to set up.
        if pairs().any(|(pattern, own)| pattern.mnemonic().is_some_and(|it| it != own.mnemonic)) {
            return None;
        }
        let mut bindings = [None; WILDCARDS];
        let fits = pairs().all(|(pattern, own)| pattern.matches(own, &mut bindings));
        fits.then(|| self.instantiate(&bindings))?
    }
}
