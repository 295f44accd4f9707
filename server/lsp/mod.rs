//! The language server. Only this module knows the editor.

/// Serves on stdio until `exit`, or until stdin closes.
pub fn serve() -> std::process::ExitCode {
    std::process::ExitCode::FAILURE
}
