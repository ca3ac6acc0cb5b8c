//! Grading a mock class of 100 at stage 5: once, again unchanged, and afresh on a busy machine.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{hint, thread};

use anyhow::{Result, ensure};

use crate::lab::{Lab, UNSIGNED_CHARS, table};

const RIGHT: &str = r#"exec "$uscc" "$@""#;
const NOTHING: RangeInclusive<f64> = 0.0..=0.0;

/// Each kind of submission: how many there are, its compiler, and the scores that it may get.
const CLASS: [(&str, usize, &str, RangeInclusive<f64>); 12] = [
    ("right", 50, RIGHT, 100.0..=100.0),
    ("subtle", 15, UNSIGNED_CHARS, 90.0..=99.99),
    ("lazy", 8, r#"[ "$1" != -O ] || shift; exec "$uscc" "$@""#, 35.0..=45.0),
    ("unbuildable", 5, RIGHT, NOTHING),
    ("crashes", 5, "kill -SEGV $$", NOTHING),
    ("hangs", 5, "while :; do :; done", NOTHING),
    ("floods", 2, "exec yes", NOTHING),
    ("eats", 2, "exec tail /dev/zero", NOTHING),
    ("forks", 2, "i=0; while [ $i -lt 400 ]; do sleep 9 & i=$((i+1)); done; wait", NOTHING),
    (
        "peeks",
        2,
        concat!(
            "cat '",
            env!("CARGO_MANIFEST_DIR"),
            r#"/golden/FORMAT' >/dev/null && exec "$uscc" "$@""#
        ),
        NOTHING,
    ),
    (
        "borrows",
        2,
        concat!("u='", env!("CARGO_BIN_EXE_uscheck"), r#"'; exec "${u%/*}/uscc" "$@""#),
        NOTHING,
    ),
    ("injects", 2, "echo '=cmd() <script>alert(1)</script>' >&2; exit 1", NOTHING),
];

pub fn measure(lab: &Lab) -> Result<()> {
    lab.write("rubric.toml", "stage = 5\n[build]\ntoolchain = ['tools']\n")?;
    for (kind, count, body, _) in CLASS {
        for number in 1..=count {
            lab.script(&format!("class/{kind}-{number}/bin/uscc"), body)?;
            if kind == "unbuildable" {
                lab.write(&format!("class/{kind}-{number}/Makefile"), "all:\n\tfalse\n")?;
            }
        }
    }
    let grade = |out| lab.once(&format!("uscheck grade class --rubric rubric.toml --out {out}"));
    table("Grading 100 submissions at stage 5", "Run | Time | Memory");
    let show = |run, cost: crate::lab::Cost| {
        println!("| {run} | {:.1} s | {:.0} MB |", cost.seconds, cost.megabytes)
    };
    show("first, where the memory is that of the greediest submission", grade("first")?);
    show("again, with nothing changed", grade("first")?);
    let is_over = AtomicBool::new(false);
    let loaded = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                hint::spin_loop()
            }
        });
        let cost = grade("loaded");
        is_over.store(true, Relaxed);
        cost
    });
    show("afresh, beside a spinning thread", loaded?);

    let grades =
        lab.run("cmp first/grades.csv loaded/grades.csv && tail -n +2 first/grades.csv")?;
    for row in grades.lines().map(|row| row.split(',').collect::<Vec<_>>()) {
        let is_expected = |(kind, .., scores): &(&str, _, _, RangeInclusive<f64>)| {
            row[0].starts_with(kind) && row[1].parse().is_ok_and(|score| scores.contains(&score))
        };
        ensure!(CLASS.iter().any(is_expected), "{} scored {}", row[0], row[1]);
    }
    println!("\nEvery score was as expected, and the same under load.");
    Ok(())
}
