//! Download names, gradebooks, mapping files and lateness.

use std::fs;

use libtest_mimic::Trial;

use crate::support::{Desk, Ran, test};

const GRADE: &str = "grade class --rubric rubric.toml --out out";
const CANVAS_HEADER: &str = "Student,ID,SIS User ID,SIS Login ID,Section,Notes,HW2 (19)\n";

pub fn trials() -> Vec<Trial> {
    macro_rules! list_trials {
        ($($function:ident),* $(,)?) => {
            vec![$(test(concat!("gradebooks::", stringify!($function)), &["tar", "make"], $function)),*]
        };
    }
    list_trials![
        matches_only_whole_plain_names,
        matches_names_after_unicode_normalization,
        keeps_excused_cells_and_lists_replaced_grades,
        preserves_encoding_and_number_format,
        rejects_ambiguous_numbers,
        fills_canvas_export,
        ignores_unrelated_id_column,
        fills_moodle_worksheet,
        fills_blackboard_export,
        fills_brightspace_export,
        builds_loose_files_of_one_attempt,
        grades_similar_names_separately,
        mapping_file_resolves_unmatched_submissions,
        applies_late_policy_to_canvas_flag,
        applies_late_policy_to_submission_time,
        adjustment_follows_resubmission,
        merge_fills_gradebook,
        regrade_keeps_later_attempt,
        regrade_keeps_attempt_with_sources,
        rejects_id_only_match_among_plain_names,
        rejects_blackboard_name_of_another_assignment,
        names_submission_after_entry_with_sources,
    ]
}

/// Writes a rubric with eight tests of 12.5 points each, followed by `extra_tables`.
fn write_rubric(desk: &Desk, extra_tables: &str) {
    for index in 1..=8 {
        desk.write(&format!("suite/t{index}.usc"), "int main() { return 0; }");
        desk.write(&format!("suite/t{index}.out"), "ok\n");
    }
    let part = "flags = ['-x']\ncases = 'suite'\nexpected = '.out'\npoints = 100\nfault-cap = 1";
    desk.write("rubric.toml", format!("title = 'HW2'\n[[part]]\n{part}\n{extra_tables}"));
}

fn format_compiler(pass_count: u8) -> String {
    format!("case \"$*\" in *t[0-{pass_count}].usc*) echo ok;; *) echo wrong;; esac")
}

/// Adds directories or tar archives to `class`. Each has a compiler that passes the given number
/// of tests, or only a screenshot if that number is 0.
fn add_submissions(desk: &Desk, submissions: &[(&str, u8)]) {
    if !desk.path("rubric.toml").exists() {
        write_rubric(desk, "");
    }
    for &(name, pass_count) in submissions {
        let path = desk.path(format!("class/{name}"));
        match pass_count {
            0 => desk.write("staging/screen.png", "image"),
            _ => desk.script("staging/bin/uscc", &format_compiler(pass_count)),
        }
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if name.ends_with(".tar") {
            desk.run_shell("tar cf staging.tar -C staging . && rm -r staging");
            fs::rename(desk.path("staging.tar"), path).unwrap();
        } else {
            fs::rename(desk.path("staging"), path).unwrap();
        }
    }
}

/// Grades with a gradebook and checks the result. In `template`, `{OLD>NEW}` is text that changes.
#[track_caller]
fn assert_filled(desk: &Desk, options: &str, template: &str) -> Ran {
    let [export, expected] = expand_template(template);
    desk.write("export.csv", export);
    let output = desk.uscheck(&format!("{GRADE} --gradebook export.csv {options}"), 0);
    assert_eq!(desk.read("out/gradebook.csv"), expected, "{}", output.stdout);
    output
}

fn expand_template(template: &str) -> [String; 2] {
    [0, 1].map(|side| {
        let segments = template.split(['{', '}']).enumerate();
        let select_side = |(index, segment): (usize, &str)| match index % 2 {
            0 => segment.to_owned(),
            _ => segment.splitn(2, '>').nth(side).unwrap().to_owned(),
        };
        segments.map(select_side).collect()
    })
}

fn matches_only_whole_plain_names(desk: &Desk) {
    let submissions =
        [("Eva Ada Okafor", 8), ("Kim Sato", 8), ("HW2-2031-aokafor", 8), ("cruz", 4)];
    add_submissions(desk, &submissions);
    let template = "Name,Student ID,Login,Group ID,HW2\n\
        Ada Okafor,11,aokafor,cruz,\nBen Sato,12,sato,g2,\nLuz Cruz,2031,cruz,g2,{>50}\n";
    assert_filled(desk, "", template)
        .says("Eva Ada Okafor matches no single student; did you mean Ada Okafor (11)?")
        .says("Kim Sato matches no single student")
        .says("HW2-2031-aokafor matches no single student")
        .says("the student Ben Sato (12) has no submission")
        .says("states no maximum");
}

fn matches_names_after_unicode_normalization(desk: &Desk) {
    let submissions = [
        ("Rene\u{301}e Ko\u{308}hl", 8),
        ("प्रिया शर्मा", 4),
        ("शर्माअमित_77_5_hw.tar", 2),
        ("Jose Paz", 8),
    ];
    add_submissions(desk, &submissions);
    desk.write(
        "late.csv",
        "submission,points,reason\nRenée Köhl,-0.5,style\nrenee kohl,-0.5,tabs\n",
    );
    desk.write("rubric.toml", format!("adjustments = 'late.csv'\n{}", desk.read("rubric.toml")));
    let template = "First name,Last name,HW2\n\
        Renée,Köhl,{>99}\nप्रिया,शर्मा,{>50}\nप्रिय,शर्मा,\nअमित,शर्मा,{>25}\nJosé,Paz,\n";
    assert_filled(desk, "", template).says("50.00  प्रिया शर्मा").says("did you mean Paz, José?");
}

fn keeps_excused_cells_and_lists_replaced_grades(desk: &Desk) {
    add_submissions(desk, &["a", "b", "c", "d", "e", "f"].map(|name| (name, 4)));
    let template = "Login,HW2\na,ex\nb,Excused\nc,Entschuldigt\nd,{61>50}\ne,50.0\nf,{B+>50}\n";
    let output = assert_filled(desk, "", template);
    output.says("unchanged: b keeps Excused instead of 50").says("d had 61, and now has 50");
    assert_eq!(output.stdout.matches("replaced:").count(), 2);
}

fn preserves_encoding_and_number_format(desk: &Desk) {
    add_submissions(desk, &[("Søren Holm", 7)]);
    assert_filled(desk, "", "Vorname;Nachname;HW1;HW2\r\nSøren;Holm;9,75;{>87,5}");
    assert_filled(desk, "", "Name;HW1;HW2\nSøren Holm;9.75;{>87.5}\n");
    assert_filled(desk, "", "\u{feff}Name,HW1,HW2\n\n Søren Holm ,\"9,75\",{>\"87,5\"}\n\n");
    assert_filled(desk, "", "Course ID,CS 301\nName,Notes{>,HW2}\nSøren Holm,=A1{>,87.5}\n");
    let texts = expand_template("Name\tHW2\r\nSøren Holm\t{>87.5}\r\n");
    let encoders: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.chars().map(|character| character as u8).collect(),
    ];
    for encode in encoders {
        desk.write("export.csv", encode(&texts[0]));
        desk.uscheck(&format!("{GRADE} --gradebook export.csv"), 0);
        assert_eq!(fs::read(desk.path("out/gradebook.csv")).unwrap(), encode(&texts[1]));
    }
}

fn rejects_ambiguous_numbers(desk: &Desk) {
    add_submissions(desk, &[("ada", 4)]);
    desk.uscheck(GRADE, 0);
    desk.write("out/adjustments.csv", "submission,points,reason\n\nada,\"1,500\",bonus\n");
    desk.uscheck(GRADE, 2).says("row 3").says("\"1,500\" is ambiguous: it is either 1500 or 1.5");
    desk.write("out/adjustments.csv", "submission;points;reason\nada;1.125;bonus\n");
    desk.uscheck(GRADE, 2).says("\"1.125\" is ambiguous");
    desk.write("out/adjustments.csv", "submission,points,reason\nada,1.125,bonus\n");
    desk.uscheck(GRADE, 0).says("51.13  ada");
    desk.write("export.csv", "Student,ID,HW2\nPoints Possible,,\"1,000\"\nAda,1,\n");
    desk.uscheck(&format!("{GRADE} --gradebook export.csv"), 2).says("\"1,000\" is ambiguous");
}

fn fills_canvas_export(desk: &Desk) {
    add_submissions(
        desk,
        &[
            ("okaforada_6001_801_hw2.tar", 7),
            ("okaforada_6001_802_slides.tar", 0),
            ("LATE_anon_k3Zp0_803_with Ben Sato.tar", 8),
            ("crew9_6003_804_hw2.tar", 4),
            ("holmida_42_95_hw2.tar", 2),
            ("satoben_7777_805_6002_9_hw2.tar", 8),
        ],
    );
    desk.write("class/holmida_42_96_report.pdf", "");
    let rows = "    Punkte möglich,,,,,,40.00\n\"Okafor, Ada\",6001,U1,ada,S,+1 week,{>35.00}\n\
        \"Sato, Ben\",6002,7777,ben,S,,\n\"Cruz, Luz\",6003,U3,luz,S,,{>20.00}\n\
        \"Holm, Ida\",42,U4,ida,S,@home,{>10.00}\nTotal,,,,,,\n";
    let output = assert_filled(desk, "", &format!("{CANVAS_HEADER}{rows}"));
    output.says("crew9_6003_804_hw2 matches Cruz, Luz (6003) by ID only");
    output.says("with Ben Sato matches no single student\n");
    assert!(output.last_line().starts_with("5 graded"), "{output:?}");
    assert_eq!(desk.json("out/grades.json")["submissions"][3]["identity"], "canvas:6001");
    assert_filled(desk, "", "Student,ID,HW2 (19)\nPoints Possible,,4.0E+01\nIda Holm,42.0,{>10}\n");
}

fn ignores_unrelated_id_column(desk: &Desk) {
    add_submissions(desk, &[("holmida_42_95_hw2.tar", 2)]);
    assert_filled(desk, "", "Name,ID,HW2\nBen Sato,42,\n").says("matches no single student");
}

fn fills_moodle_worksheet(desk: &Desk) {
    add_submissions(
        desk,
        &[
            ("Ada Okafor_301_assignsubmission_file/hw2.tar", 7),
            ("Ada Okafor_302_assignsubmission_file_hw2.tar", 4),
            ("Crew Nine_303_assignsubmission_file_", 8),
            ("Participant_304_assignsubmission_file", 2),
        ],
    );
    desk.write("class/Ada Okafor_301_assignsubmission_onlinetext/onlinetext.html", "");
    desk.write("class/Ben Sato_303_assignsubmission_onlinetext/onlinetext.html", "");
    let template = "Identifier,\"Full name\",Grade,\"Maximum Grade\"\n\
        \"Participant 301\",\"Ada Okafor\",{>35.00},40.00\n\"Participant 302\",\"Ada Okafor\",{>20.00},40.00\n\
        \"Participant 303\",\"Ben Sato\",,40.00\n\"Participant 304\",,{>10.00},40.00\n";
    for options in ["", "--column grade"] {
        let output = assert_filled(desk, options, template);
        output.says("onlinetext is a text entry").says("4 graded");
    }
    add_submissions(desk, &[("Teilnehmerin_305_assignsubmission_file", 2)]);
    assert_filled(desk, "", "Bestwertung;ID;Bewertung\n10,00;Teilnehmer/in305;{>2,50}\n");
}

fn fills_blackboard_export(desk: &Desk) {
    add_submissions(
        desk,
        &[
            ("HW_2_ada_attempt_2027-02-01-08-00-00_hw2.tar", 1),
            ("HW_2_ada_attempt_2027-02-02-09-30-00_hw2.tar", 7),
            ("HW_2_ada_attempt_2027-02-02-09-30-00_9_pictures.tar", 0),
            ("HW_2_gone4_attempt_2027-02-02-10-00-00_from_sato.tar", 8),
            ("HW_2_kim_sato_attempt_2027-02-02-10-00-00_hw2.tar", 8),
            ("HW_2_luz_c_attempt_2027-02-02-10-00-00_hw2.tar", 4),
        ],
    );
    desk.write("class/HW_2_ada_attempt_2027-02-02-09-30-00.txt", "receipt");
    desk.write("class/HW_2_luz_c_attempt_2027-02-03-10-00-00_report.pdf", "");
    let template = r#""Username","HW2 draft [Total Pts: 5 Score] |70","HW2 [Total Pts: 40 Score] |71"
"ada","","{Needs Grading>35}"
"sato","",""
"luz_c","","{>20}"
"#;
    let output = assert_filled(desk, "--column HW2", template);
    output
        .says("08-00-00_hw2.tar is an earlier attempt")
        .says("report.pdf is not")
        .says("4 graded");
}

fn fills_brightspace_export(desk: &Desk) {
    add_submissions(
        desk,
        &[
            ("501-77 - Ada Okafor - Feb 9, 2027 905 AM", 1),
            ("501-77 - Ada Okafor - Feb 10, 2027 1215 AM", 2),
            ("501-77 - Ada Okafor - Feb 10, 2027 105 PM", 7),
            ("501-77 - Ada Okafor - Feb 11, 2027 105 PM", 0),
            ("502-77 - bsato Ben Sato - Feb 9, 2027 905 AM - hw2.tar", 4),
            ("503-77 - Luz Cruz - Feb 9, 2027 905 AM", 8),
            ("504-77 - Luz Cruz - Feb 9, 2027 906 AM", 8),
        ],
    );
    let header = "Username,Last Name,First Name,HW1 Points Grade <Numeric MaxPoints:40 Weight:5>";
    let template = format!(
        "{header},End-of-Line Indicator\n#ada,Okafor,Ada,{{>35}},#\n#bsato,Sato,Ben,{{>20}},#\n#luz,Cruz,Luz,,#\n"
    );
    assert_filled(desk, "--column HW1", &template).says("is one of 2 that match Cruz, Luz (luz)");
    let template = "Last Name,First Name,{>HW2 Points Grade <Numeric MaxPoints:100>,}End-of-Line Indicator\n\
        Okafor,Ada,{>87.5,}#\nCruz,Luz,{>,}#\n";
    assert_filled(desk, "", template);
}

fn builds_loose_files_of_one_attempt(desk: &Desk) {
    write_rubric(desk, "");
    desk.write("class/okaforada_6001_801_Makefile", "all:\n\tmkdir bin; cp main.sh bin/uscc\n");
    desk.script("class/okaforada_6001_802_main.sh", &format_compiler(4));
    desk.uscheck(GRADE, 0).says("50.00  okaforada_6001_801_Makefile").says("1 graded");
    // With a build command in the rubric, every archive is a candidate for the project's root.
    write_rubric(desk, "[build]\ncommand = 'mkdir bin; cp main.sh bin/uscc'");
    desk.script("main.sh", &format_compiler(2));
    desk.run_shell("tar cf class/satoben_6002_803_code.tar main.sh");
    add_submissions(desk, &[("satoben_6002_804_pictures.tar", 0)]);
    desk.uscheck(GRADE, 0).says("25.00  satoben_6002_803_code");
}

fn grades_similar_names_separately(desk: &Desk) {
    let attempts = [("HW2_attempt1_ada", 8), ("HW2_attempt2_ben", 1), ("HW2_attempt3_ben", 4)];
    add_submissions(desk, &attempts);
    add_submissions(desk, &[("Jun Li", 2), ("Jun Li (2)", 6)]);
    let output = desk.uscheck(GRADE, 0);
    output.says("100.00  HW2_attempt1_ada").says("50.00  HW2_attempt3_ben").says("4 graded");
    assert_filled(desk, "", "Name,SID,HW2\nJun Li,1,\nJun Li,2,\n")
        .says("Jun Li (2) matches no single student; did you mean Jun Li (1) or Jun Li (2)?");
    assert_filled(desk, "", "Name,SID,HW2\nJun Li,1,{>75}\n")
        .says("Jun Li is an earlier attempt than Jun Li (2)");
}

fn mapping_file_resolves_unmatched_submissions(desk: &Desk) {
    add_submissions(desk, &[("crew9_6003_804_hw2.tar", 4), ("ada-final", 8), ("ada", 1)]);
    let format_rows = |[ada, crew]: [&str; 2]| {
        format!(
            "{CANVAS_HEADER}Ada O,6001,,ada,S,,{ada}\nBen S,6002,,ben,S,,{crew}\nLuz C,6003,,luz,S,,{crew}\n"
        )
    };
    assert_filled(desk, "", &format_rows(["{>12.5}", ""])).says("out/mapping.csv");
    let template = "submission,student,suggestions\nada-final,,Ada O (6001)\n\
        crew9_6003_804_hw2,,Luz C (6003)\n";
    assert_eq!(desk.read("out/mapping.csv"), template);
    desk.write("out/mapping.csv", "submission,student\nada-final,Ada O (6001)\n");
    assert_filled(desk, "", &format_rows(["", ""])).says("is one of 2 that match Ada O");
    let mapping = "student;submission\n6001;ada-final\n-;ada\nben;canvas:6003\n\
        Luz C;crew9_6003_700_draft.zip\nluz;absent\n";
    desk.write("teams.csv", mapping);
    assert_filled(desk, "--mapping teams.csv", &format_rows(["{>100}", "{>50}"]))
        .says("unused mapping: no submission is called \"absent\"");
    desk.write("out/mapping.csv", "submission,student\nada-final,adda\n");
    desk.uscheck(&format!("{GRADE} --gradebook export.csv"), 2).says("row 2: no student has");
}

fn applies_late_policy_to_canvas_flag(desk: &Desk) {
    add_submissions(desk, &[("holmida_42_95_hw2.tar", 8), ("holmida_LATE_42_97_final.tar", 6)]);
    desk.uscheck(GRADE, 0).says(
        "75.00  holmida_LATE_42_97_final (submitted late; it replaces the earlier attempt holmida_42_95",
    );
    write_rubric(desk, "[late]\npercent = 5\npercent-per-day = 10");
    desk.uscheck(GRADE, 0).says("60.00  holmida").says("counts as one day");
    assert!(
        desk.read("out/feedback/holmida_LATE_42_97_final.html").contains("late penalty of 15%")
    );
    for (key, expected) in [
        ("percent = -5", "expected 0 to 100"),
        ("due = 2027-02-01", "expected a date and time"),
        ("due = 2027-02-01T23:59:00-08:00", "with no offset"),
    ] {
        write_rubric(desk, &format!("[late]\n{key}"));
        desk.uscheck(GRADE, 2).says("line 9").says(expected);
    }
}

fn applies_late_policy_to_submission_time(desk: &Desk) {
    add_submissions(
        desk,
        &[
            ("HW2_a_attempt_2027-02-01-12-10-00", 8),
            ("HW2_b_attempt_2027-02-01-12-10-01", 8),
            ("HW2_c_attempt_2027-02-02-12-00-01", 8),
            ("7-70 - Dee - Feb 20, 2027 100 PM", 8),
            ("e", 8),
        ],
    );
    let policy = "due = 2027-02-01T12:00:00\ngrace = '10m'\npercent-per-day = 10\nmax-percent = 35";
    write_rubric(desk, &format!("[late]\n{policy}"));
    let template = "Login,Name,HW2\na,,{>100}\nb,,{>90}\nc,,{>80}\nd,Dee,{>65}\ne,,{>100}\n";
    assert_filled(desk, "", template).says("submitted 10m 1s late").says("not applied to 1 ");
}

fn adjustment_follows_resubmission(desk: &Desk) {
    add_submissions(desk, &[("holmida_42_97_hw2-1.tar", 4), ("holmida_43_98_hw2.tar", 4)]);
    desk.uscheck(GRADE, 0);
    desk.write("out/adjustments.csv", "submission,points,reason\nholmida_42_95_hw2,-2,style\n");
    desk.uscheck(GRADE, 0).says("48.00  holmida_42_97").says("50.00  holmida_43_98");
    desk.write("out/adjustments.csv", "submission,points,reason\nholmida_42_95_hw2,30,reviewed\n");
    desk.uscheck(GRADE, 2).says("name the new attempt");
}

fn merge_fills_gradebook(desk: &Desk) {
    write_rubric(desk, "[late]\npercent = 10");
    add_submissions(
        desk,
        &[("okaforada_LATE_6001_801_hw2.tar", 8), ("satoben_6002_802_hw2.tar", 4)],
    );
    for shard in 1..=2 {
        desk.uscheck(&format!("{GRADE}{shard} --shard {shard}/2"), 0);
    }
    let template = "Student,ID,HW2 (19)\n\"Okafor, Ada\",6001,{>90}\n\"Sato, Ben\",6002,{>50}\n";
    let [export, expected] = expand_template(template);
    desk.write("export.csv", export);
    let output = desk.uscheck("merge out1 out2 --out out --gradebook export.csv", 0);
    assert!(output.last_line().starts_with("2 graded"), "{output:?}");
    assert_eq!(desk.read("out/gradebook.csv"), expected);
    // A regrade of the merged results deducts the penalty only once.
    assert_filled(desk, "", template);
}

fn regrade_keeps_later_attempt(desk: &Desk) {
    let template = "Username,HW2\nada,{>100}\n";
    add_submissions(desk, &[("HW2_ada_attempt_2027-01-05-11-00-00_hw2.tar", 8)]);
    assert_filled(desk, "", template);
    desk.run_shell("rm class/*");
    add_submissions(desk, &[("HW2_ada_attempt_2027-01-03-11-00-00_hw2.tar", 4)]);
    assert_filled(desk, "", template).says("absent: HW2_ada_attempt_2027-01-05-11-00-00_hw2 was");
    assert!(desk.read("out/grades.json").contains("01-03-11-00-00_hw2 is an earlier attempt"));
    for shard in 1..=2 {
        desk.uscheck(&format!("{GRADE}{shard} --shard {shard}/2"), 0);
    }
    desk.uscheck("merge out1 out2 --out out", 0).says("was kept, with 100 / 100");
    assert_filled(desk, "--remove-absent", "Username,HW2\nada,{>50}\n");
}

fn regrade_keeps_attempt_with_sources(desk: &Desk) {
    let template = "Student,ID,HW2 (19)\nIda Holm,42,{>100}\n";
    add_submissions(desk, &[("holmida_42_900_hw2.tar", 8)]);
    assert_filled(desk, "", template);
    desk.run_shell("rm class/*");
    add_submissions(desk, &[("holmida_LATE_42_950_report.tar", 0)]);
    assert_filled(desk, "", template).says("absent: holmida_42_900_hw2 was kept");
    assert!(desk.read("out/grades.json").contains("950_report has only documents"));
    add_submissions(desk, &[("holmida_42_900_hw2.tar", 8)]);
    assert_filled(desk, "", template).says("950_report.tar has only documents");
}

fn rejects_id_only_match_among_plain_names(desk: &Desk) {
    add_submissions(desk, &[("hw2_57_1_droe", 4), ("mpark", 8)]);
    let rows = "Ann Lee,57,,alee,S,,90\nMin Park,58,,mpark,S,,{>100}\n";
    assert_filled(desk, "", &format!("{CANVAS_HEADER}{rows}"))
        .says("hw2_57_1_droe matches no single student");
    assert!(desk.read("out/mapping.csv").contains("hw2_57_1_droe,,Ann Lee (57)"));
}

fn rejects_blackboard_name_of_another_assignment(desk: &Desk) {
    add_submissions(
        desk,
        &[
            ("HW2_ada_attempt_2027-01-03-11-00-00_hw2.tar", 8),
            ("HW3_ben_attempt_2027-01-03-11-00-00_hw2.tar", 4),
        ],
    );
    assert_filled(desk, "--column HW2", "Username,HW2\nada,{>100}\nben,\n")
        .says("unmatched: the submission HW3_ben");
}

fn names_submission_after_entry_with_sources(desk: &Desk) {
    add_submissions(desk, &[("holmida_42_95_screenshots.tar", 0), ("holmida_42_96_hw2.tar", 4)]);
    desk.uscheck(GRADE, 0).says("50.00  holmida_42_96_hw2");
}
