//! Parses an allocation trace into events, by keywords, because students reword the course's sample.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

/// One line of a trace.
#[derive(Debug)]
pub(super) struct TraceLine {
    pub(super) text: String,
    pub(super) event: Event,
}

#[derive(Debug)]
pub(super) enum Event {
    /// The heading of a function, or of a round with this number of colors.
    RoundStart(Option<u32>),
    Removal(Removal),
    Assignment(u32),
    /// A register is spilled instead of being assigned.
    Spill,
    /// A line that names a register, with unknown wording.
    UnknownMention,
    /// A line about simplification whose register has an unknown spelling.
    UnknownRegister,
    Unrelated,
}

/// A virtual register is chosen for removal from the interference graph, or is removed.
#[derive(Clone, Debug)]
pub(super) struct Removal {
    pub(super) register: u32,
    pub(super) kind: Option<RemovalKind>,
    pub(super) neighbor_count: Option<u32>,
    pub(super) weight: Option<f64>,
    /// The segments of its live interval, if they are printed as LLVM prints them.
    pub(super) segments: Vec<Range<u64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RemovalKind {
    TriviallyColorable,
    SpillCandidate,
}

fn compile_regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a valid literal")
}

/// Parses a trace in which each label is followed by its register.
pub(super) fn parse_trace(trace: &str) -> Vec<TraceLine> {
    let mut lines = trace.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    let mut parsed = Vec::new();
    while let Some(line) = lines.next() {
        // A label may end with a newline.
        let is_open_label =
            (line.ends_with(':') || line.ends_with(" for")) && find_register(line).is_none();
        let text = match lines.next_if(|next| is_open_label && is_bare_register(next)) {
            Some(register) => format!("{line} {register}"),
            None => line.to_owned(),
        };
        parsed.push(TraceLine { event: parse_event(&text.to_ascii_lowercase()), text });
    }
    parsed
}

/// Whether `line` is only the output of LLVM's `LiveInterval::dump`, with no label.
pub(super) fn is_bare_register(line: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| compile_regex(r"^\s*%(vreg)?\d+\s*($|\[|EMPTY)"));
    PATTERN.is_match(line)
}

/// Reconstructs a trace whose labels went to `stdout` and whose registers went to `stderr`. Returns
/// `None` unless there is exactly one register for each label.
pub(super) fn interleave_streams(stdout: &str, stderr: &str) -> Option<String> {
    static LABEL_START: LazyLock<Regex> = LazyLock::new(|| {
        compile_regex(r"Found|Trivial|Spill|Remov|Assign|\*{3,} \w|NUM_COLORS|\n")
    });
    let mut registers = stderr.lines().filter(|line| is_bare_register(line));
    let mut trace = String::new();
    let mut start = 0;
    for end in LABEL_START.find_iter(stdout).map(|found| found.start()).chain([stdout.len()]) {
        let label = stdout[start..end].trim();
        start = end;
        trace += label;
        let label = label.to_ascii_lowercase();
        let is_heading =
            label.starts_with('*') || matches!(parse_event(&label), Event::RoundStart(_));
        let takes_register = matches!(
            parse_event(&format!("{label} %0")),
            Event::Removal(_) | Event::Assignment(_) | Event::Spill
        );
        if takes_register && !is_heading && find_register(&label).is_none() {
            trace = trace + " " + registers.next()?;
        }
        trace.push('\n');
    }
    registers.next().is_none().then_some(trace)
}

fn parse_event(line: &str) -> Event {
    static FUNCTION: LazyLock<Regex> = LazyLock::new(|| compile_regex(r"^\W*function\b"));
    if FUNCTION.is_match(line) {
        return Event::RoundStart(None);
    }
    let words = split_words(line);
    let find_word = |stems: &[&str]| {
        words.iter().position(|word| stems.iter().any(|stem| word.starts_with(stem)))
    };
    let find_count = |stems| find_word(stems).and_then(|index| parse_count(line, &words, index));
    let neighbor_count = find_count(&["neig", "degree", "edges", "interferences"]);
    let is_removal = find_word(&["remov", "push", "simplif"]).is_some();
    let Some(register) = find_register(line) else {
        return match find_count(&["colors", "colours", "numcolo"]) {
            _ if is_removal || neighbor_count.is_some() => Event::UnknownRegister,
            Some(color_count) => Event::RoundStart(Some(color_count)),
            None => Event::Unrelated,
        };
    };
    let without_weight = line.replace("spill weight", "").replace("spill cost", "");
    let is_spill = ["spill", "optimistic"].iter().any(|word| without_weight.contains(word));
    let has_weight = find_word(&["weight", "cost"]).is_some();
    let is_trivial = find_word(&["trivial", "colorable", "colourable"]).is_some();
    let is_negated = find_word(&["not", "non"]).is_some();
    let is_candidate = find_word(&["candidate"]).is_some();
    let kind = if is_spill || (is_trivial && is_negated) {
        Some(RemovalKind::SpillCandidate)
    } else {
        (is_trivial || (find_word(&["found"]).is_some() && !has_weight))
            .then_some(RemovalKind::TriviallyColorable)
    };
    // A line that has only a count may be about a register that is merely being considered.
    if is_removal || is_trivial || (kind.is_some() && (neighbor_count.is_some() || is_candidate)) {
        let (weight, segments) = (parse_weight(line), parse_segments(line));
        Event::Removal(Removal { register, kind, neighbor_count, weight, segments })
    } else if is_spill {
        Event::Spill
    } else if neighbor_count.is_none()
        && find_word(&["assign", "allocat", "select", "pop", "color", "colour"]).is_some()
    {
        Event::Assignment(register)
    } else if find_word(&["coalesc"]).is_some() {
        Event::Unrelated
    } else {
        Event::UnknownMention
    }
}

fn split_words(line: &str) -> Vec<&str> {
    let words = line.split(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '%' | '.')));
    words.map(|word| word.trim_matches('.')).filter(|word| !word.is_empty()).collect()
}

/// Parses the number that `words[index]` labels, as in `neighbors=3`, `degree 3` and `3 neighbors`.
fn parse_count(line: &str, words: &[&str], index: usize) -> Option<u32> {
    let parse_word = |index: usize| words.get(index)?.parse().ok();
    let previous: Option<u32> = index.checked_sub(1).and_then(parse_word);
    let is_prefix =
        previous.is_some_and(|count| line.contains(&format!("{count} {}", words[index])));
    let is_label =
        [":", "=", " ="].iter().any(|mark| line.contains(&[words[index], mark].concat()));
    if is_prefix && !is_label { previous } else { parse_word(index + 1) }
}

/// Returns the number of the first virtual register: `%vreg9`, `%9`, `vreg9` or `v9`.
fn find_register(line: &str) -> Option<u32> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| compile_regex(r"(?:%(?:vreg)?|\bv?reg|\bv)(\d+)\b"));
    PATTERN.captures(line)?[1].parse().ok()
}

fn parse_weight(line: &str) -> Option<f64> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| compile_regex(r"(?:weight|cost)[ =:]*(inf|\d+(?:\.\d+)?(?:e[-+]?\d+)?)"));
    PATTERN.captures(line)?[1].parse().ok()
}

/// Parses segments such as `[48r,96B:0)`. Each instruction index has the four slots `B`, `e`, `r`, `d`.
fn parse_segments(line: &str) -> Vec<Range<u64>> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| compile_regex(r"\[(\d+)([berd]),(\d+)([berd]):\d+\)"));
    let parse_slot = |index: &str, slot: &str| {
        Some(u64::from(index.parse::<u32>().ok()?) * 4 + "berd".find(slot)? as u64)
    };
    let segments = PATTERN.captures_iter(line).filter_map(|groups| {
        Some(parse_slot(&groups[1], &groups[2])?..parse_slot(&groups[3], &groups[4])?)
    });
    segments.collect()
}
