//! The instruction set as a table: each mnemonic's spelling, encoding, operands and effects.

/// The operands that a mnemonic takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A register, and whether the result goes to W or back to the register.
    Directed,
    /// A register, which is written.
    Written,
    /// A register and the number of a bit.
    Bit,
    /// A byte.
    Literal,
    /// A label or a routine.
    Target,
    /// A way to use an FSR.
    Indirect,
    /// None.
    Bare,
}

const NONE: u8 = 0;
pub(super) const W: u8 = 1;
pub(super) const C: u8 = 2;
pub(super) const Z: u8 = 4;

/// One row of the table. The masks leave out what depends on the operands.
pub(super) struct Facts {
    name: &'static str,
    pub opcode: u16,
    form: Form,
    pub reads: u8,
    pub writes: u8,
}

macro_rules! mnemonics {
    ($($variant:ident $name:literal $opcode:literal $form:ident $reads:expr, $writes:expr;)*) => {
        /// What an instruction does. `Label` marks a place, and takes no room.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Mnemonic {
            $(#[doc = concat!("`", $name, "`")] $variant),*
        }

        impl Mnemonic {
            /// Every mnemonic.
            pub const ALL: &[Mnemonic] = &[$(Mnemonic::$variant),*];
        }

        const TABLE: &[Facts] = &[$(Facts {
            name: $name, opcode: $opcode, form: Form::$form, reads: $reads, writes: $writes
        }),*];
    };
}

mnemonics! {
    Addwf  "addwf"  0x0700 Directed W,     C | Z;
    Addwfc "addwfc" 0x3D00 Directed W | C, C | Z;
    Subwf  "subwf"  0x0200 Directed W,     C | Z;
    Subwfb "subwfb" 0x3B00 Directed W | C, C | Z;
    Andwf  "andwf"  0x0500 Directed W,     Z;
    Iorwf  "iorwf"  0x0400 Directed W,     Z;
    Xorwf  "xorwf"  0x0600 Directed W,     Z;
    Comf   "comf"   0x0900 Directed NONE,  Z;
    Decf   "decf"   0x0300 Directed NONE,  Z;
    Incf   "incf"   0x0A00 Directed NONE,  Z;
    Decfsz "decfsz" 0x0B00 Directed NONE,  NONE;
    Incfsz "incfsz" 0x0F00 Directed NONE,  NONE;
    Movf   "movf"   0x0800 Directed NONE,  Z;
    Swapf  "swapf"  0x0E00 Directed NONE,  NONE;
    Rlf    "rlf"    0x0D00 Directed C,     C;
    Rrf    "rrf"    0x0C00 Directed C,     C;
    Lslf   "lslf"   0x3500 Directed NONE,  C | Z;
    Lsrf   "lsrf"   0x3600 Directed NONE,  C | Z;
    Asrf   "asrf"   0x3700 Directed NONE,  C | Z;
    Movwf  "movwf"  0x0080 Written  W,     NONE;
    Clrf   "clrf"   0x0180 Written  NONE,  Z;
    Bcf    "bcf"    0x1000 Bit      NONE,  NONE;
    Bsf    "bsf"    0x1400 Bit      NONE,  NONE;
    Btfsc  "btfsc"  0x1800 Bit      NONE,  NONE;
    Btfss  "btfss"  0x1C00 Bit      NONE,  NONE;
    Movlw  "movlw"  0x3000 Literal  NONE,  W;
    Addlw  "addlw"  0x3E00 Literal  W,     W | C | Z;
    Sublw  "sublw"  0x3C00 Literal  W,     W | C | Z;
    Andlw  "andlw"  0x3900 Literal  W,     W | Z;
    Iorlw  "iorlw"  0x3800 Literal  W,     W | Z;
    Xorlw  "xorlw"  0x3A00 Literal  W,     W | Z;
    Retlw  "retlw"  0x3400 Literal  NONE,  W;
    Movlb  "movlb"  0x0020 Literal  NONE,  NONE;
    Movlp  "movlp"  0x3180 Literal  NONE,  NONE;
    Moviw  "moviw"  0x0010 Indirect NONE,  W | Z;
    Movwi  "movwi"  0x0018 Indirect W,     NONE;
    Goto   "goto"   0x2800 Target   NONE,  NONE;
    Call   "call"   0x2000 Target   NONE,  W | C | Z;
    Return "return" 0x0008 Bare     NONE,  NONE;
    Nop    "nop"    0x0000 Bare     NONE,  NONE;
    Label  ":"      0x0000 Target   NONE,  NONE;
}

impl Mnemonic {
    pub(super) fn facts(self) -> &'static Facts {
        &TABLE[self as usize]
    }

    /// Its spelling.
    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// The operands that it takes.
    pub fn form(self) -> Form {
        self.facts().form
    }

    /// Whether it may skip the next instruction.
    pub fn is_skip(self) -> bool {
        matches!(self, Self::Btfsc | Self::Btfss | Self::Decfsz | Self::Incfsz)
    }

    /// Whether control simply passes through it, with the same bank and page.
    pub fn is_plain(self) -> bool {
        let steers = matches!(self, Self::Return | Self::Retlw | Self::Movlb | Self::Movlp);
        !steers && !self.is_skip() && self.form() != Form::Target
    }

    /// Whether the classic core lacks it.
    pub fn is_enhanced(self) -> bool {
        use Mnemonic::*;
        matches!(self, Addwfc | Subwfb | Lslf | Lsrf | Asrf | Movlb | Movlp | Moviw | Movwi)
    }
}
