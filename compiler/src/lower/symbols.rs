//! Keeps a program's functions apart from the C library's.

use std::borrow::Cow;

/// Functions that the C library calls in whatever program defines them, that LLVM writes calls
/// to, or whose meaning LLVM takes for granted, and that USC's types could also declare.
const LIBRARY_NAMES: &str = "abs abort access aligned_alloc atexit atoi bcmp bcopy bzero calloc \
    chmod chown dcgettext exit ffs fls fputc fputs free fwrite getchar getchar_unlocked getenv gets \
    htonl isascii isdigit labs malloc memalign memchr memcmp memcpy memmove mempcpy memset mkdir \
    ntohl open perror putchar putchar_unlocked puts read realloc remove rename rmdir stpcpy strcasecmp \
    strcat strchr strcmp strcoll strcpy strlen strncmp strncpy system toascii unlink write";

/// The IR's name for a function: its own, unless the C library or its start-up code has a claim.
pub fn function_symbol(name: &str, has_checks: bool) -> Cow<'_, str> {
    let is_claimed = name.starts_with('_')
        || matches!(name, "stdin" | "stdout" | "stderr" | "environ" | "data_start")
        || (has_checks && super::checks::is_reporter(name))
        || LIBRARY_NAMES.split(' ').any(|claimed| claimed == name);
    if is_claimed { format!("{name}.usc").into() } else { name.into() }
}
