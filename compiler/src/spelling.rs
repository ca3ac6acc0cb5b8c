//! Suggestions for misspelt names.

/// The candidate whose name is most like `typed`, and how alike they are, from 0 to 1.
pub fn nearest<T>(
    typed: &str,
    candidates: impl IntoIterator<Item = T>,
    name: impl Fn(&T) -> &str,
) -> Option<(T, f64)> {
    let rate = |candidate| {
        let likeness = strsim::jaro_winkler(typed, name(&candidate));
        (candidate, likeness)
    };
    candidates.into_iter().map(rate).max_by(|a, b| a.1.total_cmp(&b.1))
}
