//! Reads the command line, and answers the requests that compile nothing.

use std::ffi::OsString;
use std::fmt::Write;

use clap::error::ErrorKind;
use clap::{Arg, Command, CommandFactory, FromArgMatches};

use super::error::Error;
use super::options::Options;
use crate::opt::{self, MAX_LEVEL, PASSES};

pub enum Request {
    Compile(Box<Options>),
    /// Print this text, and do nothing else.
    Show(Vec<u8>),
}

pub fn parse(args: &[OsString]) -> Result<Request, Error> {
    let mut command = definition();
    command.build();
    let args = screen(&command, args)?;
    let options = match command
        .try_get_matches_from(args)
        .and_then(|found| Options::from_arg_matches(&found))
    {
        Ok(options) => options,
        Err(shown)
            if matches!(shown.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) =>
        {
            return Ok(Request::Show(shown.to_string().into_bytes()));
        }
        Err(error) => return Err(Error::Usage(one_line(&error))),
    };
    let (mut text, mut command) = (Vec::new(), definition().no_binary_name(false));
    if let Some(shell) = options.completions {
        clap_complete::generate(shell, &mut command, "uscc", &mut text);
    } else if options.man {
        clap_mangen::Man::new(command).render(&mut text)?;
    } else if options.list_passes {
        text = pass_list().into_bytes();
    } else {
        options.check()?;
        return Ok(Request::Compile(Box::new(options)));
    }
    Ok(Request::Show(text))
}

fn definition() -> Command {
    Options::command().disable_version_flag(true)
}

/// Applies the course's rule that short options do not combine, and lets the last level win.
fn screen<'a>(command: &Command, args: &'a [OsString]) -> Result<Vec<&'a OsString>, Error> {
    let (mut kept, mut level) = (Vec::new(), None);
    let mut rest = args.iter();
    while let Some(arg) = rest.next() {
        let text = arg.to_string_lossy();
        let Some(name) = text.strip_prefix('-').filter(|name| !name.is_empty()) else {
            kept.push(arg);
            continue;
        };
        if name.len() <= MAX_LEVEL && name.bytes().all(|letter| letter == b'O') {
            level = Some(arg);
            continue;
        }
        kept.push(arg);
        if name == "-" {
            kept.extend(rest.by_ref());
            break;
        }
        let option = command.get_arguments().find(|option| match name.strip_prefix('-') {
            Some(long) => option.get_long() == long.split('=').next(),
            None => is_short_for(name, option),
        });
        let option = option.ok_or_else(|| Error::UnknownOption(text.to_string()))?;
        if option.get_action().takes_values()
            && !name.contains('=')
            && (name.len() == 1 || name.starts_with('-'))
        {
            kept.extend(rest.next());
        }
    }
    Ok(level.into_iter().chain(kept).collect())
}

/// As in a C compiler, `-D` and `-I` may be joined to their values.
fn is_short_for(name: &str, option: &Arg) -> bool {
    let mut letters = option.get_short_and_visible_aliases().into_iter().flatten();
    letters.any(|letter| name.starts_with(letter) && (name.len() == 1 || "DI".contains(letter)))
}

/// The first paragraph of clap's message, as a sentence.
fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let paragraph = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let mut line = paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some(first) = line.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    line
}

fn pass_list() -> String {
    let mut text = String::new();
    for pass in PASSES {
        _ = writeln!(text, "{:24}{}", pass.name, pass.summary);
    }
    for level in 1..=MAX_LEVEL {
        let names: Vec<_> = opt::pipeline(level).iter().map(|pass| pass.name).collect();
        _ = write!(text, "\n-{} is --passes {}\n", "O".repeat(level), names.join(","));
    }
    text
}
