//! Small cases for each pass. A case is an `.ll` file in the folder named after its pass, and its
//! comments say what must happen:
//!
//! - `; fires` or `; holds back`: whether the pass changes anything;
//! - `; says: TEXT`: one of its remarks holds this text;
//! - `; count N: TEXT`: so many lines of the result hold this text.
//!
//! The program must also behave the same before and after.

use datatest_stable::Utf8Path;
use uscc::ir::{self, Limits, Module};
use uscc::opt::{PASSES, Pass, Remarks};

const FOLDER: &str = "tests/passes";

fn pass_case(path: &Utf8Path, text: String) -> datatest_stable::Result<()> {
    let pass = Pass::named(path.parent().and_then(Utf8Path::file_name).unwrap_or_default())?;
    let mut module = ir::parse(text.as_bytes())?;
    ir::verify(&module)?;
    let before = behaviour(&module)?;
    let mut remarks = Remarks::enabled();
    let changed = pass.run(&mut module, &mut remarks);
    ir::verify(&module)?;
    let (result, remarks) = (ir::print(&module), remarks.take());
    assert_eq!(behaviour(&module)?, before, "in:\n{result}");
    assert!(text.contains(verdict(changed)), "the pass {}:\n{result}", &verdict(changed)[2..]);
    for line in text.lines() {
        if let Some(wanted) = line.strip_prefix("; says: ") {
            assert!(remarks.iter().any(|remark| remark.message.contains(wanted)), "{remarks:?}");
        } else if let Some(rest) = line.strip_prefix("; count ") {
            let (count, wanted) = rest.split_once(": ").ok_or("expected `; count N: TEXT`")?;
            let found = result.lines().filter(|line| line.contains(wanted)).count();
            assert_eq!(found, count.parse::<usize>()?, "lines with `{wanted}` in:\n{result}");
        }
    }
    Ok(())
}

fn verdict(changed: bool) -> &'static str {
    if changed { "; fires" } else { "; holds back" }
}

fn behaviour(module: &Module) -> Result<(u8, Vec<u8>), ir::Trap> {
    let mut output = Vec::new();
    Ok((ir::interpret(module, Limits::default(), &mut output)?.status, output))
}

fn every_pass_fires_and_holds_back(_: &Utf8Path) -> datatest_stable::Result<()> {
    for pass in PASSES {
        let mut cases = String::new();
        let folder = Utf8Path::new(FOLDER).join(pass.name);
        for entry in folder.read_dir().map_err(|error| format!("{folder}: {error}"))? {
            cases += &std::fs::read_to_string(entry?.path())?;
        }
        for wanted in [true, false].map(verdict) {
            assert!(cases.contains(wanted), "{folder} has no case marked `{wanted}`");
        }
    }
    Ok(())
}

datatest_stable::harness! {
    { test = pass_case, root = FOLDER, pattern = r"\.ll$" },
    { test = every_pass_fires_and_holds_back, root = FOLDER, pattern = r"^main\.rs$" },
}
