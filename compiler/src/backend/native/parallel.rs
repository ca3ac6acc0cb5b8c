//! Puts moves that must seem to happen at once into an order in which they can happen one by one.
//!
//! A move is safe once no other still needs what it overwrites. When none is safe, the rest form
//! cycles, and a spare register breaks each (Rideau, Serpette and Leroy, "Tilting at Windmills with
//! Coq", 2008). Phis, arguments and parameters all need this.

use smallvec::SmallVec;

use super::code::Operand;

/// Pairs of a destination and a source. No destination comes twice.
pub type Moves = SmallVec<(Operand, Operand), 8>;

/// Calls `copy` with each destination and source, in a safe order.
pub fn sequence(mut moves: Moves, spare: Operand, mut copy: impl FnMut(Operand, Operand)) {
    moves.retain(|(to, from)| to != from);
    moves.sort_unstable();
    let writer_of = |place: Operand| moves.binary_search_by_key(&place, |&(to, _)| to).ok();
    let mut readers: SmallVec<u32, 8> = std::iter::repeat_n(0, moves.len()).collect();
    for writer in moves.iter().filter_map(|&(_, from)| writer_of(from)) {
        readers[writer] += 1;
    }
    // Constants need no register until they are moved, so they wait until the end.
    let mut waits: SmallVec<bool, 8> = moves.iter().map(|it| !it.1.is_constant()).collect();
    for start in 0..moves.len() {
        let mut next = Some(start);
        while let Some(at) = next.filter(|&at| waits[at] && readers[at] == 0) {
            let (to, from) = moves[at];
            copy(to, from);
            waits[at] = false;
            next = writer_of(from).inspect(|&writer| readers[writer] -= 1);
        }
    }
    for start in 0..moves.len() {
        let saved = moves[start].0;
        if waits[start] {
            copy(spare, saved);
        }
        let mut next = Some(start);
        while let Some(at) = next.filter(|&at| waits[at]) {
            let (to, from) = moves[at];
            copy(to, if from == saved { spare } else { from });
            waits[at] = false;
            next = writer_of(from);
        }
    }
    moves.iter().filter(|(_, from)| from.is_constant()).for_each(|&(to, from)| copy(to, from));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_fill_four_places_comes_out_right() {
        // Sources 0 to 3 are the places themselves, 4 is only read, and 5 is a constant.
        let source =
            |number| if number == 5 { Operand::Immediate(5) } else { Operand::Slot(number) };
        for choice in 0..6_u32.pow(4) {
            let wanted = [0, 1, 2, 3].map(|place| choice / 6_u32.pow(place) % 6);
            let moves = (0..).map(Operand::Slot).zip(wanted.map(source)).collect();
            let mut slots = [0, 1, 2, 3, 4, 9];
            sequence(moves, Operand::Slot(5), |to, from| {
                let Operand::Slot(to) = to else { panic!("{to:?} is not a place") };
                slots[to as usize] =
                    if let Operand::Slot(from) = from { slots[from as usize] } else { 5 };
            });
            assert_eq!(slots[..4], wanted);
        }
    }
}
