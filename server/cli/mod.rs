//! The terminal front end.

pub fn main() -> std::process::ExitCode {
    crate::shadow::enter_sandbox_if_asked();
    crate::lsp::serve()
}
