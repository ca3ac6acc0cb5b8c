//! Builds lines of assembly from pieces, which is several times as quick as `write!`.

use core::fmt::NumBuffer;

/// Something that can be written as part of a line.
pub trait Piece {
    fn write(self, text: &mut String);
}

impl Piece for &str {
    #[inline]
    fn write(self, text: &mut String) {
        text.push_str(self);
    }
}

impl Piece for i64 {
    fn write(self, text: &mut String) {
        text.push_str(self.format_into(&mut NumBuffer::new()));
    }
}

impl Piece for u32 {
    fn write(self, text: &mut String) {
        i64::from(self).write(text);
    }
}

impl<P: Piece> Piece for Option<P> {
    fn write(self, text: &mut String) {
        if let Some(piece) = self {
            piece.write(text);
        }
    }
}

/// A tuple is its pieces, one after the other.
macro_rules! tuple_piece {
    ($($piece:ident $position:tt),+) => {
        impl<$($piece: Piece),+> Piece for ($($piece,)+) {
            #[inline]
            fn write(self, text: &mut String) {
                $(self.$position.write(text);)+
            }
        }
    };
}
tuple_piece!(A 0, B 1);
tuple_piece!(A 0, B 1, C 2);
tuple_piece!(A 0, B 1, C 2, D 3);

/// Bytes as a string in quotes.
pub struct Quoted<'a>(pub &'a [u8]);

impl Piece for Quoted<'_> {
    fn write(self, text: &mut String) {
        text.push('"');
        for &byte in self.0 {
            match byte {
                b'\n' => text.push_str("\\n"),
                b'"' | b'\\' => text.extend(['\\', byte.into()]),
                // Apple's assembler runs the C preprocessor, which would see a trigraph.
                b'?' if text.ends_with('?') => text.push_str("\\077"),
                b' '..=b'~' => text.push(byte.into()),
                _ => {
                    text.push('\\');
                    text.extend([6, 3, 0].map(|shift| char::from(b'0' + (byte >> shift & 7))));
                }
            }
        }
        text.push('"');
    }
}

/// Adds a line to a [`Writer`](super::Writer): a mnemonic or a directive, and then its operands.
macro_rules! emit {
    ($out:expr, $mnemonic:expr $(, $first:expr $(, $rest:expr)*)?) => {{
        use $crate::backend::native::emit::Piece;
        ("\t", $mnemonic).write(&mut $out.text);
        $(
            ("\t", $first).write(&mut $out.text);
            $((", ", $rest).write(&mut $out.text);)*
        )?
        $out.text.push('\n');
    }};
}
pub(in crate::backend::native) use emit;
