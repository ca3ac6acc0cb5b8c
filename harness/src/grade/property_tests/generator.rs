//! Generates a random class: its roster, its gradebook export and its download.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use unicode_normalization::UnicodeNormalization;

/// Few enough that names repeat, and some contain others.
const GIVEN_NAMES: [&str; 8] = ["Ada", "Eva Ada", "Li", "Lin", "José", "Jose", "प्रिया", "Zoë"];
const FAMILY_NAMES: [&str; 6] = ["Sato", "O'Neil", "Okafor-Sato", "Na", "शर्मा", "Köhl"];
pub(super) const TITLE: &str = "HW2";
/// The maximum of the score column, in the exports that state one.
const MAX_POINTS: f64 = 50.0;
/// The file in each attempt that contains its score.
pub(super) const SCORE_FILE: &str = "score";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NameFormat {
    Canvas,
    Moodle,
    Blackboard,
    Brightspace,
    Login,
}

#[derive(Clone, Debug)]
pub(super) struct Student {
    pub(super) given_name: &'static str,
    pub(super) family_name: &'static str,
    pub(super) id: u32,
    pub(super) login: String,
    /// A student who dropped the course is in the download but not in the gradebook.
    pub(super) is_enrolled: bool,
    /// The score of each attempt, out of 100. No two in a class are equal.
    pub(super) attempt_scores: Vec<f64>,
}

#[derive(Clone, Debug)]
pub(super) struct Class {
    pub(super) format: NameFormat,
    pub(super) students: Vec<Student>,
}

impl Class {
    pub(super) fn generate(rng: &mut Rng) -> Self {
        use NameFormat::*;
        let format = rng.choice([Canvas, Moodle, Blackboard, Brightspace, Login]).unwrap();
        let mut students = Vec::<Student>::new();
        for index in 0..rng.u32(2..16) {
            let login = match students.last() {
                Some(previous) if rng.bool() => format!("x{index}_{}", previous.login),
                _ => format!("user{index}"),
            };
            // Moodle's download has only the last attempt. The first student always submits.
            let max_attempt_count = if format == Moodle { 1 } else { 3 };
            let attempt_count = rng.u32(u32::from(index == 0)..=max_attempt_count);
            students.push(Student {
                given_name: rng.choice(GIVEN_NAMES).unwrap(),
                family_name: rng.choice(FAMILY_NAMES).unwrap(),
                id: 1 + index + rng.choice([0, 100, 2020, 70_000]).unwrap(),
                login,
                is_enrolled: rng.u8(..6) > 0,
                attempt_scores: (1..=attempt_count)
                    .map(|n| f64::from(index * 3 + n) * 1.5)
                    .collect(),
            });
        }
        // Brightspace matches by name alone, so a dropped student can be told from an enrolled
        // namesake only if both submit.
        if format == Brightspace {
            students.iter_mut().for_each(|it| it.is_enrolled |= !it.attempt_scores.is_empty());
        }
        Self { format, students }
    }

    /// Creates a directory for each attempt in `directory`, with the platform's other files.
    pub(super) fn write_download(&self, rng: &mut Rng, directory: &Path) {
        for student in &self.students {
            for (attempt_index, score) in student.attempt_scores.iter().enumerate() {
                let upload_name = self.generate_upload_name(rng);
                let name = self.format_name(student, attempt_index, 0, &upload_name);
                let name = if rng.bool() { name.nfd().collect() } else { name };
                fs::create_dir_all(directory.join(&name)).unwrap();
                fs::write(directory.join(name).join(SCORE_FILE), score.to_string()).unwrap();
                if self.format != NameFormat::Login && rng.bool() {
                    let extra =
                        directory.join(self.format_name(student, attempt_index, 1, "3_pics"));
                    fs::create_dir_all(&extra).unwrap();
                    fs::write(extra.join("screen.png"), "").unwrap();
                }
            }
        }
    }

    /// Returns a file name that a student could choose, which often mentions a classmate.
    fn generate_upload_name(&self, rng: &mut Rng) -> String {
        let Student { given_name, family_name, id, login, .. } =
            rng.choice(&self.students).unwrap();
        match rng.u8(..6) {
            0 => format!("with {given_name} {family_name}"),
            1 => format!("from_{login}"),
            2 => format!("x_{id}_55_y"),
            3 => format!("{TITLE}_{login}_attempt_2027-03-01-00-00-00_y"),
            4 => format!("{given_name} {family_name}_{id}_assignsubmission_file"),
            _ => "hw2".to_owned(),
        }
    }

    fn format_name(
        &self,
        student: &Student,
        attempt_index: usize,
        file_index: usize,
        upload: &str,
    ) -> String {
        let Student { given_name, family_name, id, login, .. } = student;
        let day = 9 + attempt_index;
        match self.format {
            NameFormat::Canvas => {
                let name = format!("{family_name}{given_name}").replace([' ', '-', '\''], "");
                // Only a change of this flag or a repeated file name separates Canvas attempts.
                let late_flag = if attempt_index == 1 { "_LATE" } else { "" };
                let file_id = 998 + attempt_index * 2 + file_index;
                format!("{}{late_flag}_{id}_{file_id}_{upload}", name.to_lowercase())
            }
            NameFormat::Moodle => {
                let name = format!("{given_name} {family_name}").replace('\'', "");
                format!("{name}_{id}_assignsubmission_file_{upload}")
            }
            NameFormat::Blackboard => {
                format!("{TITLE}_{login}_attempt_2027-02-{day:02}-10-00-00_{upload}")
            }
            NameFormat::Brightspace => {
                format!("{id}-77 - {given_name} {family_name} - Feb {day}, 2027 905 AM - {upload}")
            }
            NameFormat::Login => format!("{login} attempt {day}"),
        }
    }

    /// Formats the gradebook, with `get_score` out of 100 in each student's cell.
    pub(super) fn format_gradebook(&self, get_score: impl Fn(&Student) -> Option<f64>) -> String {
        let mut text = match self.format {
            NameFormat::Canvas => {
                format!("Student,ID,SIS Login ID,{TITLE} (5)\n    Points Possible,,,{MAX_POINTS}\n")
            }
            NameFormat::Moodle => "Identifier,Full name,Grade,Maximum Grade\n".to_owned(),
            NameFormat::Brightspace => format!(
                "Last Name,First Name,Username,{TITLE} Points Grade <Numeric MaxPoints:{MAX_POINTS}>\n"
            ),
            NameFormat::Blackboard | NameFormat::Login => {
                format!(
                    "Last Name,First Name,Username,{TITLE} [Total Pts: {MAX_POINTS} Score] |5\n"
                )
            }
        };
        for student in self.students.iter().filter(|student| student.is_enrolled) {
            let Student { given_name, family_name, id, login, .. } = student;
            let cell =
                get_score(student).map_or_default(|it| (it * MAX_POINTS / 100.0).to_string());
            text += &match self.format {
                NameFormat::Canvas => {
                    format!("\"{family_name}, {given_name}\",{id},{login},{cell}\n")
                }
                NameFormat::Moodle => {
                    format!("Participant {id},{given_name} {family_name},{cell},{MAX_POINTS}\n")
                }
                _ => format!("{family_name},{given_name},{login},{cell}\n"),
            };
        }
        text
    }

    /// Returns whether the download names suffice to find the row of `student`.
    pub(super) fn is_identifiable(&self, student: &Student) -> bool {
        let is_namesake = |other: &&Student| {
            other.is_enrolled
                && (other.given_name, other.family_name)
                    == (student.given_name, student.family_name)
        };
        self.format != NameFormat::Brightspace
            || self.students.iter().filter(is_namesake).count() == 1
    }
}
