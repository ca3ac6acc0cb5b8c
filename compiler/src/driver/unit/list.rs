//! `.objfilelist`: the units that a program needs, one path per line, for a link by other tools.

use std::path::Path;

use super::Graph;
use super::object::is_generated_object;
use crate::driver::error::Error;
use crate::driver::{Host, MAX_INPUT_BYTES, paths};

/// The list is in the working directory.
const LIST_FILE_NAME: &str = ".objfilelist";

/// Lists the units of `graph` other than `own_unit`, or removes the list if there are none. A file
/// of that name that `uscc` did not write is left unchanged.
pub fn update_unit_list(
    graph: &Graph,
    own_unit: Option<usize>,
    host: &mut dyn Host,
) -> Result<(), Error> {
    let mut list = Vec::new();
    for (unit, node) in graph.nodes().enumerate() {
        if Some(unit) != own_unit && !node.object.records.is_empty() {
            list.extend([node.path.as_os_str().as_encoded_bytes(), b"\n"].concat());
        }
    }
    let path = Path::new(LIST_FILE_NAME);
    if is_foreign_list(path, host) {
        if !list.is_empty() {
            let note = "was not written by uscc, so it is not updated";
            _ = writeln!(host.stderr(), "uscc: note: {LIST_FILE_NAME} {note}.");
        }
        Ok(())
    } else if list.is_empty() {
        // The file may not exist, or a parallel compilation may have just removed it.
        _ = host.remove(path);
        Ok(())
    } else {
        host.write(path, list).map_err(|_| Error::Unwritable(path.into()))
    }
}

/// A generated list names only units. They may have been deleted or moved since.
fn is_foreign_list(path: &Path, host: &mut dyn Host) -> bool {
    // A parallel compilation may remove the file at any time, which makes the read fail.
    let Some(Ok(list)) = host.is_file(path).then(|| host.read(path, MAX_INPUT_BYTES)) else {
        return host.is_file(path);
    };
    let mut entries = list.split_inclusive(|&byte| byte == b'\n');
    !entries.all(|line| {
        line.strip_suffix(b"\n").map(paths::from_bytes).is_some_and(|object| {
            if host.is_file(object) {
                is_generated_object(object, host)
            } else {
                paths::has_extension(object, &["o"])
            }
        })
    })
}
