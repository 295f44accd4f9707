//! Answers the calls of one reply. Neighbours that only read run side by side, and the rest in
//! order. Hooks and approvals always come one at a time.

use std::thread;

use anyhow::Result;

use super::hooks::Call;
use super::tool::{Reply, reject};
use super::{Effect, Tool, ToolError, Toolbox, Workspace, lenient, output, schema, syntax};
use crate::model::{ToolCall, ToolResult};
use crate::run::Event;
use crate::shadow::View;
use crate::verify::Verifier;

const MAX_SIDE_BY_SIDE: usize = 8;

/// A call, unless it was stopped on its way.
type Pending<'a> = (Workspace<'a>, Result<Call<'a>, ToolError>);

pub fn answer(
    toolbox: &Toolbox,
    view: &mut View,
    mut verifier: Option<&mut Verifier>,
    calls: &[ToolCall],
) -> Result<Vec<ToolResult>> {
    let has =
        |call: &ToolCall, effect| find(toolbox, &call.name).is_ok_and(|it| it.effect == effect);
    let groups = calls.chunk_by(|a, b| has(a, Effect::Reads) && has(b, Effect::Reads));
    let last_write = calls.iter().rposition(|call| has(call, Effect::Writes));
    let (start, mut results) = (view.clone(), Vec::new());
    for group in groups.flat_map(|group| group.chunks(MAX_SIDE_BY_SIDE)) {
        let mut pending =
            group.iter().map(|call| begin(toolbox, view, call)).collect::<Result<Vec<_>>>()?;
        run_side_by_side(&mut pending);
        for (request, (mut workspace, call)) in group.iter().zip(pending) {
            let reply = call.and_then(|call| toolbox.hooks.after_tool(&mut workspace, view, call));
            let (mut text, is_error) = settle(reply)?;
            let before = std::mem::replace(view, workspace.view.clone());
            let syntax_errors = syntax::introduced(&before, view);
            text += &syntax_errors;
            // The edits of one reply belong together, so they are checked once, after the last.
            if last_write == Some(results.len())
                && syntax_errors.is_empty()
                && let Some(verifier) = verifier.as_deref_mut()
                && start.fingerprint() != view.fingerprint()
                && let Some(errors) = verifier.quick_errors(view)?
            {
                text = format!("{text}\n{errors}");
            }
            results.push(finish(&workspace, request, &text, is_error));
        }
    }
    Ok(results)
}

fn begin<'a>(toolbox: &'a Toolbox, view: &View, request: &ToolCall) -> Result<Pending<'a>> {
    let (reporter, workspace) = (&toolbox.shadow.reporter, toolbox.workspace(view));
    reporter.ensure_running()?;
    let subject = subject(&toolbox.shadow.secrets().redact(&request.arguments));
    reporter.emit(Event::ToolStarted { name: request.name.clone(), subject });
    let call = validate(toolbox, request)
        .and_then(|mut call| toolbox.hooks.before_tool(&workspace, &mut call).map(|()| call));
    match call {
        Err(ToolError::Fatal(error)) => Err(error),
        call => Ok((workspace, call)),
    }
}

fn subject(arguments: &str) -> String {
    let arguments = lenient::parse(arguments).unwrap_or_default();
    let keys = ["command", "pattern", "name", "question", "query", "url", "path"];
    let subject = keys.iter().find_map(|key| arguments[key].as_str()?.lines().next());
    output::clip(subject.unwrap_or_default(), 160)
}

fn validate<'a>(toolbox: &'a Toolbox, request: &ToolCall) -> Result<Call<'a>, ToolError> {
    let tool = find(toolbox, &request.name)?;
    let mut arguments = match lenient::parse(&request.arguments) {
        Ok(arguments) => arguments,
        Err(error) => reject!(
            "Not run: the arguments are not valid JSON ({error}). Send one object, as {}.",
            schema::signature(&tool.spec)
        ),
    };
    schema::validate(&tool.spec, &mut arguments)?;
    Ok(Call::new(tool, arguments))
}

fn find<'a>(toolbox: &'a Toolbox, name: &str) -> Result<&'a Tool, ToolError> {
    if let Some(tool) = toolbox.tools.iter().find(|tool| tool.spec.name == name) {
        return Ok(tool);
    }
    let names: Vec<&str> = toolbox.tools.iter().map(|tool| tool.spec.name.as_str()).collect();
    let all = names.join(", ");
    if let Some((_, reason)) = toolbox.withheld.iter().find(|it| it.0 == name) {
        reject!("{name} {reason}. The tools are: {all}.");
    }
    let hint = schema::nearest(name, names).map(|it| format!(" Did you mean {it}?"));
    reject!("There is no tool {name}.{} The tools are: {all}.", hint.unwrap_or_default())
}

fn run_side_by_side(pending: &mut [Pending]) {
    let Some((first, others)) = pending.split_first_mut() else { return };
    thread::scope(|scope| {
        others.iter_mut().for_each(|other| _ = scope.spawn(|| run(other)));
        run(first);
    });
}

fn run((workspace, pending): &mut Pending) {
    let Ok(call) = pending else { return };
    match settle((call.tool.action)(workspace, call.arguments.clone())) {
        Ok(settled) => (call.text, call.is_error) = settled,
        Err(error) => *pending = Err(error.into()),
    }
}

/// The text for the model, and whether it tells of an error.
fn settle(reply: Reply) -> Result<(String, bool)> {
    match reply {
        Ok(text) => Ok((text, false)),
        Err(ToolError::Rejected(text)) => Ok((text, true)),
        Err(ToolError::Fatal(error)) => Err(error),
    }
}

fn finish(workspace: &Workspace, request: &ToolCall, text: &str, is_error: bool) -> ToolResult {
    let text = workspace.shadow.secrets().redact(text);
    let text = workspace.memory().outputs.bound(text, workspace.max_bytes);
    let name = request.name.clone();
    let event =
        Event::ToolFinished { name: name.clone(), succeeded: !is_error, output: text.clone() };
    workspace.shadow.reporter.emit(event);
    ToolResult { call_id: request.id.clone(), name, text, is_error }
}
