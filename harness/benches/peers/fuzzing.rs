//! A campaign against a Csmith loop, and the reducer against cvise.

use anyhow::Result;

use crate::lab::{Lab, UNSIGNED_CHARS, table};

const CSMITH_PROGRAMS: u32 = 100;
const CSMITH: &str = "csmith --no-pointers --no-structs --no-unions --no-jumps --no-math64 --no-longlong \
    --max-funcs 4 --max-block-depth 3";

pub fn measure_campaign(lab: &Lab) -> Result<()> {
    let ours = lab.once(&format!("uscheck fuzz --out campaign --time 30s --seed {}", lab.seed))?;
    let record = uscheck::campaign::Record::load(&lab.path("campaign"))?;
    // A program that does not end is given up quickly, which flatters the peer.
    let each = "gcc -w -I/usr/include/csmith -O$level p.c -o p && timeout 0.2 ./p >out$level";
    let (first, last) = (lab.seed, lab.seed + CSMITH_PROGRAMS - 1);
    lab.script(
        "loop",
        &format!(
            "for seed in $(seq {first} {last}); do {CSMITH} --seed $seed >p.c; cat p.c >>all.c
        for level in 0 2; do {each} || break; done; cmp -s out0 out2; done; true"
        ),
    )?;
    let theirs = lab.once("./loop")?;
    let rates = |programs: f64, bytes: u64, cpu: f64| [programs / cpu, bytes as f64 / 1000.0 / cpu];
    let ours = rates(record.programs as f64, record.source_bytes, ours.cpu_seconds);
    let theirs =
        rates(CSMITH_PROGRAMS.into(), lab.path("all.c").metadata()?.len(), theirs.cpu_seconds);
    table(
        "Fuzzing, for each second of CPU time",
        "Checked | uscheck | Csmith loop | Times as many",
    );
    for (place, unit) in ["programs", "KB of source"].iter().enumerate() {
        println!(
            "| {unit} | {:.1} | {:.1} | {:.1} |",
            ours[place],
            theirs[place],
            ours[place] / theirs[place]
        );
    }
    Ok(())
}

pub fn measure_reducer(lab: &Lab) -> Result<()> {
    lab.script("tools/faulty", UNSIGNED_CHARS)?;
    let lli = uscheck::tools::Llvm::newest().map(|llvm| llvm.lli.clone()).unwrap_or_default();
    // cvise gets the same oracle, compiler and judge as we use, and so gives up on most candidates early.
    lab.script(
        "fails",
        &format!(
            "cp p.c p.usc; uscheck eval --steps 200000 p.usc >want 2>why; wanted=$?
        [ ! -s why ] && '{}' p.usc || exit 1
        timeout 2 {} p.bc >got; [ $? != $wanted ] || ! cmp -s want got",
            lab.path("tools/faulty").display(),
            lli.display()
        ),
    )?;
    table("Reducing", "Lines | uscheck | cvise | Times as fast");
    for statements in [25, 250] {
        let seeds = format!("seq {} {}", lab.seed, lab.seed + 500);
        let generate = format!("uscheck gen --fair --like-c --size {statements} --seed $seed >p.c");
        let lines = lab.run(&format!(
            "for seed in $({seeds}); do {generate}; ./fails && break; done; ./fails && wc -l <p.c"
        ))?;
        let ours = lab
            .time("sh -c 'uscheck reduce p.usc --suite emit --compiler tools/faulty >small.usc'")?
            .seconds;
        let theirs = lab.once("cvise --tidy fails p.c")?.seconds;
        let bytes = |file| lab.run(&format!("tr -d ' \\n' <{file} | wc -c"));
        let [small, other] =
            [bytes("small.usc")?, bytes("p.c")?].map(|count| count.trim().to_owned());
        println!(
            "| {} | {ours:.2} s, to {small} characters | {theirs:.0} s, to {other} | {:.0} |",
            lines.trim(),
            theirs / ours
        );
    }
    Ok(())
}
