//! Runs the calls of one reply. Neighbours that only read run in parallel, and the rest in order.
//! Hooks and approvals always come one at a time.
//!
//! Invariant: the built-in guards see a call after the user's hooks have rewritten it, and see its
//! result before they do.

use std::thread;

use anyhow::Result;

use super::call::Call;
use super::error::{Reply, ToolError, reject};
use super::tool::{Effect, Target, Workspace};
use super::toolbox::Toolbox;
use super::{guards, hooks, lenient, limits, output, schema, syntax};
use crate::model::{ToolCall, ToolResult};
use crate::run::Event;
use crate::shadow::View;
use crate::verify::Verifier;

const MAX_IN_PARALLEL: usize = 8;

/// A call with its own copy of the workspace, unless it was refused.
type Pending<'a> = (Workspace, Result<Call<'a>, ToolError>);

/// Gives a result for every call, in order. An error is fatal to the run; whatever the model can
/// correct is a result.
pub fn run_calls(
    toolbox: &Toolbox,
    workspace: &mut Workspace,
    mut verifier: Option<&mut Verifier>,
    calls: &[ToolCall],
) -> Result<Vec<ToolResult>> {
    let has =
        |call: &ToolCall, effect| toolbox.find(&call.name).is_ok_and(|it| it.effect == effect);
    let groups = calls.chunk_by(|a, b| has(a, Effect::Reads) && has(b, Effect::Reads));
    let last_write = calls.iter().rposition(|call| has(call, Effect::Writes));
    let (start, mut results) = (workspace.view.fingerprint(), Vec::new());
    for group in groups.flat_map(|group| group.chunks(MAX_IN_PARALLEL)) {
        let mut pending =
            group.iter().map(|call| begin(toolbox, workspace, call)).collect::<Result<Vec<_>>>()?;
        run_in_parallel(&mut pending);
        for (request, (mut copy, call)) in group.iter().zip(pending) {
            let reply = call.and_then(|call| check_result(&mut copy, &workspace.view, call));
            let (mut text, is_error) = as_result(reply)?;
            let before = std::mem::replace(workspace, copy).view;
            let syntax_errors = syntax::introduced(&before, &workspace.view);
            text += &syntax_errors;
            // The edits of one reply belong together, so they are checked once, after the last.
            if last_write == Some(results.len())
                && syntax_errors.is_empty()
                && let Some(verifier) = verifier.as_deref_mut()
                && start != workspace.view.fingerprint()
                && let Some(errors) = verifier.quick_errors(&workspace.view)?
            {
                text = format!("{text}\n{errors}");
            }
            results.push(finish(workspace, request, &text, is_error));
        }
    }
    Ok(results)
}

fn begin<'a>(
    toolbox: &'a Toolbox,
    workspace: &Workspace,
    request: &ToolCall,
) -> Result<Pending<'a>> {
    workspace.reporter.ensure_running()?;
    let subject = subject(&workspace.redact(&request.arguments));
    workspace.reporter.emit(Event::ToolStarted { name: request.name.clone(), subject });
    match check_request(toolbox, workspace, request) {
        Err(ToolError::Fatal(error)) => Err(error),
        call => Ok((workspace.clone(), call)),
    }
}

fn subject(arguments: &str) -> String {
    let arguments = lenient::parse(arguments).unwrap_or_default();
    let keys = ["command", "pattern", "name", "question", "query", "url", "path"];
    let subject = keys.iter().find_map(|key| arguments[key].as_str()?.lines().next());
    output::clip(subject.unwrap_or_default(), 160)
}

/// The user is asked last, and so never about a call that a guard refuses.
fn check_request<'a>(
    toolbox: &'a Toolbox,
    workspace: &Workspace,
    request: &ToolCall,
) -> Result<Call<'a>, ToolError> {
    let tool = toolbox.find(&request.name)?;
    let mut call = match lenient::parse(&request.arguments) {
        Ok(arguments) => Call::new(tool, arguments),
        Err(error) => reject!(
            "Not run: the arguments are not valid JSON ({error}). Send one object, as {}.",
            schema::signature(&tool.spec)
        ),
    };
    schema::validate(&tool.spec, &mut call.arguments)?;
    if !matches!(tool.target, Target::Server | Target::ApprovedServer) {
        limits::check(&call.arguments)?;
    }
    guards::normalize_path(workspace, &mut call);
    hooks::before_tool(workspace, &mut call)?;
    guards::check_arguments(workspace, &mut call)?;
    call.ask_for_approvals(workspace)?;
    Ok(call)
}

fn run_in_parallel(pending: &mut [Pending]) {
    let Some((first, others)) = pending.split_first_mut() else { return };
    thread::scope(|scope| {
        others.iter_mut().for_each(|other| _ = scope.spawn(|| run(other)));
        run(first);
    });
}

fn run((workspace, pending): &mut Pending) {
    let Ok(call) = pending else { return };
    match as_result((call.tool.action)(workspace, call.arguments.clone())) {
        Ok(result) => (call.text, call.is_error) = result,
        Err(error) => *pending = Err(error.into()),
    }
}

/// Gives the text for the model. If the call failed or is blocked, the view goes back to `before`.
fn check_result(workspace: &mut Workspace, before: &View, mut call: Call) -> Reply {
    call.text = workspace.redact(&call.text);
    let passed = guards::check_changes(workspace, before, &mut call)
        .and_then(|()| hooks::after_tool(workspace, before, &mut call))
        .and_then(|()| call.ask_for_approvals(workspace));
    if passed.is_err() || call.is_error {
        workspace.view = before.clone();
    }
    passed?;
    let text = call.remarks.iter().fold(call.text, |text, remark| text + "\n" + remark);
    if call.is_error { Err(ToolError::Rejected(text)) } else { Ok(text) }
}

/// The text for the model, and whether it is an error.
fn as_result(reply: Reply) -> Result<(String, bool)> {
    match reply {
        Ok(text) => Ok((text, false)),
        Err(ToolError::Rejected(text)) => Ok((text, true)),
        Err(ToolError::Fatal(error)) => Err(error),
    }
}

fn finish(workspace: &Workspace, request: &ToolCall, text: &str, is_error: bool) -> ToolResult {
    let text = workspace.memory.outputs.lock().fit(workspace.redact(text), workspace.max_bytes);
    let name = request.name.clone();
    tracing::debug!(tool = name, is_error, bytes = text.len(), "tool finished");
    let event =
        Event::ToolFinished { name: name.clone(), succeeded: !is_error, output: text.clone() };
    workspace.reporter.emit(event);
    ToolResult { call_id: request.id.clone(), name, text, is_error }
}
