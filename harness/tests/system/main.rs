//! Tests of the real `uscheck` command, on compilers other than the reference.

mod ci;
mod compatibility;
mod driver;
mod evidence;
mod fuzzing;
mod gradebooks;
mod grading;
mod manual;
mod mock;
mod overwriting;
mod packaging;
mod results;
mod running;
mod sandbox;
mod scoring;
mod submissions;
mod support;
mod toolchains;

use std::process::ExitCode;

use libtest_mimic::Arguments;

fn main() -> ExitCode {
    mock::act().unwrap_or_else(|| {
        let trials = [
            compatibility::trials(),
            driver::trials(),
            running::trials(),
            evidence::trials(),
            fuzzing::trials(),
            gradebooks::trials(),
            grading::trials(),
            results::trials(),
            scoring::trials(),
            manual::trials(),
            sandbox::trials(),
            toolchains::trials(),
            submissions::trials(),
            packaging::trials(),
            overwriting::trials(),
            ci::trials(),
        ]
        .into_iter()
        .flatten()
        .collect();
        libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
    })
}
