//! The students of a gradebook, and the rules that match an author to one of them.

use crate::grade::csv_file::CsvFile;
use crate::grade::submission::{Author, escape_name, normalize_name, split_words, suggest_names};

/// What a column says about a student.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StudentField {
    /// `ID` in Canvas, or `Identifier` in Moodle: the number in that platform's download names.
    PlatformId,
    /// A login, a username or an email address.
    Login,
    OtherId,
    FullName,
    GivenName,
    FamilyName,
}

/// Words that make a heading such as `Group ID` refer to something other than the student.
const OTHER_ENTITY_WORDS: [&str; 12] = [
    "section",
    "group",
    "team",
    "course",
    "class",
    "assignment",
    "submission",
    "partner",
    "grader",
    "ta",
    "instructor",
    "advisor",
];

/// Returns `None` if the column under `heading` does not identify students.
pub(super) fn classify_heading(heading: &str) -> Option<StudentField> {
    let words = split_words(&deunicode::deunicode(heading));
    if words.iter().any(|word| OTHER_ENTITY_WORDS.contains(&word.as_str())) {
        return None;
    }
    Some(match words.concat().as_str() {
        "id" | "canvasid" | "canvasuserid" | "identifier" | "identifiant" | "identificador" => {
            StudentField::PlatformId
        }
        "sisloginid" | "loginid" | "netid" | "username" | "user" | "email" | "emailaddress"
        | "emailadresse" | "benutzername" | "anmeldename" | "nombredeusuario" | "courriel"
        | "adressedecourriel" | "direcciondecorreo" | "nomdutilisateur" => StudentField::Login,
        "sid" | "uid" | "userid" | "studentid" | "orgdefinedid" | "number" | "idnumber"
        | "studentnumber" | "studentno" | "matrikelnummer" => StudentField::OtherId,
        "student" | "name" | "fullname" | "studentname" | "vollstandigername"
        | "nombrecompleto" | "nomcomplet" | "nomecompleto" | "estudiante" => StudentField::FullName,
        "first" | "firstname" | "givenname" | "forename" | "studentfirstname" | "vorname"
        | "nombre" | "prenom" => StudentField::GivenName,
        "last" | "lastname" | "familyname" | "surname" | "studentlastname" | "nachname"
        | "apellido" | "apellidos" | "nom" | "nomdefamille" => StudentField::FamilyName,
        _ => match words.last()?.as_str() {
            "login" | "username" | "email" => StudentField::Login,
            "id" => StudentField::OtherId,
            _ => return None,
        },
    })
}

/// One row of the gradebook. Every field except `label` is normalized.
#[derive(Default)]
pub(super) struct Student {
    pub(super) row_index: usize,
    /// The name and an ID, for messages.
    pub(super) label: String,
    platform_id: Option<String>,
    /// Includes the local part of each email address.
    logins: Vec<String>,
    /// Every ID and login.
    ids: Vec<String>,
    /// The words of the name, in each order in which it can be written.
    name_orders: Vec<Vec<String>>,
}

/// Returns the words of `name` as written and, for `Family, Given`, with the given name first.
fn list_name_orders(name: &str) -> Vec<Vec<String>> {
    let reordered = name.split_once(',').map(|(family, given)| format!("{given} {family}"));
    let orders = [name].into_iter().chain(reordered.as_deref()).map(split_words);
    orders.filter(|words| !words.is_empty()).collect()
}

impl Student {
    fn read(file: &CsvFile, row_index: usize, fields: &[Option<StudentField>]) -> Self {
        let mut student = Self { row_index, ..Self::default() };
        let (mut full_name, mut given_name, mut family_name, mut first_id) = ("", "", "", None);
        for (column_index, field) in fields.iter().enumerate() {
            let cell = file.get_cell(row_index, column_index);
            match field.filter(|_| !cell.is_empty()) {
                None => {}
                Some(StudentField::FullName) => full_name = cell,
                Some(StudentField::GivenName) => given_name = cell,
                Some(StudentField::FamilyName) => family_name = cell,
                Some(id_field) => {
                    // Brightspace prefixes IDs with `#`, so that spreadsheets keep them as text.
                    let cell = cell.trim_start_matches('#');
                    first_id.get_or_insert(cell);
                    student.add_id(id_field, normalize_name(cell));
                }
            }
        }
        // Beside a given name, a column called `Name` has either the family name or the full name.
        if family_name.is_empty() && !given_name.is_empty() && !full_name.contains(given_name) {
            family_name = std::mem::take(&mut full_name);
        }
        let sortable_name = format!("{family_name}, {given_name}");
        let sortable_name = sortable_name.trim_matches([',', ' ']);
        let name = if full_name.is_empty() { sortable_name } else { full_name };
        student.name_orders = list_name_orders(name);
        if !family_name.is_empty() && !given_name.is_empty() {
            student.name_orders.extend(list_name_orders(sortable_name));
        }
        let label = match first_id {
            Some(id) if !name.is_empty() => format!("{name} ({id})"),
            _ => first_id.unwrap_or(name).to_owned(),
        };
        Self { label: escape_name(label.as_bytes()), ..student }
    }

    fn add_id(&mut self, field: StudentField, id: String) {
        // A data frame with an empty ID, as in Canvas's first row, saves `4101` as `4101.0`.
        let number = id.strip_suffix(".0").filter(|digits| digits.parse::<u64>().is_ok());
        let id = number.unwrap_or(&id).to_owned();
        let local_part = id.split_once('@').map(|(local_part, _)| local_part.to_owned());
        if field == StudentField::PlatformId {
            self.platform_id = Some(id.clone());
        }
        for id in [id].into_iter().chain(local_part) {
            self.logins.extend((field == StudentField::Login).then(|| id.clone()));
            self.ids.push(id);
        }
    }

    fn has_name(&self, name: &str) -> bool {
        list_name_orders(name).iter().any(|words| self.name_orders.contains(words))
    }

    /// Canvas deletes the spaces and punctuation of a name.
    pub(super) fn has_canvas_name(&self, name: &str) -> bool {
        let name = split_words(name).concat();
        self.name_orders.iter().any(|words| words.concat() == name)
    }

    /// Some sites configure Moodle and Brightspace to put the login before the name.
    fn has_display_name(&self, name: &str) -> bool {
        let name = normalize_name(name);
        let strip_login = |login: &String| name.strip_prefix(login.as_str())?.strip_prefix(' ');
        self.has_name(&name) || self.logins.iter().filter_map(strip_login).any(|n| self.has_name(n))
    }

    /// Splits Moodle's `Participant 5502`, in any language, into the word and the number.
    fn get_moodle_identifier(&self) -> Option<(&str, &str)> {
        let id = self.platform_id.as_ref()?;
        let word = id.trim_end_matches(|character: char| character.is_ascii_digit());
        (word.chars().count() > 2 && word.len() < id.len()).then(|| id.split_at(word.len()))
    }
}

/// The students of a gradebook.
pub(super) struct Roster {
    pub(super) students: Vec<Student>,
    /// The index of Canvas's `Points Possible` row.
    pub(super) max_points_row: Option<usize>,
    /// Whether the headings are Canvas's, so that the `ID` column has Canvas user IDs.
    is_canvas: bool,
}

impl Roster {
    pub(super) fn read(file: &CsvFile) -> Self {
        let headings = file.get_headings();
        let fields: Vec<_> = headings.iter().map(|heading| classify_heading(heading)).collect();
        let rows = file.list_data_rows().into_iter();
        let mut students: Vec<_> = rows.map(|row| Student::read(file, row, &fields)).collect();
        students.retain(|student| !student.label.is_empty());
        // Canvas translates the label of that row, which precedes the students and has no ID.
        let is_canvas_heading = |heading: &&str| {
            let id = heading.strip_suffix(')').and_then(|heading| heading.rsplit_once('('));
            id.is_some_and(|(_, id)| id.parse::<u64>().is_ok())
                || heading.to_lowercase().starts_with("sis ")
        };
        let has_canvas_headings = fields.contains(&Some(StudentField::PlatformId))
            && headings.iter().any(is_canvas_heading);
        let is_canvas = has_canvas_headings || headings.starts_with(&["Student", "ID"]);
        let english_index = students.iter().position(|student| student.has_name("points possible"));
        let has_label_row =
            has_canvas_headings && students.first().is_some_and(|first| first.ids.is_empty());
        let index = english_index.or(has_label_row.then_some(0));
        Self {
            max_points_row: index.map(|index| students.remove(index).row_index),
            students,
            is_canvas,
        }
    }

    fn filter_students(&self, predicate: impl Fn(&Student) -> bool) -> Vec<usize> {
        (0..self.students.len()).filter(|&index| predicate(&self.students[index])).collect()
    }

    /// Returns the indices of the students whose ID, login, email address or name is `text`.
    pub(super) fn find_by_reference(&self, text: &str) -> Vec<usize> {
        let id = normalize_name(text.trim_start_matches('#'));
        self.filter_students(|student| student.ids.contains(&id) || student.has_name(text))
    }

    /// Returns the indices of the students that `author` denotes. `is_title` tells which prefixes
    /// of a Blackboard name can be the assignment's title.
    pub(super) fn find_by_author(
        &self,
        author: &Author,
        is_title: impl Fn(&str) -> bool,
    ) -> Vec<usize> {
        match author {
            Author::Canvas { id, name, is_id_ambiguous } => {
                let by_name = self.filter_students(|student| student.has_canvas_name(name));
                if self.students.iter().all(|student| student.platform_id.is_none()) {
                    return by_name;
                }
                // A group's name matches nobody. Another student's name contradicts the ID.
                let is_group = self.is_canvas && by_name.is_empty() && !is_id_ambiguous;
                self.filter_students(|student| {
                    student.platform_id.as_ref() == Some(id)
                        && (is_group || student.has_canvas_name(name))
                })
            }
            Author::CanvasAnonymous { .. } => Vec::new(),
            Author::Moodle { id, name } => {
                let is_worksheet =
                    self.students.iter().all(|student| student.get_moodle_identifier().is_some());
                // A group's ID can equal a participant's, so the name must agree too.
                let words = split_words(name);
                let contains_words =
                    |expected: &[String]| expected.iter().all(|w| words.contains(w));
                self.filter_students(|student| match student.get_moodle_identifier() {
                    Some((word, number)) if is_worksheet => {
                        number == id
                            && (words.concat() == split_words(word).concat()
                                || student.name_orders.iter().any(|order| contains_words(order)))
                    }
                    _ => student.has_display_name(name),
                })
            }
            Author::Blackboard { title_and_username } => {
                let text = normalize_name(title_and_username);
                let separators = text.match_indices('_').map(|(offset, _)| offset);
                let usernames: Vec<_> = separators
                    .filter(|&offset| is_title(&text[..offset]))
                    .map(|offset| text[offset + 1..].to_owned())
                    .collect();
                self.filter_students(|student| {
                    let keys =
                        if student.logins.is_empty() { &student.ids } else { &student.logins };
                    usernames.iter().any(|username| keys.contains(username))
                })
            }
            Author::Brightspace { name, .. } => {
                self.filter_students(|student| student.has_display_name(name))
            }
            Author::Plain { name } => self.find_by_reference(name),
        }
    }

    pub(super) fn list_labels(&self, indices: &[usize]) -> Vec<&str> {
        indices.iter().map(|&index| self.students[index].label.as_str()).collect()
    }

    /// Returns the labels of the students whose name or ID resembles `text`.
    pub(super) fn suggest_students(&self, text: &str) -> Vec<&str> {
        let spellings = self.students.iter().flat_map(|student| {
            let names = student.name_orders.iter().map(|words| words.concat());
            names.chain(student.ids.iter().cloned()).map(|text| (student.label.as_str(), text))
        });
        suggest_names(text, spellings)
    }
}
