// Passes commands on to the server, with the cursor's place where the caller names none.

import * as vscode from "vscode";
import { ExecuteCommandRequest, type LanguageClient } from "vscode-languageclient/node";

import type { Chat } from "./chat/view";
import type { Editors } from "./editors";
import type { Preview } from "./preview";
import type { Review } from "./review/review";
import { actionsFor, type Runs } from "./runs";
import type { Server } from "./server";
import type { Showing } from "./showing";
import { RunRow } from "./tree";

type Fields = Record<string, unknown>;

const NEED_A_FILE = ["fix", "fixAll", "explain", "test", "document"];
const START_A_RUN = [...NEED_A_FILE, "do", "ask", "review", "check"];
const TAKE_A_RUN = [
  "show",
  "apply",
  "allow",
  "revise",
  "discard",
  "undo",
  "cancel",
  "answer",
  "amend",
];

interface Parts {
  runs: Runs;
  preview: Preview;
  review: Review;
  chat: Chat;
  editors: Editors;
  showing: Showing;
}

export function serverCommands(server: Server, parts: Parts) {
  const { runs, preview, review, chat, editors, showing } = parts;
  const send = async (name: string, fields: (client: LanguageClient) => Fields | undefined) => {
    const client = await server.connection();
    const argument = client && fields(client);
    if (!argument) return;
    await client.sendRequest(ExecuteCommandRequest.type, {
      command: `rein.${name}`,
      arguments: [argument],
    });
  };
  const start =
    (name: string, fixed: Fields = {}) =>
    (argument?: unknown) =>
      send(name, (client) => {
        const fields = { errors: editors.fields(client).errors, ...given(argument), ...fixed };
        return "uri" in fields || "run" in fields ? fields : withCursor(client, name, fields);
      });
  const decide =
    (name: string) =>
    async (...all: unknown[]) => {
      // A row that is being redrawn arrives as nothing, and the run in the preview may be another.
      if (all.length > 0 && !all[0]) {
        vscode.window.setStatusBarMessage("Rein: the list was changing; click again", 5000);
        return;
      }
      const fields = given(all[0]);
      // Without a run, a decision on a proposal means the one that the user is looking at.
      if (name !== "cancel" && name !== "undo") fields.run ??= preview.run ?? review.run;
      // What is applied must be what the user sees, and with a verdict on that very text.
      if (name === "apply" && (await review.saveEdits(fields.run))) {
        void vscode.window.showWarningMessage(
          "Rein: your edits are being checked. Apply again once you have their verdict.",
        );
        return;
      }
      showing.isAskedFor ||= name === "show";
      const own = fields.run === preview.run ? preview.ownCommand(name) : undefined;
      if (own) await vscode.commands.executeCommand(own);
      else
        await send(name, (client) =>
          name === "revise" ? { ...editors.fields(client), ...fields } : fields,
        );
    };
  return {
    ...Object.fromEntries(START_A_RUN.map((name) => [name, start(name)])),
    ...Object.fromEntries(TAKE_A_RUN.map((name) => [name, decide(name)])),
    fixTest: start("fix", { test: true }),
    fixEverywhere: start("fix", { everywhere: true }),
    chat: async (argument?: unknown) => {
      const fields = given(argument);
      const run = typeof fields.run === "string" ? fields.run : undefined;
      await chat.open(
        fields.instruction ? run : (run ?? chat.run),
        fields.instruction ? "leave" : "take",
      );
      if (fields.instruction)
        await send("chat", (client) => ({ ...editors.fields(client), ...fields }));
    },
    compare: async (argument?: unknown) => {
      const { run, path, line } = argument as { run: string; path: string; line?: number | null };
      await review.compare(run, path, line ?? undefined);
    },
    retry: async (argument?: unknown) => {
      const run =
        given(argument).run ?? runs.current().find((it) => actionsFor(it).includes("retry"))?.run;
      if (run) await send("fix", () => ({ run }));
    },
  };
}

/** A code action or a key binding gives fields, the Runs view a row, and the editor's menu a URI. */
function given(argument: unknown): Fields {
  if (argument instanceof RunRow) return { run: argument.run };
  return typeof argument === "object" && !(argument instanceof vscode.Uri) ? { ...argument } : {};
}

function withCursor(client: LanguageClient, name: string, fields: Fields): Fields | undefined {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") {
    if (!NEED_A_FILE.includes(name)) return fields;
    void vscode.window.showWarningMessage(
      "Rein: this needs a file on the disk. Open one, or save this one.",
    );
    return undefined;
  }
  const convert = client.code2ProtocolConverter;
  const isAboutDiagnostic = name === "fix" || (name === "explain" && editor.selection.isEmpty);
  const diagnostic = isAboutDiagnostic ? diagnosticAtCursor(editor) : undefined;
  return {
    uri: convert.asUri(editor.document.uri),
    range: convert.asRange(editor.selection),
    diagnostic: diagnostic && convert.asDiagnostic(diagnostic),
    ...fields,
  };
}

/** The most severe one under the cursor, or else on its line. */
function diagnosticAtCursor({
  document,
  selection,
}: vscode.TextEditor): vscode.Diagnostic | undefined {
  const all = vscode.languages.getDiagnostics(document.uri).sort((a, b) => a.severity - b.severity);
  const line = document.lineAt(selection.active).range;
  const under = all.filter(({ severity }) => severity !== vscode.DiagnosticSeverity.Hint);
  return (
    under.find(({ range }) => range.contains(selection.active)) ??
    all.find(({ range }) => range.intersection(line))
  );
}
