//! A rubric resolved against its corpus: which tests are run, and what each is worth.

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use toml::Spanned;

use super::baseline::Inheritance;
use super::rubric::{self, Rubric};
use super::score::rounded;
use crate::campaign::Specimen;
use crate::control::ControlRun;
use crate::corpus::{Case, Corpus, Folders, Golden, Goldens, Layout, Stage};
use crate::digest::Digest;
use crate::feature::Feature;
use crate::generate::{self, Config};
use crate::process;
use crate::subject::{Subject, Suite};
use crate::suite::{Job, Plan, Selection, Verdict, matches_selector, resolve_selector};
use crate::text;

const DEFAULT_FAULT_CAP: f64 = 0.25;
const DEFAULT_INHERITED_CAP: f64 = 10.0;
const DEFAULT_GENERATED: u16 = 40;

/// All that is asked of each submission.
pub struct Exam {
    /// What it was made from.
    pub rubric: Rubric,
    pub(super) plan: Plan,
    pub(super) parts: Vec<Part>,
    /// Whether any case of its corpus is hidden, asked or not.
    pub(super) has_hidden_cases: bool,
    /// `None` if an inherited failure costs as much as any other.
    pub(super) inheritance: Option<Inheritance>,
    pub(super) corpus: Corpus,
    /// The cases that a tag or a name disables, each with that word.
    pub(super) left_out: Vec<(Arc<Case>, String)>,
}

/// Tests of one suite that share some points. There is at least one.
pub(super) struct Part {
    pub(super) name: String,
    pub(super) points: f64,
    pub(super) questions: Vec<GradedTest>,
    /// Whether a fault of shape costs anything here.
    pub(super) shape: bool,
    pub(super) rules: DeductionRules,
    /// The flags of an instructor's own suite.
    pub(super) flags: Option<Vec<String>>,
    pub(super) is_generated: bool,
}

impl Part {
    /// Returns `verdict`, or a pass if it concerns only a check that this part ignores. Those checks
    /// run only after the program has run correctly.
    pub(super) fn filter_verdict(&self, verdict: &Verdict) -> Verdict {
        let is_about_structure = match verdict {
            Verdict::Failed(failure) => failure.fault.is_shape(),
            Verdict::Held(_) => !verdict.is_unconfirmed_timeout(),
            Verdict::Passed | Verdict::Skipped(_) => false,
        };
        if is_about_structure && !self.shape { Verdict::Passed } else { verdict.clone() }
    }
}

/// How a part's failures become a deduction.
#[derive(Clone, Copy, Debug)]
pub(super) struct DeductionRules {
    /// The maximum fraction of the points that failures with one cause cost.
    pub(super) fault_cap: f64,
    /// The fraction of the points that the first failure costs, besides its share of the rest.
    pub(super) min_deduction: f64,
    pub(super) partial_credit: bool,
}

pub(super) struct GradedTest {
    pub(super) job: Job,
    /// Changes whenever anything does that bears on the verdict, but for the compiler.
    pub(super) key: String,
    pub(super) is_hidden: bool,
    pub(super) is_critical: bool,
}

/// What the parts created so far have selected.
#[derive(Default)]
struct Assignments {
    /// The name and the suite of each test that belongs to a part.
    taken: HashSet<(String, Suite)>,
    /// By name.
    left_out: BTreeMap<String, (Arc<Case>, String)>,
}

impl Exam {
    /// Also keeps the rubric and all that it names from every later outside program.
    pub fn new(rubric: Rubric) -> Result<Self> {
        let exam = Self::select_tests(rubric, &[])?;
        let rubric = &exam.rubric;
        let secrets = rubric.files().chain(&rubric.adjustments).map(|path| rubric.resolve(path));
        secrets.chain(rubric.path.clone()).for_each(|path| process::deny_path(&path));
        for folders in Folders::of_checkout().iter().chain(&exam.corpus.folders) {
            process::deny_path(&folders.cases);
            process::deny_path(&folders.goldens);
        }
        Ok(exam)
    }

    /// Assigns the tests to parts. A case without goldens is an error unless `filters` excludes it.
    pub(super) fn select_tests(rubric: Rubric, filters: &[String]) -> Result<Self> {
        let corpus = load_corpus(&rubric, filters)?;
        let check_tag = |word: &str, corpus: &Corpus| {
            let tag = word.to_lowercase();
            Plan::check_tag(&tag, corpus).map(|()| tag)
        };
        let plan = Plan {
            stage: rubric.stage,
            with: resolve_words(&rubric.with, &rubric, &corpus, check_tag)?,
            without: resolve_words(&rubric.without, &rubric, &corpus, resolve_selector)?,
            advisory: resolve_words(&rubric.advisory, &rubric, &corpus, resolve_selector)?,
            exact_diagnostics: rubric.exact_diagnostics,
            time_limit: rubric.limits.time,
            memory_limit: rubric.limits.memory_mb.map(|mb| u64::from(mb) << 20),
            ..Plan::default()
        };
        for hidden in &rubric.hidden {
            if !corpus.cases.iter().any(|case| is_named(case, hidden.get_ref())) {
                return Err(
                    rubric.error_at(hidden.span(), format!("no case has the tag or name {hidden}"))
                );
            }
        }
        check_ranges(&rubric)?;
        // Explicit parts are scored as they are written, unless the rubric asks for the cap.
        let default_cap = rubric.parts.is_empty().then_some(DEFAULT_INHERITED_CAP);
        let cap = rubric.inherited_cap.as_ref().map(|cap| *cap.get_ref()).or(default_cap);
        let stage = rubric.stage.filter(|&stage| stage >= Stage::Ssa);
        let mut exam = Self {
            has_hidden_cases: corpus.cases.iter().any(|case| is_hidden(case, &rubric)),
            inheritance: stage.zip(cap).map(|(stage, cap)| Inheritance { stage, cap }),
            rubric,
            plan,
            corpus,
            parts: Vec::new(),
            left_out: Vec::new(),
        };
        exam.add_parts()?;
        exam.add_generated()?;
        exam.propagate_hidden_tests();
        ensure!(rounded(exam.max_score()) > 0.0, "the rubric gives no points at all");
        Ok(exam)
    }

    /// Returns the tests of every part, in order.
    pub(super) fn list_tests(&self) -> impl Iterator<Item = &GradedTest> {
        self.parts.iter().flat_map(|part| &part.questions)
    }

    /// Adds the scoring rules that release 0.1.0 did not have, so that a rubric which uses none of
    /// them keeps its digest.
    pub(super) fn add_severity_rules(&self, digest: &mut Digest) {
        self.inheritance.iter().for_each(|inheritance| digest.add(inheritance.cap.to_string()));
        for part in self.parts.iter().filter(|part| part.rules.min_deduction > 0.0) {
            digest.add(format!("{} {}", part.name, part.rules.min_deduction));
        }
        self.list_tests().filter(|test| test.is_critical).for_each(|test| digest.add(&test.key));
    }

    /// The points of a perfect submission.
    pub fn max_score(&self) -> f64 {
        self.parts.iter().map(|part| part.points).sum()
    }

    /// Returns an error unless the reference compiler earns every point here, in the sandbox.
    pub fn run_control(&self) -> Result<()> {
        // The reference does not have the flags of an instructor's own suite.
        let parts = self.parts.iter().filter(|part| part.flags.is_none());
        let questions = parts.flat_map(|part| &part.questions);
        let tests: Vec<_> = questions.map(|question| question.job.clone()).collect();
        let suites = tests.iter().map(|test| test.suite).chain([Suite::Semantic]).collect();
        ControlRun::start(&suites)?.check_tests(&tests, &self.plan)
    }

    fn add_parts(&mut self) -> Result<()> {
        let (mut assignments, rubric) = (Assignments::default(), &self.rubric);
        let has_counted_test = |part: &Part| part.questions.iter().any(|test| !test.job.advisory);
        let mut parts = Vec::new();
        for spanned in &rubric.parts {
            let config = spanned.get_ref();
            let resolve = |words| resolve_words(words, rubric, &self.corpus, resolve_selector);
            let selectors = [resolve(&config.tags)?, resolve(&config.critical)?];
            let part = self.create_part(config, &selectors, &mut assignments).and_then(|part| {
                ensure!(
                    has_counted_test(&part),
                    "this part has no case that counts and that no earlier part took"
                );
                Ok(part)
            });
            parts.push(part.map_err(|error| rubric.error_at(spanned.span(), error))?);
        }
        if parts.is_empty() {
            for config in rubric::load_default_parts(rubric.stage) {
                let selectors = [&config.tags, &config.critical]
                    .map(|words| words.iter().map(|word| word.get_ref().clone()).collect());
                parts.push(self.create_part(&config, &selectors, &mut assignments)?);
            }
            parts.retain(has_counted_test);
            ensure!(!parts.is_empty(), "the corpus has no case for this stage");
            // An instructor's corpus may have nothing for some parts; the others then share their points.
            let sum_points = |parts: &[Part]| parts.iter().map(|part| part.points).sum::<f64>();
            let scale = 100.0 / sum_points(&parts);
            parts.iter_mut().for_each(|part| part.points = rounded(part.points * scale));
            parts[0].points += 100.0 - sum_points(&parts);
        }
        (self.parts, self.left_out) = (parts, assignments.left_out.into_values().collect());
        Ok(())
    }

    fn create_part(
        &self,
        config: &rubric::Part,
        [selectors, critical_selectors]: &[Vec<String>; 2],
        assignments: &mut Assignments,
    ) -> Result<Part> {
        ensure!((0.0..1e6).contains(&config.points), "points must be from 0 to a million");
        let matches_any =
            |case: &Case, words: &[String]| words.iter().any(|word| matches_selector(case, word));
        let (jobs, default_name) = match (&config.flags, &config.cases, &config.expected) {
            (Some(flags), Some(cases), Some(suffix)) => {
                (own_suite(&self.rubric.resolve(cases), suffix)?, flags.join(" "))
            }
            (None, None, None) => {
                let suite = config
                    .suite
                    .or(self.rubric.stage.map(Stage::suite))
                    .context("this part needs a suite")?;
                let is_selected = |case: &Case| {
                    let stage = case.header.stage.or(self.rubric.stage);
                    (config.stage.is_none() || config.stage == stage)
                        && (selectors.is_empty() || matches_any(case, selectors))
                };
                let plan = Plan { suites: vec![suite], ..self.plan.clone() };
                let Selection { mut jobs, left_out } =
                    plan.collect_jobs(&self.corpus, &Subject::External(Box::default()))?;
                jobs.retain(|job| {
                    is_selected(&job.case)
                        && assignments.taken.insert((job.case.name.clone(), suite))
                });
                let left_out = left_out.into_iter().filter(|(case, _)| is_selected(case));
                assignments.left_out.extend(left_out.map(|entry| (entry.0.name.clone(), entry)));
                (jobs, [&[suite.to_string()], &selectors[..]].concat().join(" "))
            }
            _ => anyhow::bail!("a suite of your own needs all of flags, cases and expected"),
        };
        let create_test = |job: Job| GradedTest {
            key: self.compute_key(&job, &config.flags),
            is_hidden: config.hidden || is_hidden(&job.case, &self.rubric),
            is_critical: matches_any(&job.case, critical_selectors),
            job,
        };
        Ok(Part {
            name: config.name.clone().unwrap_or(default_name),
            points: config.points,
            questions: jobs.into_iter().map(create_test).collect(),
            shape: config.shape.unwrap_or(true),
            rules: self.resolve_rules(config),
            flags: config.flags.clone(),
            is_generated: false,
        })
    }

    fn resolve_rules(&self, config: &rubric::Part) -> DeductionRules {
        let fault_cap = config.fault_cap.as_ref().or(self.rubric.fault_cap.as_ref());
        DeductionRules {
            fault_cap: fault_cap.map_or(DEFAULT_FAULT_CAP, |cap| *cap.get_ref()),
            min_deduction: config.min_deduction.as_ref().map_or(0.0, |value| *value.get_ref()),
            partial_credit: config.partial_credit.or(self.rubric.partial_credit).unwrap_or(true),
        }
    }

    fn compute_key(&self, job: &Job, flags: &Option<Vec<String>>) -> String {
        let (Job { case, suite, .. }, plan) = (job, &self.plan);
        let mut key = Digest::default();
        let settings = (plan.stage, plan.exact_diagnostics, plan.time_limit, plan.memory_limit);
        key.add(format!("{} {suite} {flags:?} {settings:?} {:?}", case.name, case.layout));
        key.add(&case.source.text);
        case.twin.iter().for_each(|twin| key.add(twin));
        Golden::ALL.iter().for_each(|&golden| key.add(case.goldens.get(golden).unwrap_or(b"none")));
        key.finish()
    }

    /// Hides every test whose feedback would show the code of a hidden test or of its twin: the same
    /// test in another suite, a copy under another name, or a test that has it as its twin.
    fn propagate_hidden_tests(&mut self) {
        let hidden_tests = self.list_tests().filter(|test| test.is_hidden);
        let (mut hidden_sources, mut hidden_twins) = (HashSet::new(), HashSet::new());
        for case in hidden_tests.map(|test| &test.job.case) {
            hidden_sources.insert(normalize_code(&case.source.text));
            hidden_twins.extend(case.twin.as_deref().map(normalize_code));
        }
        for test in self.parts.iter_mut().flat_map(|part| &mut part.questions) {
            let source = normalize_code(&test.job.case.source.text);
            let twin = test.job.case.twin.as_deref().map(normalize_code);
            test.is_hidden |= hidden_sources.contains(&source)
                || hidden_twins.contains(&source)
                || twin.is_some_and(|twin| hidden_sources.contains(&twin));
        }
    }

    fn add_generated(&mut self) -> Result<()> {
        let Some(written) = &self.rubric.generated else { return Ok(()) };
        let rubric::Generated { seed, count, points } = written.get_ref();
        if !(0.0..1e6).contains(points) || *count == Some(0) {
            return Err(self
                .rubric
                .error_at(written.span(), "the points or the count is out of range"));
        }
        let named = |tags: &[String]| {
            tags.iter().flat_map(|tag| tag.parse::<Feature>()).collect::<enumset::EnumSet<_>>()
        };
        let off = (Feature::UNFAIR - named(&self.plan.with))
            | named(&self.plan.without)
            | named(&self.plan.advisory);
        let config = Config { features: !off, statements: 4..=40 };
        let suite = self.rubric.stage.map_or(Suite::Emit, Stage::suite);
        let question = |number: u16| {
            let mut digest = Digest::default();
            digest.add(format!("{seed} {number}"));
            let seed = u64::from_str_radix(&digest.finish()[..16], 16)?;
            let generated = generate::usable(seed, &config)
                .context("no program can be written without those features")?;
            let job = Specimen::from(generated).job_named(&format!("generated/{number}"), suite)?;
            let key = self.compute_key(&job, &None);
            Ok(GradedTest { job, key, is_hidden: true, is_critical: false })
        };
        let questions =
            (1..=count.unwrap_or(DEFAULT_GENERATED)).map(question).collect::<Result<_>>()?;
        self.parts.push(Part {
            name: "Generated programs".into(),
            points: *points,
            questions,
            shape: false,
            rules: self.resolve_rules(&rubric::Part::default()),
            flags: None,
            is_generated: true,
        });
        Ok(())
    }
}

/// Returns the built-in cases and the rubric's own, with the directories of the latter if it has any.
fn load_corpus(rubric: &Rubric, filters: &[String]) -> Result<Corpus> {
    let mut corpus = Corpus::built_in()?;
    if rubric.built_in == Some(false) {
        corpus.cases.clear();
    }
    if let Some(directory) = &rubric.corpus {
        let mut own = Corpus::open(&rubric.resolve(directory))?;
        let chosen = own.matching(filters).unwrap_or_default();
        let chosen: HashSet<_> = chosen.into_iter().map(|case| case.name.clone()).collect();
        own.cases.retain(|case| !case.lacks_goldens() || chosen.contains(&case.name));
        corpus.folders = own.folders.take();
        corpus.extend(own);
    }
    // A package omits a corpus from which no test is run, and must keep the order of the others.
    corpus.cases.sort_by(|first, second| first.name.cmp(&second.name));
    Ok(corpus)
}

/// Applies `resolve` to each word of a list in `rubric`, and adds the word's line to any error.
fn resolve_words(
    words: &[Spanned<String>],
    rubric: &Rubric,
    corpus: &Corpus,
    resolve: fn(&str, &Corpus) -> Result<String>,
) -> Result<Vec<String>> {
    let resolve_word = |word: &Spanned<String>| {
        resolve(word.get_ref(), corpus).map_err(|error| rubric.error_at(word.span(), error))
    };
    words.iter().map(resolve_word).collect()
}

fn check_ranges(rubric: &Rubric) -> Result<()> {
    let check_range = |key: &str, value: &Option<Spanned<f64>>, range: RangeInclusive<f64>| {
        let Some(value) = value.as_ref().filter(|value| !range.contains(value.get_ref())) else {
            return Ok(());
        };
        let message = format!("{key} must be from {} to {}", range.start(), range.end());
        Err(rubric.error_at(value.span(), message))
    };
    check_range("fault-cap", &rubric.fault_cap, 0.01..=1.0)?;
    check_range("inherited-cap", &rubric.inherited_cap, 0.0..=1e6)?;
    rubric.parts.iter().map(Spanned::get_ref).try_for_each(|part| {
        check_range("fault-cap", &part.fault_cap, 0.01..=1.0)?;
        check_range("min-deduction", &part.min_deduction, 0.0..=1.0)
    })
}

fn is_hidden(case: &Case, rubric: &Rubric) -> bool {
    case.lists_tag("hidden") || rubric.hidden.iter().any(|word| is_named(case, word.get_ref()))
}

/// Returns `source` without its comment lines and whitespace.
fn normalize_code(source: &[u8]) -> Vec<u8> {
    let lines = text::without_bom(source).split(|&byte| byte == b'\n');
    let code_lines = lines.filter(|line| !line.trim_ascii().starts_with(b"//"));
    code_lines.flatten().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}

/// Whether a word is one of a case's tags, its name, or a folder that it lies in.
pub(super) fn is_named(case: &Case, word: &str) -> bool {
    case.has_tag(&word.to_lowercase())
        || Path::new(&case.name).starts_with(word.trim_end_matches(".usc"))
}

/// The programs in a folder that have an expected output, beside them or in `expected/`.
fn own_suite(folder: &Path, suffix: &str) -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    for entry in walkdir::WalkDir::new(folder).max_depth(1).sort_by_file_name() {
        let path = entry?.into_path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(name) = name.strip_suffix(".usc").filter(|name| !name.starts_with('.')) else {
            continue;
        };
        let golden = format!("{name}.{}", suffix.trim_start_matches('.'));
        let places = [folder.join(&golden), folder.join("expected").join(&golden)];
        let Some(expected) = places.iter().find(|place| place.exists()) else { continue };
        let mut goldens = Goldens::default();
        goldens.insert(Golden::SemanticDump, crate::files::read(expected)?);
        let case = Case::new(name, crate::files::read(&path)?, goldens, Layout::Course)?;
        jobs.push(Job { case: Arc::new(case), suite: Suite::Semantic, advisory: false });
    }
    Ok(jobs)
}
