//! The `partita` command.

fn main() -> std::process::ExitCode {
    partita_cli::main(std::env::args_os()).into()
}
