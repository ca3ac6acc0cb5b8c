//! Shrinks a source that has no tree: by whole functions, then by lines, then by words and marks.

use anyhow::Result;

use super::{Goal, first_failing};

/// Runs this short are tried from every place, since a construct may begin anywhere.
const SHORT_RUN: usize = 4;

pub(super) fn reduce(source: &[u8], goal: &impl Goal) -> Result<Vec<u8>> {
    let mut best = source.to_vec();
    loop {
        let before = best.len();
        best = sweep(functions(&best), goal, |_| true)?;
        best = sweep(best.split_inclusive(|&byte| byte == b'\n').collect(), goal, |_| true)?;
        let tokens = best.chunk_by(|&byte, &next| is_one_token(byte, next)).collect();
        best = sweep(tokens, goal, |token| !token.starts_with(b"\n"))?;
        if best.len() == before {
            return Ok(best);
        }
    }
}

/// Splits after each brace that closes all the others.
fn functions(source: &[u8]) -> Vec<&[u8]> {
    let mut depth = 0_usize;
    let ends_one = |&byte: &u8| {
        depth = (depth + usize::from(byte == b'{')).saturating_sub(usize::from(byte == b'}'));
        byte == b'}' && depth == 0
    };
    source.split_inclusive(ends_one).collect()
}

/// Spaces go with what stands before them, so that the result stays readable.
fn is_one_token(byte: u8, next: u8) -> bool {
    let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    (is_in_word(byte) && is_in_word(next)) || matches!(next, b' ' | b'\t')
}

/// Removes runs of the pieces that may go, long runs first.
fn sweep(mut pieces: Vec<&[u8]>, goal: &impl Goal, may_go: fn(&[u8]) -> bool) -> Result<Vec<u8>> {
    let mut width = pieces.len() / 2;
    while width > 0 {
        let (mut from, stride) = (0, if width <= SHORT_RUN { 1 } else { width });
        loop {
            let starts = (from..pieces.len()).step_by(stride);
            let candidates = starts.filter_map(|start| {
                let stays = |&(at, piece): &(usize, &&[u8])| {
                    !(start..start + width).contains(&at) || !may_go(piece)
                };
                let kept: Vec<_> =
                    pieces.iter().enumerate().filter(stays).map(|kept| *kept.1).collect();
                let vetted = (kept.len() < pieces.len()).then(|| goal.vet(&kept.concat()))??;
                Some(((start, kept), vetted))
            });
            let Some(smaller) = first_failing(goal, candidates, drop)? else { break };
            (from, pieces) = smaller;
        }
        width = if width <= SHORT_RUN { width - 1 } else { SHORT_RUN.max(width / 2) };
    }
    Ok(pieces.concat())
}
