//! A campaign's `report.html`.

use std::path::Path;

use anyhow::Result;
use maud::{Markup, html};

use super::record::{Record, Sample};
use crate::feature::Features;
use crate::report::html::{bars, figures, page, source_and_failure};
use crate::{files, text};

/// How many spans of time the charts show.
const SPANS: usize = 16;

pub(super) fn write(record: &Record, folder: &Path) -> Result<()> {
    let rate = record.programs as f64 / record.seconds.max(0.001);
    let body = html! {
        p.quiet { (text::shell_line(&record.settings.compiler)) ", seed " (record.settings.seed) ", shard " (record.settings.shard) }
        (figures(&[
            (record.programs.to_string(), "programs"),
            (record.open_findings().count().to_string(), "findings"),
            (clock(record.seconds), "spent"),
            (format!("{rate:.0}"), "programs a second"),
        ]))
        h2 { "Findings" }
        @if record.findings.is_empty() { p { "None." } }
        @for finding in &record.findings {
            h3 { (finding.title()) }
            p.quiet { "findings/" (finding.id) ", and " (finding.duplicates) " more like it" }
            (source_and_failure(&finding.source, &finding.failure))
            pre { (finding.command()) }
        }
        (charts(record))
        (coverage(record))
    };
    files::write_atomically(&folder.join("report.html"), page("Fuzzing campaign", body).as_bytes())
}

fn charts(record: &Record) -> Markup {
    let step = record.timeline.len().div_ceil(SPANS).max(1);
    let ends = record.timeline.chunks(step).filter_map(|samples| samples.last().copied());
    let samples: Vec<_> = [Sample::default()].into_iter().chain(ends).collect();
    let chart = |height: fn(&Sample, &Sample) -> f64| {
        let bar = |pair: &[Sample]| (clock(pair[1].seconds), height(&pair[0], &pair[1]));
        bars(&samples.windows(2).map(bar).collect::<Vec<_>>())
    };
    html! {
        h2 { "Programs a second" }
        (chart(|from, to| (to.programs - from.programs) as f64 / (to.seconds - from.seconds).max(0.001)))
        h2 { "Findings so far" }
        (chart(|_, to| to.findings as f64))
    }
}

fn coverage(record: &Record) -> Markup {
    html! {
        h2 { "Legs" }
        table {
            @for (leg, runs) in &record.legs { tr { td { (leg) } td { (runs) " programs" } } }
            @for (leg, why) in &record.skipped { tr { td { (leg) } td { "skipped: " (why) } } }
        }
        h2 { "Features reached: " (record.features.len()) " of " (Features::all().len()) }
        table.sortable {
            thead { tr { th { "Feature" } th { "Programs" } th { "Failed" } th { "Meaning" } } }
            tbody {
                @for feature in Features::all() {
                    @let reach = record.features.get(&feature).copied().unwrap_or_default();
                    tr { td { (feature) } td { (reach.programs) } td { (reach.failures) } td { (feature.description()) } }
                }
            }
        }
    }
}

fn clock(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{seconds:.1} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
