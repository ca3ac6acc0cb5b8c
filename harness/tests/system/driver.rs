//! Generated programs through the reference's driver, against the oracle.

use std::ffi::OsString;
use std::fmt::Write;
use std::process::Command;

use libtest_mimic::Trial;
use uscc::backend;
use uscc::driver::{self, SystemHost};
use uscheck::execute::{Execution, c};
use uscheck::generate::{self, Config, Generated};
use uscheck::process::Limits;

use crate::support::{Desk, test};

const LEVELS: [&str; 6] = ["--verify", "-M", "-O", "-OO", "-OO", "-OOO"];

pub fn trials() -> Vec<Trial> {
    vec![
        test("driver::programs_split_into_units", &["cc", "objcopy"], programs_split_into_units),
        test("driver::programs_as_c", &["cc"], programs_as_c),
    ]
}

/// Programs with their seeds. `DRIVER_SEEDS=2000` tries more.
fn programs() -> Vec<(u64, Generated)> {
    let count = std::env::var("DRIVER_SEEDS").map_or(40, |count| count.parse().unwrap());
    let program = |seed| Some((seed, generate::usable(seed, &Config::default())?));
    (0..).filter_map(program).take(count).collect()
}

fn programs_split_into_units(desk: &Desk) {
    let mut imports = 0;
    for (seed, generated) in programs() {
        let mut random = fastrand::Rng::with_seed(seed);
        let units = split(&generated, &mut random);
        let executable = desk.path(format!("{seed}/program"));
        for (position, text) in units.iter().enumerate() {
            // Every unit has the same name, in a folder of its own.
            let path = desk.path(format!("{seed}/{position}/unit.usc"));
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, text).unwrap();
            let mut args: Vec<OsString> = vec![path.into(), "-C".into()];
            args.extend(random.choice(LEVELS).map(Into::into));
            args.extend(
                ["--checks", "-g"].into_iter().filter(|_| random.u8(..4) == 0).map(Into::into),
            );
            match position + 1 == units.len() {
                true => args.extend(["--link".into(), "-o".into(), executable.clone().into()]),
                false => args.push("-c".into()),
            }
            assert_eq!(driver::run(&args, &mut SystemHost::default()), 0, "{args:?}");
            imports += usize::from(text.starts_with(b"extern"));
        }
        let (found, expected) =
            (Command::new(executable).output().unwrap(), generated.examined.run);
        assert!(found.stdout == expected.output, "seed {seed} prints something else");
        assert_eq!(found.status.code(), Some(expected.status.into()), "seed {seed}");
        std::fs::remove_dir_all(desk.path(seed.to_string())).unwrap();
    }
    assert!(imports > 0, "no program was split");
}

/// Deals the functions to units, each of which imports the earlier ones that it needs. `main` goes
/// into the last.
fn split(Generated { source, examined }: &Generated, random: &mut fastrand::Rng) -> Vec<Vec<u8>> {
    let (program, count) = (&examined.program, random.usize(2..=5));
    let line_start =
        |at: usize| source[..at].iter().rposition(|&it| it == b'\n').map_or(0, |it| it + 1);
    let mut starts: Vec<_> =
        program.definitions().map(|(_, it, _)| line_start(it.pos.offset())).collect();
    starts.push(source.len());
    let mut units = vec![(String::new(), Vec::new()); count];
    let mut homes: Vec<(&str, usize)> = Vec::new();
    for ((_, function, _), span) in program.definitions().zip(starts.windows(2)) {
        let (name, text) = (&program[function.name], &source[span[0]..span[1]]);
        let words = || text.split(|it| !it.is_ascii_alphanumeric() && *it != b'_');
        let mentioned =
            homes.iter().filter(|(name, _)| words().any(|word| word == name.as_bytes()));
        let needed: Vec<_> = mentioned.map(|&(_, home)| home).collect();
        let least = needed.iter().copied().max().unwrap_or(0);
        let home = if name == "main" {
            count - 1
        } else {
            random.usize(least..count).min(random.usize(least..count))
        };
        for other in needed.into_iter().filter(|&other| other != home) {
            _ = writeln!(units[home].0, "extern {{ \"../{other}/unit\" }}");
        }
        units[home].1.extend(text);
        homes.push((name, home));
    }
    units
        .into_iter()
        .map(|(imports, functions)| [imports.into_bytes(), functions].concat())
        .collect()
}

fn programs_as_c(_: &Desk) {
    for batch in programs().chunks(40) {
        let mut text = backend::c::emit_batch(batch.iter().map(|(_, it)| &it.examined.program));
        text.push_str("int printf(const char *format, ...);\nint main(void) {\n");
        let mut expected = Vec::new();
        for (position, (seed, Generated { examined, .. })) in batch.iter().enumerate() {
            _ = writeln!(text, "printf(\"\\nseed {seed}: %d\\n\", usc_{position}_main() & 255);");
            expected.extend(&examined.run.output);
            expected.extend(format!("\nseed {seed}: {}\n", examined.run.status).bytes());
        }
        match c::run_strictly((text + "}\n").as_bytes(), Limits::TOOL).unwrap() {
            Execution::Ran(run) => assert!(
                run.succeeded() && run.stdout == expected,
                "from seed {}: {}",
                batch[0].0,
                String::from_utf8_lossy(&run.stderr)
            ),
            Execution::Refused(complaints) => {
                panic!("{:.3000}", String::from_utf8_lossy(&complaints))
            }
            _ => panic!("the C compiler gave no verdict"),
        }
    }
}
