//! The `staple` command: arguments, the terminal and exit codes.

mod arguments;
mod browser;
mod commands;
mod exit;
mod settings;
mod signals;
mod terminal;

use clap::Parser;

/// The recorder frees what the edge allocated, and this allocator is quick at that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::io::Result<()> {
    let arguments = arguments::Arguments::parse();
    terminal::report_warnings();
    // The edge and the recorder have threads of their own; these are for the API and replays.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    // Leaving from here does not wait for a thread that is blocked on a standard stream.
    exit::leave(runtime.block_on(commands::run(arguments.command)))
}
