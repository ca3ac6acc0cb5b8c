//! Makes objects and executables, through the system's C compiler.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;
use rustc_hash::FxHashMap;

use super::error::Error;
use super::options::Options;
use super::plan::{Output, Plan};
use super::tool::Tool;
use super::unit::{Fault, Graph, Node, update_unit_list};
use super::{Host, paths};

#[derive(Debug, Args)]
#[command(next_help_heading = "Units and linking")]
pub struct LinkOptions {
    /// Compile a unit, for others to import; the default output is then its object (.o)
    #[arg(short = 'c', conflicts_with = "parse_only")]
    pub unit: bool,
    /// As -c, but let C and Fortran call each function by its name, and write a header (.h)
    #[arg(short = 'X', conflicts_with = "parse_only")]
    pub export: bool,
    /// Link into one relocatable object, with no start-up code or C library
    #[arg(short = 'r', conflicts_with = "parse_only")]
    pub relocatable: bool,
    /// Link with the library NAME
    #[arg(long = "lib", value_name = "NAME")]
    pub libraries: Vec<OsString>,
    /// Do not write or remove .objfilelist
    #[arg(short = 'C')]
    pub clean: bool,
}

impl LinkOptions {
    /// Whether the linker could select the file at `path` for some `--lib`.
    pub fn is_library(&self, path: &Path) -> bool {
        let stem = path.file_stem().unwrap_or_default().as_encoded_bytes();
        let is_named = |name: &OsString| stem.strip_prefix(b"lib") == Some(name.as_encoded_bytes());
        takes(path) && self.libraries.iter().any(is_named)
    }
}

/// Whether a file on the command line is for the linker.
pub fn takes(path: &Path) -> bool {
    paths::has_extension(path, &["o", "a", "so", "dylib"])
}

/// Assembles the source's assembly, if there is a source, and then links if that is wanted.
pub fn build(
    assembly: Option<Vec<u8>>,
    mut graph: Graph,
    plan: &Plan,
    options: &Options,
    host: &mut dyn Host,
) -> Result<(), Error> {
    let compiler = Tool::compiler(options.native.target().unwrap_or_default(), host)?;
    let scratch = host.scratch_folder().map_err(Error::Scratch)?;
    let mut own = None;
    if let Some(assembly) = assembly {
        let [text, object] = ["unit.s", "unit.o"].map(|name| scratch.join(name));
        host.write(&text, assembly).map_err(Error::Scratch)?;
        compiler.run("assemble", [Path::new("-c"), &text, Path::new("-o"), &object], host)?;
        if let Some(path) = plan.path(Output::Object) {
            let bytes = host.read(&object, usize::MAX).map_err(Error::Scratch)?;
            super::write(path, bytes, host)?;
        }
        // An object on the command line may have the name that this one would have had.
        let is_taken = options.linker_inputs().any(|path| host.is_same_file(path, &plan.object));
        let home = if is_taken { plan.object.with_extension("own.o") } else { plan.object.clone() };
        own = Some(graph.add(&object, &home, host)?);
    }
    let mut named = Vec::new();
    for path in options.linker_inputs() {
        if !host.is_file(path) {
            return Err(Error::InputNotFound(path.into()));
        } else if paths::has_extension(path, &["o"]) {
            named.push(graph.add(path, path, host)?);
        }
    }
    plan.protect_inputs(graph.list_paths(), host)?;
    if !options.linking.clean {
        update_unit_list(&graph, own, host)?;
    }
    let Some(output) = plan.path(Output::Linked) else { return Ok(()) };
    let name = |unit, node: &Node| {
        if Some(unit) == own { options.input().into() } else { node.path.clone() }
    };
    let owners = symbol_owners(&graph, name)?;
    let mut objects = told_apart(&graph, &owners, &compiler, &scratch, host)?;
    // The first object's record stands for the whole of a relocatable result.
    if let Some(first) = own.or(named.first().copied()) {
        objects[..=first].rotate_right(1);
    }
    // A linker deletes its output before it starts, so a failed link must not get the real path.
    let linked = scratch.join("a.out");
    link(&compiler, objects, owners.contains_key("main"), &linked, options, host)?;
    let contents = host.read(&linked, usize::MAX).map_err(Error::Scratch)?;
    let result = if options.linking.relocatable {
        host.write(output, contents)
    } else {
        host.write_executable(output, contents)
    };
    result.map_err(|_| Error::Unwritable(output.into()))
}

fn link(
    compiler: &Tool,
    objects: Vec<PathBuf>,
    has_main: bool,
    output: &Path,
    options: &Options,
    host: &mut dyn Host,
) -> Result<(), Error> {
    let archives = options.linker_inputs().filter(|path| !paths::has_extension(path, &["o"]));
    let mut libraries: Vec<OsString> = archives.map(|path| paths::argument(path).into()).collect();
    libraries.extend(options.linking.libraries.iter().flat_map(|name| ["-l".into(), name.clone()]));
    let lacks_main = !has_main && !options.linking.relocatable;
    if lacks_main && libraries.is_empty() {
        return Err(Error::NoMain);
    }
    let flags: &[&str] = match (options.linking.relocatable, options.native.profile) {
        (true, _) => &["-r", "-nostdlib", "-o"],
        (false, true) => &["-pg", "-o"],
        (false, false) => &["-o"],
    };
    let files =
        [output.into()].into_iter().chain(objects).map(|path| paths::argument(&path).into());
    let args = flags.iter().map(OsString::from).chain(files).chain(libraries);
    // A library might have held `main`, so only now is its absence certain to matter.
    compiler
        .run("link", args, host)
        .map(drop)
        .map_err(|error| if lacks_main { Error::NoMain } else { error })
}

/// The first object that defines each symbol. A unit's own symbols, which no C name is like, may
/// be defined again, and the linker judges between the objects of other compilers.
fn symbol_owners(
    graph: &Graph,
    name: impl Fn(usize, &Node) -> PathBuf,
) -> Result<FxHashMap<&str, usize>, Fault> {
    let nodes: Vec<_> = graph.nodes().collect();
    let mut owners = FxHashMap::default();
    for (unit, node) in nodes.iter().enumerate() {
        for symbol in &node.object.symbols {
            let owner = *owners.entry(symbol.as_str()).or_insert(unit);
            let is_ours = [owner, unit].iter().any(|&it| !nodes[it].object.records.is_empty());
            if owner != unit && is_ours && !symbol.contains('.') {
                let [first, second] = [owner, unit].map(|it| name(it, nodes[it]));
                return Err(Fault::DefinedTwice { symbol: symbol.clone(), first, second });
            }
        }
    }
    Ok(owners)
}

/// The path of each object. Units of one name in different folders may define one symbol: then the
/// later ones, and their importers, are replaced by copies in which that symbol has a number.
fn told_apart(
    graph: &Graph,
    owners: &FxHashMap<&str, usize>,
    compiler: &Tool,
    scratch: &Path,
    host: &mut dyn Host,
) -> Result<Vec<PathBuf>, Error> {
    let mut objects = Vec::new();
    for (unit, node) in graph.nodes().enumerate() {
        let is_ours = !node.object.records.is_empty();
        let defined = node.object.symbols.iter().filter(|_| is_ours).map(|symbol| (symbol, unit));
        let imports =
            node.object.open_record().into_iter().flat_map(|it| &it.imports).zip(&node.imports);
        let used = imports.flat_map(|(import, &from)| {
            import.uses.iter().map(move |it| (&it.prototype.symbol, from))
        });
        let renamings: String = (defined.chain(used))
            .filter(|(symbol, home)| owners.get(symbol.as_str()).is_some_and(|owner| owner != home))
            .map(|(symbol, home)| format!("{symbol} {symbol}.unit{home}\n"))
            .collect();
        if renamings.is_empty() {
            objects.push(node.path.clone());
            continue;
        }
        let [table, copy] =
            ["names", "o"].map(|extension| scratch.join(format!("{unit}.{extension}")));
        host.write(&table, renamings.into_bytes()).map_err(Error::Scratch)?;
        let args = [Path::new("--redefine-syms"), &table, &paths::argument(&node.path), &copy];
        Tool::objcopy(compiler, host)?.run("tell units of one name apart", args, host)?;
        objects.push(copy);
    }
    Ok(objects)
}
