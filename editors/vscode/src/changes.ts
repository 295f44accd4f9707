// Any run's proposal, or one file of it, in a read-only diff editor.

import * as vscode from "vscode";

import type { Change, Details, Remark } from "./protocol";
import { inert, shorten } from "./text";

const SCHEME = "rein";

const SEVERITIES: Record<Remark["label"], vscode.DiagnosticSeverity> = {
  flagged: vscode.DiagnosticSeverity.Error,
  concern: vscode.DiagnosticSeverity.Warning,
  allowed: vscode.DiagnosticSeverity.Information,
};

function diagnostic({ label, kind, line, message }: Remark, text: string): vscode.Diagnostic {
  const index = (line ?? 1) - 1;
  const code = text.split(/\r?\n/)[index] ?? "";
  const range = new vscode.Range(index, code.length - code.trimStart().length, index, code.length);
  const found = new vscode.Diagnostic(range, `${label}: ${message}`, SEVERITIES[label]);
  [found.source, found.code] = ["rein", kind];
  return found;
}

export function registerChanges(): vscode.Disposable[] {
  const texts = new Map<string, string>();
  let count = 0;
  const document = (path: string, text: string | null) => {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${path}`, query: String(count++) });
    texts.set(uri.query, text ?? "");
    return uri;
  };
  const marks = vscode.languages.createDiagnosticCollection("rein.proposal");
  const proposed = ({ path, after }: Change, remarks: Remark[]) => {
    const uri = document(path, after);
    const own = remarks.filter((remark) => remark.path === path);
    marks.set(
      uri,
      own.map((remark) => diagnostic(remark, after ?? "")),
    );
    return uri;
  };
  return [
    vscode.Disposable.from(marks),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => texts.get(uri.query),
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      if (uri.scheme !== SCHEME) return;
      texts.delete(uri.query);
      marks.delete(uri);
    }),
    vscode.commands.registerCommand("rein.openChanges", ({ title, changes, remarks }: Details) => {
      marks.clear();
      const files = changes.map((change) => [
        vscode.Uri.parse(change.uri),
        document(change.path, change.before),
        proposed(change, remarks),
      ]);
      return vscode.commands.executeCommand(
        "vscode.changes",
        inert(`Rein: ${shorten(title, 30)}`),
        files,
      );
    }),
    vscode.commands.registerCommand(
      "rein.openChange",
      (change: Change, remarks: Remark[] = [], options?: vscode.TextDocumentShowOptions) => {
        marks.clear();
        const sides = [document(change.path, change.before), proposed(change, remarks)];
        const title = `${change.path} (Rein's proposal)`;
        return vscode.commands.executeCommand("vscode.diff", ...sides, title, options);
      },
    ),
  ];
}
