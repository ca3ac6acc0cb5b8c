//! The speed of native code.

use std::path::Path;

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use crate::lab::{AS_C, Lab, geometric_mean, table};

const PEERS: [&str; 3] = [
    "gcc -O2 -fno-tree-vectorize -fno-tree-loop-distribute-patterns",
    "gcc -O2",
    "clang-15 -O2 -fno-vectorize -fno-slp-vectorize",
];

pub fn measure(lab: &Lab) -> Result<()> {
    table(
        "Native code",
        "Program | `-OO` | Against scalar gcc | Against `gcc -O2` | Against scalar clang",
    );
    let mut ratios = PEERS.map(|_| Vec::new());
    let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/programs");
    for entry in WalkDir::new(programs).min_depth(1).sort_by_file_name() {
        let path = entry?.into_path();
        lab.write("input.usc", std::fs::read(&path)?)?;
        lab.run("uscc -OO --link input.usc -o ours")?;
        let (ours, output) = (lab.time("./ours")?.seconds, lab.printed()?);
        print!("| {} | {:.0} ms |", path.file_stem().unwrap_or_default().display(), ours * 1000.0);
        for (peer, ratios) in PEERS.iter().zip(&mut ratios) {
            lab.run(&format!("{peer} {} input.usc -o theirs", AS_C.replace("-fno-builtin", "")))?;
            ratios.push(ours / lab.time("./theirs")?.seconds);
            ensure!(lab.printed()? == output, "{peer} gives another output");
            print!(" {:.2} |", ratios[ratios.len() - 1]);
        }
        println!();
    }
    let means = ratios.map(|ratios| format!("{:.2}", geometric_mean(&ratios)));
    println!("| geometric mean | | {} |", means.join(" | "));
    Ok(())
}
