//! The words of the program, and Intel HEX for a programmer.

use std::fmt::Write;

use crate::backend::pic::Compiled;
use crate::backend::pic::code::{Instruction, Mnemonic, Operand};
use crate::backend::pic::device::{Device, FLASH_POINTER, PAGE_WORDS};

const WORDS_PER_RECORD: usize = 8;
const DATA: u8 = 0;
const END: u8 = 1;
const HIGH_ADDRESS: u8 = 4;

impl Compiled<'_> {
    /// Each word of flash that is used, with its address.
    pub(super) fn words(&self) -> Vec<(u16, u16)> {
        let encode = |instruction: &Instruction| {
            instruction.encode(|file| self.linked.address(file), |label| self.linked.values[label])
        };
        let mut words = Vec::new();
        for (page, code) in self.linked.pages.iter().enumerate() {
            let code = code.iter().filter(|instruction| instruction.label().is_none());
            words.extend(((page * PAGE_WORDS) as u16..).zip(code.map(encode)));
        }
        for (address, bytes) in self.strings() {
            let entry =
                |&byte| Instruction::new(Mnemonic::Retlw, Operand::Number(byte), Operand::None);
            words.extend((address..).zip(bytes.iter().map(|byte| encode(&entry(byte)))));
        }
        words
    }

    /// Each string, with its address in flash.
    pub(super) fn strings(&self) -> impl Iterator<Item = (u16, &[u8])> {
        let globals = &self.plan.whole.module.globals;
        (self.plan.memory.strings.iter())
            .map(|(&id, span)| (span.start - FLASH_POINTER, &globals[id].bytes[..]))
    }

    /// The program and its configuration, as Intel HEX.
    pub fn hex(&self) -> String {
        format_hex(self.words(), self.linked.device)
    }
}

/// Whether `contents` ends with exactly the configuration records that we write for some device.
/// Intel HEX has no comment that could name its producer.
pub fn is_generated_hex(contents: &[u8]) -> bool {
    Device::ALL.into_iter().any(|device| {
        let text = format_hex(Vec::new(), device);
        // The first record sets the high address, which the program's records may have done.
        text.split_once('\n').is_some_and(|(_, suffix)| contents.ends_with(suffix.as_bytes()))
    })
}

/// Formats `words`, as (address, word) pairs, followed by the configuration of `device`.
fn format_hex(mut words: Vec<(u16, u16)>, device: Device) -> String {
    words.extend(device.configuration().iter().map(|it| (it.address, it.word)));
    let (mut text, mut high) = (String::new(), None);
    for run in words.chunk_by(|a, b| a.0 + 1 == b.0).flat_map(|run| run.chunks(WORDS_PER_RECORD)) {
        // The file counts bytes, not words.
        let address = 2 * u32::from(run[0].0);
        if high.replace(address >> 16) != Some(address >> 16) {
            record(&mut text, HIGH_ADDRESS, 0, &address.to_be_bytes()[..2]);
        }
        let bytes: Vec<u8> = run.iter().flat_map(|(_, word)| word.to_le_bytes()).collect();
        record(&mut text, DATA, address as u16, &bytes);
    }
    record(&mut text, END, 0, &[]);
    text
}

fn record(text: &mut String, kind: u8, address: u16, data: &[u8]) {
    let mut bytes = [&[data.len() as u8][..], &address.to_be_bytes(), &[kind], data].concat();
    bytes.push(bytes.iter().fold(0, |sum: u8, &byte| sum.wrapping_sub(byte)));
    text.push(':');
    bytes.iter().for_each(|byte| _ = write!(text, "{byte:02X}"));
    text.push('\n');
}
