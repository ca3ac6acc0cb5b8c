//! Snapshots of assembly. Each `NAME.usc` here opens with `// flags: ...`, and what the command
//! prints for each target is in `NAME.TARGET.s`. With `BLESS=1`, the snapshots are rewritten.

#[path = "../support/snapshot.rs"]
mod snapshot;

use datatest_stable::Utf8Path;
use uscc::backend::native::{System, Target};

fn assembly(path: &Utf8Path, source: String) -> datatest_stable::Result<()> {
    // The systems differ only in calls and symbols, so most cases are kept for one of them.
    let is_wanted = |it: &Target| it.system == System::Linux || source.contains("// every system");
    for target in Target::ALL.into_iter().filter(is_wanted) {
        let golden = path.with_extension(format!("{target}.s"));
        snapshot::check(&source, &format!("-s --target {target} -o -"), &golden)?;
    }
    Ok(())
}

datatest_stable::harness! {
    { test = assembly, root = "tests/assembly", pattern = r"\.usc$" },
}
