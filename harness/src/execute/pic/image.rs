//! The words that an Intel HEX file puts in a PIC.

use std::collections::BTreeMap;

/// Each word of flash or configuration that is given, by its address.
pub type Image = BTreeMap<u32, u16>;

const DATA: u8 = 0;
const END: u8 = 1;
const HIGH_ADDRESS: u8 = 4;

/// Reads Intel HEX, or says which line is wrong.
pub fn read_hex(text: &[u8]) -> Result<Image, String> {
    let (mut image, mut high) = (Image::new(), 0);
    for (line, number) in String::from_utf8_lossy(text).lines().zip(1..) {
        let bytes =
            record(line).ok_or_else(|| format!("line {number} is no record of Intel HEX"))?;
        match bytes[..] {
            [_, upper, lower, DATA, ref data @ .., _] if data.len() % 2 == 0 => {
                let address = u32::from_be_bytes([0, 0, upper, lower]) | high;
                let words = data.chunks(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]]));
                image.extend((address / 2..).zip(words));
            }
            [_, _, _, HIGH_ADDRESS, upper, lower, _] => {
                high = u32::from_be_bytes([upper, lower, 0, 0])
            }
            [_, _, _, END, _] => return Ok(image),
            _ => return Err(format!("line {number} is no record for a PIC")),
        }
    }
    Err("the HEX file has no last record".to_owned())
}

/// The bytes of a line, if its length and its checksum are right.
fn record(line: &str) -> Option<Vec<u8>> {
    let pairs = line.trim_end().strip_prefix(':')?.as_bytes().chunks(2);
    let byte = |pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
    let bytes: Vec<u8> = pairs.map(byte).collect::<Option<_>>()?;
    let sum = bytes.iter().fold(0, |sum: u8, &byte| sum.wrapping_add(byte));
    (sum == 0 && bytes.len() == usize::from(*bytes.first()?) + 5).then_some(bytes)
}
