//! Parses the names that learning platforms give to the files of a download.
//!
//! Each format is a prefix that the platform generates, followed by the student's own file name.
//! Only the prefix identifies anyone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use jiff::civil::DateTime;
use regex_lite::Regex;

use super::unicode::{compile_regex, compose_name};

/// `NAME[_LATE]_USERID_FILEID_FILE`, or `[LATE_]anon_ID_FILEID_FILE`. A text or URL entry ends in
/// `_text.html` or `_link.html` instead of a file ID.
static CANVAS: LazyLock<Regex> = LazyLock::new(|| {
    let anonymous = r"(?<anonymous_late>LATE_)?anon_(?<anonymous_id>[0-9A-Za-z]{5})";
    let named = r"(?<name>[^A-Z ]*?)(?<late>_LATE|_late)?_(?<id>[1-9]\d*)";
    let file = r"(?:(?<file_id>[1-9]\d*)_|(?:text|link)\.html$)";
    compile_regex(&format!("^(?:{anonymous}|{named})_{file}"))
});
/// `NAME_PARTICIPANTID_assignsubmission_PLUGIN[_FILE]`.
static MOODLE: LazyLock<Regex> =
    LazyLock::new(|| compile_regex(r"^(.*?)_(\d+)_assignsubmission_([a-z]+)(?:_|$)"));
/// `TITLE_USERNAME_attempt_TIME[_FILE]`. The attempt's receipt is `….txt`.
static BLACKBOARD: LazyLock<Regex> =
    LazyLock::new(|| compile_regex(r"^(.+?_.+?)_(?i:attempt)_(\d{4}(?:-\d\d){5})(?:_|\b)"));
/// `USERID-ASSIGNMENTID - NAME - TIME[ - FILE]`. The time has the downloading user's locale.
static BRIGHTSPACE: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"(?:[^-]*20\d\d[^-]*|20\d\d-\d\d-\d\d[^-]*)";
    compile_regex(&format!(r"^(\d+-\d+) - (.+?) - ({time})(?: - |$)"))
});
/// `attempt N` or `attempt DATE` in a name that staff chose.
static ATTEMPT_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    compile_regex(r"^(.+?)[ _-]+(?i:attempt)[ _-]*(\d{4}(?:[_-]\d\d){2,5}|\d+)($|[ _-].*)")
});

/// The part of a name that identifies its author.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::grade) enum Author {
    /// `name` is the sortable name in lowercase with no spaces, or the name of a group.
    /// `is_id_ambiguous` means that more numbers follow, so `id` may be the end of a group's name.
    Canvas {
        id: String,
        name: String,
        is_id_ambiguous: bool,
    },
    CanvasAnonymous {
        id: String,
    },
    /// For a group submission, `id` and `name` are those of the group.
    Moodle {
        id: String,
        name: String,
    },
    /// Both parts may contain the underscore that joins them.
    Blackboard {
        title_and_username: String,
    },
    /// `id` is internal to Brightspace, and is not in its gradebook exports.
    Brightspace {
        id: String,
        name: String,
    },
    /// A name in no platform's format, without its attempt number.
    Plain {
        name: String,
    },
}

impl Author {
    /// Returns a key that is the same for each attempt and each download.
    pub(in crate::grade) fn format_identity(&self) -> String {
        match self {
            Self::Canvas { id, .. } => format!("canvas:{id}"),
            Self::CanvasAnonymous { id } => format!("canvas-anonymous:{id}"),
            Self::Moodle { id, .. } => format!("moodle:{id}"),
            Self::Blackboard { title_and_username } => format!("blackboard:{title_and_username}"),
            Self::Brightspace { id, .. } => format!("brightspace:{id}"),
            Self::Plain { name } => format!("name:{name}"),
        }
    }
}

/// The fields of one file or directory name.
#[derive(Clone, Debug)]
pub(in crate::grade) struct DownloadName {
    pub(in crate::grade) author: Author,
    /// Orders one author's attempts when compared naturally. For Canvas it is the file ID.
    pub(super) attempt: String,
    pub(super) submitted_at: Option<DateTime>,
    pub(super) is_marked_late: bool,
    /// Whether this is text that was typed into the platform, rather than an upload.
    pub(super) is_text_entry: bool,
    /// The part that the student chose. It is empty if there is none.
    pub(super) original_name: String,
    /// The length in bytes of the part that the platform generated.
    prefix_length: usize,
}

impl DownloadName {
    /// Parses the names of one download, which have no archive suffixes.
    pub(super) fn parse_all<'a>(names: impl Iterator<Item = &'a str>) -> Vec<Self> {
        let mut all_candidates: Vec<_> = names.map(Self::list_candidates).collect();
        remove_duplicate_canvas_ids(&mut all_candidates);
        let count_authors = |predicate: fn(&Author) -> bool| {
            let authors = all_candidates.iter().flatten().map(|candidate| &candidate.author);
            let identities =
                authors.filter(|author| predicate(author)).map(Author::format_identity);
            identities.collect::<BTreeSet<_>>().len()
        };
        let is_canvas = |author: &Author| matches!(author, Author::Canvas { .. });
        let is_blackboard = |author: &Author| matches!(author, Author::Blackboard { .. });
        // Read as Canvas names, the files of a Blackboard assignment `hw_3_1` have a single author.
        // One name with only a Canvas reading shows that the others are students' imitations.
        let is_only_canvas = |candidates: &Vec<Self>| {
            is_canvas(&candidates[0].author)
                && !candidates.iter().any(|candidate| is_blackboard(&candidate.author))
        };
        let prefers_blackboard = count_authors(is_blackboard) > count_authors(is_canvas)
            && !all_candidates.iter().any(is_only_canvas);
        let select_candidate = |mut candidates: Vec<Self>| {
            let index = candidates.iter().position(|candidate| is_blackboard(&candidate.author));
            let index = index.filter(|_| prefers_blackboard && is_canvas(&candidates[0].author));
            candidates.swap_remove(index.unwrap_or(0))
        };
        all_candidates.into_iter().map(select_candidate).collect()
    }

    /// Returns every valid reading of `name`. The shortest prefix comes first, because a student's
    /// own file name can imitate any format. The plain reading comes last.
    pub(super) fn list_candidates(name: &str) -> Vec<Self> {
        let name = compose_name(name);
        let parsers = [parse_canvas, parse_moodle, parse_blackboard, parse_brightspace];
        let mut candidates: Vec<_> = parsers.iter().filter_map(|parse| parse(&name)).collect();
        candidates.sort_by_key(|candidate| candidate.prefix_length);
        candidates.push(parse_plain(&name));
        candidates
    }

    fn new(author: Author, name: &str, prefix: &str) -> Self {
        Self {
            author,
            attempt: String::new(),
            submitted_at: None,
            is_marked_late: false,
            is_text_entry: false,
            original_name: name[prefix.len()..].to_owned(),
            prefix_length: prefix.len(),
        }
    }

    fn with_time(self, submitted_at: Option<DateTime>) -> Self {
        let attempt = submitted_at.map(|time| time.strftime("%Y%m%d%H%M%S").to_string());
        Self { attempt: attempt.unwrap_or_default(), submitted_at, ..self }
    }
}

/// A Canvas file ID belongs to one file, so `lab_3_1_ann` and `lab_3_1_bob` are not Canvas names.
fn remove_duplicate_canvas_ids(all_candidates: &mut [Vec<DownloadName>]) {
    let get_key = |candidate: &DownloadName| match &candidate.author {
        Author::Canvas { id, .. } if !candidate.is_text_entry => {
            Some((id.clone(), candidate.attempt.clone()))
        }
        _ => None,
    };
    let mut original_names = BTreeMap::<_, BTreeSet<_>>::new();
    for candidate in all_candidates.iter().map(|candidates| &candidates[0]) {
        // A browser appends ` (1)` to a file that is downloaded twice.
        let name = candidate.original_name.split(" (").next().map(str::to_owned);
        original_names.entry(get_key(candidate)).or_default().insert(name);
    }
    for candidates in all_candidates {
        let key = get_key(&candidates[0]);
        if key.is_some() && original_names[&key].len() > 1 {
            candidates.remove(0);
        }
    }
}

/// Returns whether `name` is in any platform's format.
pub(super) fn is_platform_name(name: &str) -> bool {
    DownloadName::list_candidates(name).len() > 1
}

fn parse_canvas(text: &str) -> Option<DownloadName> {
    let captures = CANVAS.captures(text)?;
    let get_field = |group| captures.name(group).map_or("", |field| field.as_str()).to_owned();
    let (name, id, file_id) = (get_field("name"), get_field("id"), get_field("file_id"));
    // `pa3_2027_1001_ann` and `ann_2027_11_30` contain a year, which a whole class may share.
    let is_year = id.len() == 4 && id.starts_with("20");
    if is_year && (name.contains(|c: char| c.is_ascii_digit()) || matches!(file_id.len(), 1 | 2)) {
        return None;
    }
    let author = if id.is_empty() {
        Author::CanvasAnonymous { id: get_field("anonymous_id") }
    } else {
        let next_field = text[captures[0].len()..].split_once('_').map(|(field, _)| field);
        let is_id_ambiguous = next_field.is_some_and(|field| field.parse::<u64>().is_ok());
        Author::Canvas { id, name, is_id_ambiguous }
    };
    Some(DownloadName {
        is_marked_late: captures.name("late").or(captures.name("anonymous_late")).is_some(),
        is_text_entry: file_id.is_empty(),
        attempt: file_id,
        ..DownloadName::new(author, text, &captures[0])
    })
}

fn parse_moodle(text: &str) -> Option<DownloadName> {
    let (prefix, [name, id, plugin]) = MOODLE.captures(text)?.extract();
    let author = Author::Moodle { id: id.to_owned(), name: name.to_owned() };
    Some(DownloadName {
        is_text_entry: plugin != "file",
        ..DownloadName::new(author, text, prefix)
    })
}

fn parse_blackboard(text: &str) -> Option<DownloadName> {
    let (prefix, [title_and_username, time]) = BLACKBOARD.captures(text)?.extract();
    let author = Author::Blackboard { title_and_username: title_and_username.to_owned() };
    let submitted_at = DateTime::strptime("%Y-%m-%d-%H-%M-%S", time).ok()?;
    Some(DownloadName::new(author, text, prefix).with_time(Some(submitted_at)))
}

fn parse_brightspace(text: &str) -> Option<DownloadName> {
    let (prefix, [id, name, time]) = BRIGHTSPACE.captures(text)?.extract();
    let author = Author::Brightspace { id: id.to_owned(), name: name.to_owned() };
    let parsed = DownloadName::new(author, text, prefix).with_time(parse_brightspace_time(time));
    Some(match parsed.submitted_at {
        Some(_) => parsed,
        None => DownloadName { attempt: time.to_owned(), ..parsed },
    })
}

/// Parses `Jan 2, 2027 905 AM`, and its forms with the day first, a full month or a 24-hour clock.
fn parse_brightspace_time(text: &str) -> Option<DateTime> {
    let text = text.replace([',', '.', ':', '_'], "");
    let mut fields: Vec<_> = text.split_whitespace().map(str::to_owned).collect();
    let has_meridiem = fields.last()?.ends_with(['M', 'm']);
    let clock = fields.iter_mut().rev().nth(usize::from(has_meridiem))?;
    *clock = format!("{clock:0>4}");
    let clock_format = if has_meridiem { "%I%M %p" } else { "%H%M" };
    ["%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y-%m-%d"].iter().find_map(|date_format| {
        DateTime::strptime(format!("{date_format} {clock_format}"), fields.join(" ")).ok()
    })
}

fn parse_plain(text: &str) -> DownloadName {
    let (name, attempt) = match ATTEMPT_NUMBER.captures(text).map(|captures| captures.extract()) {
        Some((_, [before, attempt, after])) => ([before, after].concat(), attempt.to_owned()),
        None => (text.to_owned(), String::new()),
    };
    DownloadName { attempt, ..DownloadName::new(Author::Plain { name }, text, text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_name(name: &str) -> DownloadName {
        DownloadName::parse_all([name].into_iter()).remove(0)
    }

    #[test]
    fn identity_comes_only_from_generated_prefix() {
        for (name, expected) in [
            ("okaforada_31_640_pa2", "canvas:31"),
            ("crew9_LATE_7310_55_x_62_77_y", "canvas:7310"),
            ("okaforada_31_640_x_bsato_attempt_2027-02-01-08-00-00_y", "canvas:31"),
            ("okaforada_31_640_Ben Sato_62_assignsubmission_file", "canvas:31"),
            ("okaforada_31_text.html", "canvas:31"),
            ("LATE_anon_k3Zp0_640_by bsato", "canvas-anonymous:k3Zp0"),
            ("anon_12345_640_pa2", "canvas-anonymous:12345"),
            ("Ada Okafor_88_assignsubmission_file_", "moodle:88"),
            ("ada_88_assignsubmission_file_x_62_77_y", "moodle:88"),
            ("hw_ada_attempt_2027-02-01-08-00-00_62_77_x", "blackboard:hw_ada"),
            ("HW 2_ada_attempt_2027-02-01-08-00-00.txt", "blackboard:HW 2_ada"),
            ("15-900 - Ada Okafor-Li - Feb 1, 2027 800 AM - a - b", "brightspace:15-900"),
            ("hw2_2027_1001_ada", "name:hw2_2027_1001_ada"),
            ("ada_2027_11_30", "name:ada_2027_11_30"),
            ("HW2_attempt1_ada", "name:HW2_ada"),
            ("HW2_attempt1_3001", "name:HW2_3001"),
            ("Rene\u{301} (2)", "name:René (2)"),
            (r"Rene\u{301}", "name:René"),
        ] {
            assert_eq!(parse_name(name).author.format_identity(), expected, "{name}");
        }
    }

    #[test]
    fn numbers_shared_by_class_are_not_canvas_ids() {
        for (names, expected) in [
            (["lab_3_1_ada", "lab_3_1_ben"], "name:lab_3_1_ben"),
            (
                ["hw_3_71_attempt_2027-02-01-08-00-00", "hw_3_72_attempt_2027-02-01-09-00-00"],
                "blackboard:hw_3_72",
            ),
        ] {
            let parsed = DownloadName::parse_all(names.into_iter());
            assert_eq!(parsed[1].author.format_identity(), expected);
        }
    }

    #[test]
    fn parses_brightspace_times() {
        for (time, expected) in [
            ("Feb 1, 2027 105 PM", Some("2027-02-01T13:05:00")),
            ("Feb 11, 2027 1205 AM", Some("2027-02-11T00:05:00")),
            ("1 February, 2027 1_05\u{202f}PM", Some("2027-02-01T13:05:00")),
            ("2027-02-01 2359", Some("2027-02-01T23:59:00")),
            ("1 févr. 2027 1305", None),
        ] {
            let parsed = parse_name(&format!("15-900 - Ada Okafor - {time}"));
            assert_eq!(parsed.author.format_identity(), "brightspace:15-900");
            assert_eq!(parsed.submitted_at.map(|time| time.to_string()).as_deref(), expected);
        }
    }
}
