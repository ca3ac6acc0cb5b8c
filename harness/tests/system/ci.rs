//! The Slurm script, the workflows, and these tests under nextest.

use std::path::Path;
use std::{env, fs};

use libtest_mimic::Trial;

use crate::support::{Desk, run, test};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Runs each task at once with an empty environment, as Slurm does under `SBATCH_EXPORT=NONE`.
const MOCK_SBATCH: &str = r#"
echo "$*" >>submissions.log
[ "$(wc -l <submissions.log)" -le 2 ] || exit
task_count=1
while :; do
    case $1 in --array=1-*) task_count=${1#*=1-} ;; --*) ;; *) break ;; esac
    shift
done
for task in $(seq "$task_count"); do
    env -i SLURM_ARRAY_TASK_ID="$task" SLURM_CPUS_PER_TASK=1 "$@" >&2 || exit
done
echo '42;cluster'"#;

pub fn trials() -> Vec<Trial> {
    vec![
        test("ci::slurm_needs_no_environment", &[], slurm_needs_no_environment),
        test("ci::workflows_use_supported_actions", &[], workflows_use_supported_actions),
        test("ci::nextest_reports_skip", &[], nextest_reports_skip),
    ]
}

fn slurm_needs_no_environment(desk: &Desk) {
    desk.script("path/sbatch", MOCK_SBATCH);
    desk.run_shell(&format!(
        "ln -s '{}' path/uscheck; unset USCHECK
         PATH=$PWD/path:$PATH '{REPOSITORY}/ci/slurm' 2 'out dir' fuzz --count 4",
        env!("CARGO_BIN_EXE_uscheck")
    ));
    let log = desk.read("submissions.log");
    assert!(log.lines().count() == 2 && log.contains("--dependency=afterany:42 "), "{log}");
    assert_eq!(desk.json("out dir/all/campaign.json")["programs"], 4);
}

/// Earlier major versions run on a deprecated Node.js.
fn workflows_use_supported_actions(_: &Desk) {
    let min_versions = [("checkout", 7), ("upload-artifact", 7), ("download-artifact", 8)];
    let workflows = fs::read_dir(Path::new(REPOSITORY).join(".github/workflows")).unwrap();
    let template = Path::new(REPOSITORY).join("ci/nightly.yml");
    for path in workflows.map(|entry| entry.unwrap().path()).chain([template]) {
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains("uses: actions/checkout@"), "{path:?}");
        for (action, min_version) in min_versions {
            let prefix = format!("actions/{action}@v");
            for (_, version) in text.lines().filter_map(|line| line.split_once(&prefix)) {
                assert!(version.parse::<u32>().unwrap() >= min_version, "{action} in {path:?}");
            }
        }
    }
}

fn nextest_reports_skip(desk: &Desk) {
    let name = "package::installs_missing_tools";
    let run_without_tools = |arguments: &[&str]| {
        let mut command = desk.tool(env::current_exe().unwrap());
        command.env_clear().envs([("PATH", ""), ("NEXTEST", "1")]);
        run(command.args(["--ignored", "--exact", name]).args(arguments))
    };
    run_without_tools(&["--list", "--format", "terse"]).says(&format!("{name}: test"));
    assert_ne!(run_without_tools(&[]).says("unzip is not installed").status, 0);
}
