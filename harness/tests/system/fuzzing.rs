//! `uscheck fuzz`, `reduce`, `merge`, `promote`, `gen` and `eval`.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use libtest_mimic::Trial;
use uscheck::execute::c;
use uscheck::feature::Feature;
use uscheck::generate::{self, Config};

use crate::mock::{FAULTY, Quirk};
use crate::support::{Desk, run, test};

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        test("fuzz::the_reference_has_no_finding", &[], the_reference_has_no_finding),
        test(
            "fuzz::correct_compilers_are_not_blamed",
            &["lli", "clang-15"],
            correct_compilers_are_not_blamed,
        ),
        test("fuzz::a_killed_campaign_resumes", &["lli"], a_killed_campaign_resumes),
        test(
            "fuzz::shards_merge_and_findings_become_cases",
            &["lli"],
            shards_merge_and_findings_become_cases,
        ),
        test(
            "fuzz::a_mended_compiler_closes_its_findings",
            &["lli"],
            a_mended_compiler_closes_its_findings,
        ),
        test("fuzz::a_foreign_folder_is_left_alone", &[], a_foreign_folder_is_left_alone),
        test(
            "fuzz::a_useless_compiler_ends_the_campaign",
            &["lli"],
            a_useless_compiler_ends_the_campaign,
        ),
        test("fuzz::generated_programs_are_clean_c", &["gcc"], generated_programs_are_clean_c),
        test("fuzz::a_file_with_no_tree_is_cut_as_text", &[], a_file_with_no_tree_is_cut_as_text),
        test(
            "fuzz::a_flaky_finding_keeps_its_symptom",
            &["lli"],
            a_flaky_finding_keeps_its_symptom,
        ),
        test("fuzz::an_early_guess_at_a_cause_is_revised", &["lli", "cc"], |desk| {
            desk.uscheck("fuzz --compiler @unsigned-char --out c --count 96", 1)
                .says("of type `char`")
                .says(" 1 findings");
        }),
        test("fuzz::any_file_can_be_reduced", &["lli"], any_file_can_be_reduced),
    ];
    for &(name, quirk) in FAULTY {
        trials.push(test(format!("fuzz::finds::{name}"), &["lli"], move |desk| {
            finds(desk, name, quirk)
        }));
    }
    trials
}

fn reduced_programs(desk: &Desk, campaign: &str) -> Vec<String> {
    let findings = fs::read_dir(desk.path(campaign).join("findings")).unwrap();
    findings.map(|finding| desk.read(finding.unwrap().path().join("reduced.usc"))).collect()
}

fn finds(desk: &Desk, name: &str, quirk: Quirk) {
    let suite = match quirk {
        Quirk::Overlooks(_) => "semantic",
        Quirk::Optimised(_) => "opt",
        Quirk::Assembly(..) => "asm",
        _ => "emit",
    };
    let fuzz = |count| {
        run(&mut desk
            .command(&format!("fuzz --compiler @{name} --suite {suite} --out c --count {count}")))
    };
    let found = [48, 144, 336, 720].into_iter().map(fuzz).find(|ran| ran.status != 0);
    assert_eq!(found.as_ref().map(|ran| ran.status), Some(1), "{found:?}");
    let smallest = reduced_programs(desk, "c").into_iter().min_by_key(String::len).unwrap();
    assert!(smallest.lines().count() <= 16, "{smallest}");
}

fn the_reference_has_no_finding(desk: &Desk) {
    let ran = desk.uscheck("fuzz --out c --count 1500", 0);
    assert!(ran.last_line().starts_with("1500 programs, 0 findings"));
    let legs = desk.json("c/campaign.json")["legs"].clone();
    assert!(legs["o3"].as_u64() > Some(1200) && legs["native"].as_u64() > Some(1200), "{legs}");
}

fn correct_compilers_are_not_blamed(desk: &Desk) {
    for (name, count) in [("clang", 48), ("no-early-return", 100)] {
        desk.uscheck(&format!("fuzz --compiler @{name} --out {name} --count {count}"), 0);
    }
    desk.uscheck("fuzz --compiler @no-early-return --with early-return --out on --count 32", 1);
}

fn a_killed_campaign_resumes(desk: &Desk) {
    let fuzz =
        |out| format!("fuzz --compiler @computed-address --suite emit --count 120 --out {out}");
    desk.uscheck(&fuzz("whole"), 1);
    for pause in [30, 150, 300, 500] {
        let mut child = desk
            .command(&fuzz("killed"))
            .env("TMPDIR", desk.path(""))
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(Duration::from_millis(pause));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert!(desk.uscheck(&fuzz("killed"), 1).last_line().starts_with("120 programs, 1 findings"));
    assert_eq!(reduced_programs(desk, "killed"), reduced_programs(desk, "whole"));
    desk.uscheck(&format!("{} --seed 9", fuzz("killed")), 2).says("another seed");
}

fn shards_merge_and_findings_become_cases(desk: &Desk) {
    for part in 1..=2 {
        desk.uscheck(&format!("fuzz --compiler @void-return --suite emit --count 100 --shard {part}/2 --out s{part}"), 1);
    }
    desk.uscheck("merge s1 --out all", 2).says("2/2 is missing");
    assert!(
        desk.uscheck("merge s1 s2 --out all", 1)
            .last_line()
            .starts_with("100 programs, 1 findings")
    );
    let finding = fs::read_dir(desk.path("all/findings")).unwrap().next().unwrap().unwrap().path();
    assert_ne!(run(&mut desk.tool(finding.join("reproduce.sh"))).status, 0);
    desk.uscheck(&format!("promote '{}' void --corpus mine", finding.display()), 0);
    desk.uscheck("run --corpus mine --suite emit", 0);
    desk.uscheck("run --corpus mine --suite emit --compiler @void-return", 1);
}

fn a_mended_compiler_closes_its_findings(desk: &Desk) {
    fs::copy(crate::mock::path("plain"), desk.path("mock-plain")).unwrap();
    fs::hard_link(desk.path("mock-plain"), desk.path("mock-void-return")).unwrap();
    desk.script("cc", "exec \"${0%/*}/inner\" \"$@\"");
    for (name, status) in [("void-return", 1), ("plain", 0)] {
        desk.script("inner", &format!("exec \"${{0%/*}}/mock-{name}\" \"$@\""));
        desk.uscheck("fuzz --compiler ./cc --suite emit --count 48 --out c", status);
    }
    assert!(desk.read("c/report.html").contains("(fixed)"));
}

fn a_foreign_folder_is_left_alone(desk: &Desk) {
    desk.write("thesis/report.html", "mine");
    desk.uscheck("fuzz --out thesis --count 1", 2).says("name a new or empty folder");
    assert_eq!(desk.read("thesis/report.html"), "mine");
}

fn a_useless_compiler_ends_the_campaign(desk: &Desk) {
    desk.script("bin/cc", "echo '<script>alert(1)</script>' >&2; exit 1");
    desk.uscheck("fuzz --compiler bin/cc --time 8h --out c", 1)
        .says("stopped early")
        .says(" 1 findings");
    assert!(desk.read("c/report.html").contains("&lt;script&gt;alert"));
}

fn any_file_can_be_reduced(desk: &Desk) {
    desk.write("big.usc", desk.uscheck("gen --seed 3 --size 150 --fair", 0).stdout);
    let reduced = desk.uscheck("reduce big.usc --compiler @unsigned-less", 0).stdout;
    assert!(reduced.lines().count() <= 6, "{reduced}");
    desk.uscheck("reduce big.usc --compiler @plain", 2).says("nothing to reduce");
    desk.write("bad.usc", "int main() {\n    int zero = 0;\n    return 1 / zero;\n}\n");
    desk.uscheck("reduce bad.usc --compiler @plain", 2).says("bad.usc:3:14: undefined behaviour");
    desk.uscheck("eval bad.usc", 2).says("bad.usc:3:14");
}

fn a_file_with_no_tree_is_cut_as_text(desk: &Desk) {
    let valid = desk.uscheck("gen --seed 3 --size 40 --fair", 0).stdout;
    desk.write("bad.usc", format!("int first() {{\n    return (1 + ;\n}}\n{valid}"));
    desk.script("cc", "for last; do :; done; grep -q '+ ;' \"$last\" && kill -SEGV $$; exit 1");
    let ran = desk.uscheck("reduce bad.usc --compiler ./cc --suite semantic", 0);
    assert!(ran.says("SIGSEGV").stdout.contains("+ ;") && ran.stdout.len() < 50, "{ran:?}");
}

fn a_flaky_finding_keeps_its_symptom(desk: &Desk) {
    let (crashed, plain) = (desk.path("crashed"), crate::mock::path("plain"));
    let once =
        format!("grep -q while \"$last\" && mkdir '{}' 2>&- && kill -SEGV $$", crashed.display());
    desk.script("cc", &format!("for last; do :; done; {once}; exec '{}' \"$@\"", plain.display()));
    // In the sandbox, one call could not leave a mark for the next.
    let mut fuzz = desk.command("fuzz --compiler ./cc --suite emit --count 48 --out c");
    run(fuzz.env("USCHECK_SANDBOX_WITHOUT", "all")).says("killed by SIGSEGV (flaky)");
}

/// Programs are joined a hundred at a time, with macros to keep their functions apart.
/// `GENERATED_HUNDREDS` asks for more than one such batch.
fn generated_programs_are_clean_c(desk: &Desk) {
    let config = Config { features: !Feature::UNLIKE_C, ..Config::default() };
    for batch in 0..std::env::var("GENERATED_HUNDREDS").map_or(1, |count| count.parse().unwrap()) {
        let (mut text, mut calls, mut expected) = (c::PRELUDE.to_vec(), String::new(), Vec::new());
        for seed in batch * 100..(batch + 1) * 100 {
            let generated = generate::usable(seed, &config).unwrap();
            let (program, run) = (&generated.examined.program, &generated.examined.run);
            for name in program.definitions().map(|(_, function, _)| &program[function.name]) {
                text.extend(format!("#undef {name}\n#define {name} p{seed}_{name}\n").bytes());
            }
            text.extend(&generated.source);
            calls += &format!("printf(\"status %d\\n\", p{seed}_main() & 255);");
            expected.extend([&run.output, format!("status {}\n", run.status).as_bytes()].concat());
        }
        text.extend(format!("#undef main\nint main(void) {{ {calls} }}").bytes());
        desk.write("all.c", text);
        let built =
            run(desk.tool("gcc").args(c::AS_USC).args(["-fsanitize=address,undefined", "all.c"]));
        assert_eq!(built.status, 0, "{}", built.stderr);
        let ran = run(desk.tool(desk.path("a.out")).env("ASAN_OPTIONS", "detect_leaks=0"));
        assert_eq!(ran.stderr, "");
        assert!(ran.stdout == String::from_utf8_lossy(&expected), "batch {batch} differs");
    }
}
