//! No damage to a source or to IR makes the driver panic, or emit bad IR, whatever the options.
//!
//! `MUTANTS=500000` tries more.

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};

use libtest_mimic::{Failed, Trial};
use uscc::driver::{self, MemoryHost};

const FLAGS: [&str; 9] = [
    "-a -l -b",
    "--parse-only -a",
    "-OOO -s -g",
    "-M -O -V -p",
    "--checks -OO -s --target aarch64",
    "-X --emit-c",
    "-c -S -P -OO",
    "-X --checks -G",
    "-OO --link --target pic16f887",
];
const IR_FLAGS: [&str; 4] =
    ["-b", "-OOO -s -g", "-O -s --target aarch64", "-OO -s --target pic16f1788"];
const EXTRAS: [&str; 6] = [
    "extern int exit(char c);\n",
    "extern void putchar(int a[]);\n",
    "extern { \"unit\" }\n",
    "extern char main();\n",
    "extern int memcpy();\n",
    "void dprintf() {}\n",
];

pub fn trials() -> Vec<Trial> {
    vec![
        Trial::test("mutants/source", || survive("p.usc", &FLAGS, sources().collect())),
        Trial::test("mutants/ir", || {
            let texts = sources().map(|source| compile("p.usc", "-p", source).stdout);
            survive("p.ll", &IR_FLAGS, texts.filter(|text| !text.is_empty()).collect())
        }),
    ]
}

fn sources() -> impl Iterator<Item = Vec<u8>> {
    super::files(super::corpus::CORPUS).map(|path| std::fs::read(path).unwrap())
}

fn compile(name: &str, flags: &str, text: Vec<u8>) -> MemoryHost {
    let mut host = MemoryHost::default();
    host.files.insert(name.into(), text);
    let args: Vec<OsString> = flags.split(' ').chain(["--verify", name]).map(Into::into).collect();
    driver::run(&args, &mut host);
    host
}

fn survive(name: &str, flags: &[&str], texts: Vec<Vec<u8>>) -> Result<(), Failed> {
    let mut accepted = 0;
    for seed in 0..std::env::var("MUTANTS").map_or(Ok(5000), |count| count.parse())? {
        let mut random = fastrand::Rng::with_seed(seed);
        let text = mutate(random.choice(&texts).unwrap(), &mut random);
        let flags = random.choice(flags).unwrap();
        let host = catch_unwind(AssertUnwindSafe(|| compile(name, flags, text.clone())));
        let said = host.map(|host| String::from_utf8_lossy(&host.stderr).into_owned());
        match said.as_deref().unwrap_or("Compilation halted by a panic") {
            "" => accepted += 1,
            said if said.contains("Compilation halted") => {
                return Err(format!("{flags}: {said}\n{}", String::from_utf8_lossy(&text)).into());
            }
            _ => {}
        }
    }
    assert!(accepted > 0, "no mutant got past the front end");
    Ok(())
}

fn mutate(text: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"%@._".contains(byte);
    let mut pieces: Vec<&[u8]> = match random.bool() {
        true => text.split_inclusive(|&byte| byte == b'\n').collect(),
        false => text.chunk_by(|a, b| is_word(a) && is_word(b)).collect(),
    };
    let noise = [random.u8(..)];
    pieces.push(b"\n");
    for _ in 0..random.usize(1..3) {
        let [here, there] = [(); 2].map(|()| random.usize(..pieces.len()));
        match random.u8(..8) {
            0 => pieces[here] = b"",
            1 => pieces[here] = &noise,
            2 => pieces.swap(here, there),
            3 => pieces.insert(here, pieces[there]),
            4 => pieces.insert(0, random.choice(EXTRAS).unwrap().as_bytes()),
            // A piece that begins alike is likely to fit.
            _ => {
                let alike = pieces[there..].iter().find(|it| it.first() == pieces[here].first());
                pieces[here] = alike.unwrap_or(&pieces[there]);
            }
        }
    }
    pieces.concat()
}
