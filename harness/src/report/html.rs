//! What all of uscheck's pages share. Each is one file, and `maud` escapes every text put in it.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::suite::Failure;

/// A whole page. A table of class `sortable` sorts by the heading that is clicked.
pub fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { (title) }
                (body)
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    page.into_string()
}

/// A row of large figures, each above its label.
pub fn figures(figures: &[(String, &str)]) -> Markup {
    html! { div.figures { @for (figure, label) in figures { div { b { (figure) } (label) } } } }
}

/// A program beside what went wrong with it.
pub fn source_and_failure(source: &str, failure: &Failure) -> Markup {
    let class = |line: &str| match line.chars().next() {
        Some('-') => "expected",
        Some('+') => "actual",
        _ => "same",
    };
    html! {
        div.beside {
            pre.source { @for line in source.lines() { span { (line) "\n" } } }
            div {
                p { (failure.summary) "." }
                @if !failure.detail.is_empty() { pre { (failure.detail) } }
                @if !failure.diff.is_empty() {
                    p.quiet { span.expected { "- expected" } " " span.actual { "+ actual" } }
                    pre { @for line in failure.diff.lines() { span class=(class(line)) { (line) "\n" } } }
                }
            }
        }
    }
}

/// A chart of bars, each with a label below it.
pub fn bars(bars: &[(String, f64)]) -> Markup {
    let top = bars.iter().map(|bar| bar.1).fold(1.0, f64::max);
    html! {
        div.bars {
            @for (label, value) in bars {
                div {
                    (format!("{value:.0}"))
                    i style=(format!("height:{:.0}px", value / top * 110.0)) {}
                    span.quiet { (label) }
                }
            }
        }
    }
}
