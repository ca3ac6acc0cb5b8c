//! The `uscheck` command.

/// Compiling is mostly small allocations, on which the system's allocator is slower.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    uscheck::cli::main()
}
