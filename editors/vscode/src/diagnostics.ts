// Tells the server of the errors in the active file, so that it can have their fixes ready.

import * as vscode from "vscode";
import type { Server } from "./server";

const MAX_ERRORS = 10;

export function reportDiagnostics(server: Server): vscode.Disposable[] {
  const report = (): void => {
    const [client, editor] = [server.running(), vscode.window.activeTextEditor];
    if (!client || editor?.document.uri.scheme !== "file") return;
    const { uri } = editor.document;
    const distance = (it: vscode.Diagnostic): number =>
      Math.abs(it.range.start.line - editor.selection.active.line);
    const errors = vscode.languages
      .getDiagnostics(uri)
      .filter((it) => it.severity === vscode.DiagnosticSeverity.Error)
      .sort((a, b) => distance(a) - distance(b));
    if (errors.length === 0) return;
    const convert = client.code2ProtocolConverter;
    const diagnostics = errors.slice(0, MAX_ERRORS).map((it) => convert.asDiagnostic(it));
    void client.sendNotification("rein/diagnostics", { uri: convert.asUri(uri), diagnostics });
  };
  return [
    vscode.languages.onDidChangeDiagnostics(report),
    vscode.window.onDidChangeActiveTextEditor(report),
  ];
}
