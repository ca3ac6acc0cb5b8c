use super::*;

const SAMPLE: &str = "********** USCC REGISTER ALLOCATION **********\nNUM_COLORS=4\n\
    Spill candidate (neighbors=5, weight=0.003): %vreg7\nRemoval 0: %vreg7\n\
    Found neighbors=3 for %vreg9\nRemoval 1: %vreg9\n\
    Found neighbors=0 for %vreg2\nRemoval 2: %vreg2\n\
    Assigning to physical register: %vreg2\nAssigning to physical register: %vreg9\n\
    Spilling %vreg7\nAssigning to physical register: %vreg12\n";

/// Four mutually overlapping intervals, allocated with two colors.
const CLIQUE: &str = "********** Function: remove_all\nNUM_COLORS=2\n\
    Spill candidate (neighbors=3, weight=2.5e-03): %vreg1 [16r,96r:0)  0@16r\n\
    Spill candidate (neighbors=2, weight=0.004): %vreg2 [32r,96r:0)  0@32r\n\
    Found neighbors=1 for %vreg3 [48r,64B:0)[80B,96r:0)  0@48r\n\
    Found neighbors=0 for %vreg4 [80r,96r:0)  0@80r\n\
    Assigning to physical register: %vreg4 [80r,96r:0)  0@80r\n\
    Assigning to physical register: %vreg3 [48r,64B:0)[80B,96r:0)  0@48r\n";

#[track_caller]
fn assert_valid(trace: &str, color_count: u32) {
    assert_eq!(check_trace(trace.as_bytes(), color_count), TraceResult::Valid, "{trace}");
}

#[track_caller]
fn assert_violation(trace: &str, color_count: u32, expected_message: &str) {
    match check_trace(trace.as_bytes(), color_count) {
        TraceResult::Invalid(Violation { message, .. }) if message.contains(expected_message) => {}
        other => panic!("expected {expected_message:?}, found {other:?}"),
    }
}

#[test]
fn accepts_each_function_of_a_valid_trace() {
    assert_valid(&SAMPLE.repeat(2), 4);
    assert_valid(&CLIQUE.repeat(2), 2);
}

#[test]
fn accepts_other_wordings() {
    let trace = "Using 4 colours\npush v1 (6 neighbours, may spill, cost 2)\n\
        Removed %2, degree 1\npop %2 -> %EAX\nColoured v1 with 3\n";
    assert_valid(trace, 4);
    assert_violation(&trace.replace("degree 1", "degree 4"), 4, "requires fewer than 4");
    for (original, replacement) in [
        ("=3 for %vreg9", "=3 for %vreg9 (spill weight 1.5)"),
        ("Spill candidate (neighbors=5,", "Lowest weight: removing (neighbors=5,"),
        ("Spill candidate", "Checking %vreg2: neighbors=14\nSpill candidate"),
        ("Found neighbors=3 for", "Trivially colorable:"),
        ("neighbors", "neigbors"),
        (" %vreg9", "\n%vreg9"),
    ] {
        assert_valid(&SAMPLE.replace(original, replacement), 4);
    }
}

#[test]
fn rejects_wrong_counts_and_order() {
    assert_violation(SAMPLE, 3, "uses 4 colors");
    assert_violation(&SAMPLE.replace("=3", "=4"), 4, "requires fewer than 4");
    assert_violation(&SAMPLE.replace("=5", "=3"), 4, "requires at least 4");
    let swapped = SAMPLE.replacen("register: %vreg2", "register: %vreg7", 1);
    assert_violation(&swapped, 4, "must reverse the order");
    assert_violation(&SAMPLE.replace("Spilling %vreg7\n", ""), 4, "never removed");
}

#[test]
fn rejects_a_candidate_without_minimum_weight() {
    assert_violation(&CLIQUE.replace("0.004", "0.002"), 2, "minimum weight");
    assert_violation(&CLIQUE.replace("2.5e-03", "inf"), 2, "minimum weight");
    // Raw costs may be divided by the neighbor count: 6/3 is below 5/2, and 9/3 is not.
    let raw_costs = CLIQUE.replace('[', "").replace("0.004", "5");
    assert_valid(&raw_costs.replace("2.5e-03", "6"), 2);
    assert_violation(&raw_costs.replace("2.5e-03", "9"), 2, "minimum weight");
}

#[test]
fn rejects_counts_that_contradict_the_live_intervals() {
    let no_edges =
        CLIQUE.replace("Spill candidate (neighbors=3, weight=2.5e-03):", "Found neighbors=0 for");
    assert_violation(&no_edges, 2, "has 3 neighbors and is removed as trivially colorable");
    let premature_spill = CLIQUE.replace("[80r,96r:0)", "[96r,112r:0)");
    assert_violation(&premature_spill, 2, "is removed before register 4");
}

#[test]
fn distinguishes_missing_from_unreadable() {
    let assignments_only =
        "NUM_COLORS=4\nAssigning to physical register: %vreg1\nSpilling %vreg2\n";
    for output in ["", "NUM_COLORS=4\ngraph done\n", assignments_only] {
        assert_eq!(check_trace(output.as_bytes(), 4), TraceResult::Missing, "{output}");
    }
    for output in ["quitando %vreg1\n", "removed node #1 with 2 neighbors\n"] {
        assert_eq!(check_trace(output.as_bytes(), 4), TraceResult::Unreadable, "{output}");
    }
}

#[test]
fn interleaves_labels_with_registers() {
    let (mut stdout, mut stderr) = (String::new(), String::new());
    for line in CLIQUE.split_inclusive('\n') {
        let (label, register) = line.split_at(line.find('%').unwrap_or(line.len()));
        stdout += label;
        stderr += register;
    }
    assert!(
        has_unlabeled_registers(stderr.as_bytes()) && !has_unlabeled_registers(CLIQUE.as_bytes())
    );
    let trace = interleave_streams(stdout.as_bytes(), stderr.as_bytes()).unwrap();
    assert_eq!(check_trace(&trace, 2), TraceResult::Valid);
    assert_eq!(interleave_streams(stdout.as_bytes(), (stderr + "%vreg5\n").as_bytes()), None);
}
