//! The corpus still fits the devices, and costs no more than `costs.tsv` records.
//!
//! `BLESS=1 cargo test --test pic costs` records the figures anew.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use rayon::prelude::*;
use uscheck::corpus::{Case, Corpus};
use uscheck::execute::pic::{self, Device, End, Report};
use uscheck::suite::Suite;

use crate::uscc;

const TABLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pic/costs.tsv");
const HEADING: &str = "case\tdevice\tlevel\twords\tram\tcycles\n";
/// A figure may grow by this share and this much more, so that any change to the optimiser need
/// not touch the table.
const SLACK: (u64, u64) = (10, 8);

/// The words, RAM and cycles of each build that runs, by its first three columns.
type Table = BTreeMap<String, Vec<u64>>;

#[test]
fn the_corpus_fits_and_has_not_grown() {
    let corpus = Corpus::built_in().unwrap();
    let cases: Vec<_> = corpus.cases.iter().filter(|case| case.is_in(Suite::Pic)).collect();
    let mut table = Table::new();
    for (device, least_percent) in [(Device::Pic16f1788, 90), (Device::Pic16f887, 70)] {
        for level in ["", "-OO"] {
            let rows: Table =
                cases.par_iter().filter_map(|case| measure(case, device, level)).collect();
            assert!(
                100 * rows.len() >= least_percent * cases.len(),
                "only {} run on the {device}",
                rows.len()
            );
            table.extend(rows);
        }
    }
    if std::env::var_os("BLESS").is_some() {
        let mut text = HEADING.to_owned();
        table
            .iter()
            .for_each(|(key, it)| _ = writeln!(text, "{key}\t{}\t{}\t{}", it[0], it[1], it[2]));
        fs::write(TABLE, text).unwrap();
    }
    let recorded = fs::read_to_string(TABLE).unwrap();
    let has_grown = |row: &&str| {
        let columns: Vec<_> = row.split('\t').collect();
        let limits = columns[3..]
            .iter()
            .map(|it| it.parse().unwrap())
            .map(|it: u64| it + it / SLACK.0 + SLACK.1);
        match table.get(&columns[..3].join("\t")) {
            Some(now) => now.iter().zip(limits).any(|(&figure, limit)| figure > limit),
            None => cases.iter().any(|case| case.name == columns[0]),
        }
    };
    let grown: Vec<_> = recorded.lines().skip(1).filter(has_grown).collect();
    assert!(recorded.lines().count() > cases.len(), "the table is nearly empty");
    assert!(grown.is_empty(), "these now cost more, or no longer run:\n{}", grown.join("\n"));
}

fn measure(case: &Case, device: Device, level: &str) -> Option<(String, Vec<u64>)> {
    let flags = format!("--target {} {level} --stats --link", device.name());
    let called = uscc(&flags, &[("case.usc", &case.source.text)]);
    let image = pic::read_hex(called.host.files.get(std::path::Path::new("case.hex"))?).unwrap();
    let report = Report::read(called.stdout.as_bytes(), device, &image).unwrap();
    let run = pic::simulate(device, &image, report.landmarks, pic::MOST_CYCLES);
    let key = format!(
        "{}\t{}\t{}",
        case.name,
        device.name(),
        if level.is_empty() { "none" } else { level }
    );
    matches!(run.end, End::Exited(_)).then_some((key, vec![report.words, report.ram, run.cycles]))
}
