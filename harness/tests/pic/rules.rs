//! Every shipped peephole rule is right, and is of use.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use fastrand::Rng;
use uscc::backend::pic::code::{File, Form, Instruction, Label, Location, Mnemonic, Operand};
use uscc::backend::pic::peephole::{Binding, Kind, Rule, parse_rules, shipped_rules};
use uscheck::corpus::Corpus;
use uscheck::execute::pic::{Device, Image, Machine};
use uscheck::suite::Suite;

use crate::uscc;

const TRIALS: u64 = 1000;
/// The snippet is called from address 0, and stands here.
const START: u16 = 8;
/// A label that the snippet does not place is at this plus its number.
const ELSEWHERE: u16 = 100;
const FIRST_REGISTER: u16 = 0x70;
const REGISTERS: u32 = 10;

#[test]
fn both_sides_of_every_rule_do_the_same() {
    for rule in shipped_rules() {
        assert_eq!(counterexample(rule), None, "{} is wrong", rule.name);
    }
}

#[test]
fn a_rule_that_forgets_a_flag_is_caught() {
    let rules =
        parse_rules("replace careless {\n movwf %1\n movf %1,w\n} by { movwf %1 }").unwrap();
    assert!(counterexample(&rules[0]).is_some());
}

#[test]
fn every_rule_fires_on_the_corpus() {
    let mut idle: BTreeSet<_> = shipped_rules().iter().map(|rule| rule.name.as_str()).collect();
    for case in Corpus::built_in().unwrap().cases.iter().filter(|case| case.is_in(Suite::Pic)) {
        let said =
            uscc("--target pic16f887 -OO -V --link", &[("case.usc", &case.source.text)]).stderr;
        idle.retain(|name| !said.contains(&format!("peephole: {name} fired")));
    }
    assert_eq!(idle, BTreeSet::new());
}

/// An instance of a rule whose sides differ from some random state, if one is found.
fn counterexample(rule: &Rule) -> Option<String> {
    (0..TRIALS).find_map(|seed| {
        let mut random = Rng::with_seed(seed);
        let device = Device::ALL[usize::from(!rule.is_enhanced() && random.bool())];
        let mut number = 0;
        let bindings = rule.kinds.map(|kind| {
            number += 1;
            kind.map(|kind| binding(kind, number - 1, device, &mut random))
        });
        let instance = rule.instantiate(&bindings).expect("each wildcard is bound");
        let [before, after] = [&instance.target, &instance.replacement]
            .map(|side| outcome(side, &instance.dead, device, seed));
        (before != after).then(|| format!("{instance:?}"))
    })
}

fn binding(kind: Kind, wildcard: u32, device: Device, random: &mut Rng) -> Binding {
    let mut operation = || {
        let exists = |it: &&Mnemonic| {
            it.form() == Form::Directed
                && !it.is_skip()
                && (device.is_enhanced() || !it.is_enhanced())
        };
        *random.choice(Mnemonic::ALL.iter().filter(exists).collect::<Vec<_>>()).unwrap()
    };
    Binding::Operand(match kind {
        Kind::Register => Operand::File(File::Register(wildcard)),
        Kind::Literal => Operand::Number(edgy_byte(random)),
        Kind::Bit => Operand::Number(random.u8(..8)),
        Kind::Destination => [Operand::ToW, Operand::ToFile][random.usize(..2)],
        Kind::Label | Kind::Routine => Operand::Label(Label::new(wildcard as usize)),
        Kind::Mnemonic => return Binding::Mnemonic(operation()),
        Kind::Instruction => {
            let mnemonic = operation();
            let register = Operand::File(File::Register(random.u32(..REGISTERS)));
            let choices = [
                Instruction::new(mnemonic, register, Operand::ToFile),
                Instruction::new(Mnemonic::Return, Operand::None, Operand::None),
                Instruction::goto(Label::new(wildcard as usize)),
            ];
            return Binding::Instruction(choices[random.usize(..choices.len())]);
        }
    })
}

/// Flags change at the edges, which uniform bytes would seldom meet.
fn edgy_byte(random: &mut Rng) -> u8 {
    [0, 1, 0x7F, 0x80, 0xFF, random.u8(..), random.u8(..)][random.usize(..7)]
}

/// Where a snippet leaves control, and what it leaves in all that is not dead.
fn outcome(code: &[Instruction], dead: &[Location], device: Device, seed: u64) -> (i32, Vec<u8>) {
    let address = |file| match file {
        File::Register(number) => FIRST_REGISTER + number as u16,
        File::Special(special) => special.locate(device).1,
        _ => unreachable!("rules name no other memory"),
    };
    let words = |code: &[Instruction]| code.iter().filter(|it| it.label().is_none()).count() as u16;
    let value = |label: Label| match code.iter().position(|it| it.label() == Some(label)) {
        Some(position) => START + words(&code[..position]),
        None => ELSEWHERE + label.index() as u16,
    };
    let encoded = code.iter().filter(|it| it.label().is_none()).map(|it| it.encode(address, value));
    let image: Image = (START.into()..).zip(encoded).chain([(0, 0x2000 | START)]).collect();

    let (mut machine, mut random) = (Machine::new(device, &image, seed), Rng::with_seed(!seed));
    let registers = usize::from(FIRST_REGISTER)..usize::from(FIRST_REGISTER) + REGISTERS as usize;
    machine.ram[registers].fill_with(|| edgy_byte(&mut random));
    machine.w = edgy_byte(&mut random);
    let end = START + words(code);
    while machine.cycles == 0 || (START..end).contains(&machine.pc) {
        machine.step().unwrap();
    }

    let mut state = vec![
        (Location::W, machine.w),
        (Location::Carry, machine.status & 1),
        (Location::Zero, machine.status & 4),
    ];
    let files = (0..REGISTERS).map(File::Register);
    state.extend(files.map(|file| (Location::File(file), machine.ram[usize::from(address(file))])));
    let place = i32::from(machine.pc)
        - if (end..ELSEWHERE).contains(&machine.pc) { i32::from(end + START) } else { 0 };
    (
        place,
        state.into_iter().filter(|(location, _)| !dead.contains(location)).map(|it| it.1).collect(),
    )
}
