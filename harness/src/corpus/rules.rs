//! The rules of the language reference, which cases cite by name.

use std::collections::BTreeMap;
use std::sync::LazyLock;

const REFERENCE: &str = include_str!("../../language.md");

/// Each rule's text on one line, by its name.
pub fn all() -> &'static BTreeMap<&'static str, String> {
    static RULES: LazyLock<BTreeMap<&str, String>> =
        LazyLock::new(|| REFERENCE.split("\n- **").skip(1).filter_map(rule).collect());
    &RULES
}

/// Reads `name**: text`, where the text runs on over indented lines.
fn rule(bullet: &str) -> Option<(&str, String)> {
    let (name, rest) = bullet.split_once("**: ")?;
    let mut lines = rest.lines();
    let first = lines.next()?;
    let more = lines.map_while(|line| line.strip_prefix("  "));
    Some((name, [first].into_iter().chain(more).collect::<Vec<_>>().join(" ")))
}

/// The rules with these names, as `name: text`. A user's corpus may cite rules of its own.
pub fn quote(names: &[String]) -> Vec<String> {
    let quote = |name: &String| match all().get(name.as_str()) {
        Some(text) => format!("{name}: {text}"),
        None => name.clone(),
    };
    names.iter().map(quote).collect()
}
