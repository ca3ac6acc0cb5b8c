//! LLVM's bitstream container: nested blocks of records, each a code and a list of numbers.

/// The width of the tag that begins each entry: at the top level, and inside any block of ours.
const TOP_LEVEL_TAG_BITS: u32 = 2;
const TAG_BITS: u32 = 3;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
const BLOB_ENCODING: u64 = 5;

/// Bits, packed from the low end of each little-endian 32-bit word.
pub struct Stream {
    bytes: Vec<u8>,
    pending: u64,
    pending_bits: u32,
    tag_bits: u32,
}

impl Stream {
    /// The start of a bitcode file.
    pub fn file() -> Stream {
        Stream { bytes: b"BC\xC0\xDE".to_vec(), tag_bits: TOP_LEVEL_TAG_BITS, ..Stream::fragment() }
    }

    /// A run of blocks, to be placed inside a block of another stream.
    pub fn fragment() -> Stream {
        Stream { bytes: Vec::new(), pending: 0, pending_bits: 0, tag_bits: TAG_BITS }
    }

    /// Places a fragment. It must directly follow a block, which ends on a word boundary.
    pub fn append(&mut self, fragment: Stream) {
        debug_assert_eq!((self.pending_bits, fragment.pending_bits), (0, 0));
        self.bytes.extend(fragment.bytes);
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Writes a block, with the entries that `contents` writes.
    pub fn block(&mut self, id: u64, contents: impl FnOnce(&mut Stream)) {
        self.fixed(ENTER_BLOCK, self.tag_bits);
        self.variable(id, 8);
        self.variable(TAG_BITS.into(), 4);
        self.align();
        self.fixed(0, 32);
        let start = self.bytes.len();
        let outer_tag_bits = std::mem::replace(&mut self.tag_bits, TAG_BITS);
        contents(self);
        self.fixed(END_BLOCK, TAG_BITS);
        self.align();
        self.tag_bits = outer_tag_bits;
        let words = (self.bytes.len() - start) as u32 / 4;
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
    }

    pub fn record(&mut self, code: u64, fields: &[u64]) {
        self.record_with_text(code, fields, &[]);
    }

    /// Writes a record whose last fields are the bytes of `text`.
    pub fn record_with_text(&mut self, code: u64, fields: &[u64], text: &[u8]) {
        self.fixed(PLAIN_RECORD, self.tag_bits);
        self.variable(code, 6);
        self.variable((fields.len() + text.len()) as u64, 6);
        fields.iter().for_each(|&field| self.variable(field, 6));
        // Two chunks hold any byte, and a reader does not mind if one would have done.
        for byte in text.iter().copied().map(u64::from) {
            self.fixed(byte & 31 | 32 | (byte >> 5) << 6, 12);
        }
    }

    /// Writes a record of raw bytes. That takes an abbreviation, which must be its block's first.
    pub fn blob(&mut self, code: u64, blob: &[u8]) {
        self.fixed(DEFINE_ABBREVIATION, self.tag_bits);
        self.variable(2, 5);
        self.fixed(1, 1);
        self.variable(code, 8);
        self.fixed(0, 1);
        self.fixed(BLOB_ENCODING, 3);
        self.fixed(FIRST_ABBREVIATION, self.tag_bits);
        self.variable(blob.len() as u64, 6);
        self.align();
        self.bytes.extend(blob);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    #[inline]
    fn fixed(&mut self, value: u64, bits: u32) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += bits;
        if self.pending_bits >= 32 {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    /// Writes `value` in chunks of `bits`, the top bit of each saying whether another follows.
    #[inline]
    fn variable(&mut self, mut value: u64, bits: u32) {
        let more = 1 << (bits - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, bits);
            value >>= bits - 1;
        }
        self.fixed(value, bits);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_bits) % 32);
    }
}

/// A signed number as a field: its magnitude, with the sign in the lowest bit.
pub fn signed(number: i64) -> u64 {
    number.unsigned_abs() << 1 | u64::from(number < 0)
}
