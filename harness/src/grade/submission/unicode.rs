//! Escapes and normalizes the names of files and people.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::text;

/// How many similar names are suggested for one that has no match.
const MAX_SUGGESTIONS: usize = 3;
/// The minimum normalized Damerau-Levenshtein similarity of a suggestion.
const MIN_SIMILARITY: f64 = 0.7;

static ESCAPE_SEQUENCE: LazyLock<Regex> =
    LazyLock::new(|| compile_regex(r"\\\\|\\u\{([0-9a-f]+)\}"));

/// Compiles a constant `pattern`.
pub(in crate::grade) fn compile_regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("constant patterns are valid")
}

/// Makes a name safe to print. Different names stay different, and combining marks stay readable.
pub(in crate::grade) fn escape_name(name: &[u8]) -> String {
    let segments: Vec<_> = name.split(|&byte| byte == b'\\').map(text::escape).collect();
    unescape_characters(&segments.join(r"\\"), is_combining_mark)
}

/// Replaces each `\u{…}` in `name` whose character satisfies `predicate`.
fn unescape_characters(name: &str, predicate: fn(char) -> bool) -> String {
    if !name.contains('\\') {
        return name.to_owned();
    }
    let replace_escape = |captures: &Captures| {
        let code = captures.get(1).and_then(|hex| u32::from_str_radix(hex.as_str(), 16).ok());
        let character = code.and_then(char::from_u32).filter(|&character| predicate(character));
        character.map_or_else(|| captures[0].to_owned(), String::from)
    };
    ESCAPE_SEQUENCE.replace_all(name, replace_escape).into_owned()
}

/// Returns the NFC form of an escaped name. Results from 0.1.0 also have combining marks escaped.
pub(super) fn compose_name(name: &str) -> String {
    unescape_characters(name, |_| true).nfc().collect()
}

/// Returns the form in which names are compared: NFKC, lowercase, and with no invisible characters.
pub(in crate::grade) fn normalize_name(name: &str) -> String {
    let is_visible = |character: &char| {
        !matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
    };
    let normalized: String = compose_name(name).nfkc().filter(is_visible).collect();
    normalized.trim().to_lowercase()
}

/// Splits a person's normalized name at spaces and punctuation. Platforms delete apostrophes.
pub(in crate::grade) fn split_words(name: &str) -> Vec<String> {
    let name = normalize_name(name).replace(['\'', '’', '`'], "");
    let words = name.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Returns the labels of the `candidates`, each a label and a spelling, that resemble `name` most.
pub(in crate::grade) fn suggest_names<'a>(
    name: &str,
    candidates: impl Iterator<Item = (&'a str, impl AsRef<str>)>,
) -> Vec<&'a str> {
    let transliterate = |text: &str| split_words(&deunicode::deunicode(&normalize_name(text)));
    let words = transliterate(name);
    let joined_words = words.concat();
    let mut similar: Vec<_> = candidates
        .map(|(label, spelling)| {
            let spelling = transliterate(spelling.as_ref()).concat();
            let is_contained =
                words.contains(&spelling) || spelling.len() > 4 && joined_words.contains(&spelling);
            let similarity = strsim::normalized_damerau_levenshtein(&joined_words, &spelling);
            (similarity + f64::from(u8::from(is_contained)), label)
        })
        .filter(|&(similarity, _)| similarity >= MIN_SIMILARITY)
        .collect();
    similar.sort_by(|left, right| right.0.total_cmp(&left.0));
    let mut labels = Vec::new();
    for (_, label) in similar {
        if labels.len() < MAX_SUGGESTIONS && !labels.contains(&label) {
            labels.push(label);
        }
    }
    labels
}

/// Formats the result of [`suggest_names`] as the end of a message.
pub(in crate::grade) fn format_suggestions(suggestions: &[&str]) -> String {
    match suggestions {
        [] => String::new(),
        _ => format!("; did you mean {}?", suggestions.join(" or ")),
    }
}
