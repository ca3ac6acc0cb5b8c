//! Snapshots of IR. Each `NAME.usc` here opens with `// flags: ...`, and what `-p` then prints is in
//! `NAME.ll`. With `BLESS=1`, the snapshots are rewritten.

#[path = "../support/snapshot.rs"]
mod snapshot;

use datatest_stable::Utf8Path;

fn lowering(path: &Utf8Path, source: String) -> datatest_stable::Result<()> {
    snapshot::check(&source, "-p", &path.with_extension("ll"))
}

datatest_stable::harness! {
    { test = lowering, root = "tests/lowering", pattern = r"\.usc$" },
}
