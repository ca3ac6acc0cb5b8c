//! `printf` as glibc has it, for `%d %i %u %x %X %o %c %s %%` with flags, width, precision, and
//! the length modifiers `h` and `hh`.

use std::io::{self, Read, Write};

/// The arguments after the format, taken one at a time.
pub trait Arguments {
    /// Why an argument could not be had, or the call failed.
    type Error: From<io::Error> + From<UnsupportedFormat>;

    /// The next argument, as an integer.
    fn int(&mut self) -> Result<i32, Self::Error>;

    /// The next argument, as a string: its bytes before the zero, but no more than `most`.
    fn string(&mut self, most: usize) -> Result<&[u8], Self::Error>;
}

/// A conversion that this `printf` does not know, as it was written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the printf format '{0}' is not supported; use %d %i %u %x %X %o %c %s or %%")]
pub struct UnsupportedFormat(pub String);

/// One conversion: `"%" flag* [width] ["." [precision]] ["h" | "hh"] letter`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion<'a> {
    /// Any of `-`, `+`, space, `#` and `0`.
    pub flags: &'a [u8],
    /// The least number of bytes to print.
    pub width: Option<Count>,
    /// The least number of digits, or the most bytes of a string.
    pub precision: Option<Count>,
    /// The number of low bits of an integer argument that are printed: 8 for `hh`, 16 for `h`, or 32.
    pub argument_bits: u32,
    /// One of `diuxXocs%`.
    pub letter: u8,
}

/// A width or a precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// Written in the format.
    Fixed(i32),
    /// Written `*`, and so taken from the arguments.
    Argument,
}

/// A part of a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// Bytes printed as they are.
    Text(&'a [u8]),
    /// A conversion.
    Conversion(Conversion<'a>),
}

/// Splits a format into its parts.
pub fn pieces(mut format: &[u8]) -> impl Iterator<Item = Result<Piece<'_>, UnsupportedFormat>> {
    std::iter::from_fn(move || {
        let whole = format;
        if *format.first()? != b'%' {
            return Some(Ok(Piece::Text(take_while(&mut format, |byte| byte != b'%'))));
        }
        Some(conversion(&mut format).map(Piece::Conversion).ok_or_else(|| {
            let written = &whole[..whole.len() - std::mem::take(&mut format).len()];
            UnsupportedFormat(written.escape_ascii().to_string())
        }))
    })
}

fn take_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|&&byte| wanted(byte)).count());
    taken
}

fn eat(rest: &mut &[u8], byte: u8) -> bool {
    rest.strip_prefix(&[byte]).map(|after| *rest = after).is_some()
}

fn conversion<'a>(rest: &mut &'a [u8]) -> Option<Conversion<'a>> {
    eat(rest, b'%');
    let flags = take_while(rest, |byte| b"-+ #0".contains(&byte));
    let width = Some(count(rest)?).filter(|&width| width != Count::Fixed(0));
    let precision = if eat(rest, b'.') { Some(count(rest)?) } else { None };
    let length_modifier = take_while(rest, |byte| b"hlLqjzt".contains(&byte));
    let letter = *rest.split_off_first()?;
    let argument_bits = match length_modifier {
        b"" if b"diuxXocs%".contains(&letter) => 32,
        b"h" if b"diuxXo".contains(&letter) => 16,
        b"hh" if b"diuxXo".contains(&letter) => 8,
        _ => return None,
    };
    Some(Conversion { flags, width, precision, argument_bits, letter })
}

/// Reads `*` or any number of digits. Gives `None` if the number is too large.
fn count(rest: &mut &[u8]) -> Option<Count> {
    if eat(rest, b'*') {
        return Some(Count::Argument);
    }
    let mut digits = take_while(rest, |byte| byte.is_ascii_digit()).iter();
    let append =
        |number: i32, digit: &u8| number.checked_mul(10)?.checked_add((digit - b'0').into());
    digits.try_fold(0, append).map(Count::Fixed)
}

/// Prints a format with its arguments, and counts the bytes.
pub fn write<A: Arguments>(
    format: &[u8],
    arguments: &mut A,
    out: &mut dyn Write,
) -> Result<usize, A::Error> {
    let mut printed = 0;
    for piece in pieces(format) {
        printed += match piece? {
            Piece::Text(text) => out.write_all(text).map(|()| text.len())?,
            Piece::Conversion(conversion) => conversion.write(arguments, out)?,
        };
    }
    Ok(printed)
}

/// The text of one conversion, before it is padded with spaces.
#[derive(Default)]
struct Field<'a> {
    prefix: &'a [u8],
    zeros: usize,
    body: &'a [u8],
}

impl Conversion<'_> {
    fn has(self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn write<A: Arguments>(
        self,
        arguments: &mut A,
        out: &mut dyn Write,
    ) -> Result<usize, A::Error> {
        let mut resolve = |count| match count {
            Some(Count::Argument) => arguments.int().map(Some),
            Some(Count::Fixed(number)) => Ok(Some(number)),
            None => Ok(None),
        };
        let width = resolve(self.width)?.unwrap_or(0);
        let precision = resolve(self.precision)?.and_then(|number| usize::try_from(number).ok());
        let pads_right = self.has(b'-') || width < 0;
        let width = width.unsigned_abs() as usize;
        let mut buffer = [0; 11];
        let field = match self.letter {
            b'%' => return Ok(out.write_all(b"%").map(|()| 1)?),
            b's' => Field {
                body: arguments.string(precision.unwrap_or(usize::MAX))?,
                ..Field::default()
            },
            b'c' => {
                buffer[0] = arguments.int()? as u8;
                Field { body: &buffer[..1], ..Field::default() }
            }
            _ => {
                let zero_filled = if self.has(b'0') && !pads_right { width } else { 0 };
                self.number(arguments.int()?, precision, zero_filled, &mut buffer)
            }
        };
        let length = field.prefix.len() + field.zeros + field.body.len();
        let spaces = width.saturating_sub(length);
        repeat(out, b' ', if pads_right { 0 } else { spaces })?;
        out.write_all(field.prefix)?;
        repeat(out, b'0', field.zeros)?;
        out.write_all(field.body)?;
        repeat(out, b' ', if pads_right { spaces } else { 0 })?;
        Ok(length + spaces)
    }

    fn number<'b>(
        self,
        number: i32,
        precision: Option<usize>,
        zero_filled: usize,
        buffer: &'b mut [u8],
    ) -> Field<'b> {
        let is_signed = matches!(self.letter, b'd' | b'i');
        let (radix, numerals) = match self.letter {
            b'o' => (8, b"0123456789abcdef"),
            b'x' => (16, b"0123456789abcdef"),
            b'X' => (16, b"0123456789ABCDEF"),
            _ => (10, b"0123456789abcdef"),
        };
        let unused_bits = i32::BITS - self.argument_bits;
        let number = (number << unused_bits) >> unused_bits;
        let mut rest = if is_signed {
            number.unsigned_abs()
        } else {
            number as u32 & (u32::MAX >> unused_bits)
        };
        let mut start = buffer.len();
        while rest != 0 {
            start -= 1;
            buffer[start] = numerals[(rest % radix) as usize];
            rest /= radix;
        }
        let body = &buffer[start..];
        let prefix: &[u8] = match self.letter {
            _ if is_signed && number < 0 => b"-",
            _ if is_signed && self.has(b'+') => b"+",
            _ if is_signed && self.has(b' ') => b" ",
            b'x' if self.has(b'#') && number != 0 => b"0x",
            b'X' if self.has(b'#') && number != 0 => b"0X",
            _ => b"",
        };
        let least_digits = precision.unwrap_or(zero_filled.saturating_sub(prefix.len()).max(1));
        let octal_mark = usize::from(self.letter == b'o' && self.has(b'#'));
        Field { prefix, zeros: least_digits.saturating_sub(body.len()).max(octal_mark), body }
    }
}

fn repeat(out: &mut dyn Write, byte: u8, count: usize) -> io::Result<()> {
    if count > 0 {
        io::copy(&mut io::repeat(byte).take(count as u64), out)?;
    }
    Ok(())
}
