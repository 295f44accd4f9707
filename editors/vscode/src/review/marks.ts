// A proposal's flags and concerns, on their lines in the proposed text.

import * as vscode from "vscode";

import type { Remark } from "../protocol";

const LOOKS: Record<Remark["label"], [severity: vscode.DiagnosticSeverity, colour: string]> = {
  flagged: [vscode.DiagnosticSeverity.Error, "editorError.foreground"],
  concern: [vscode.DiagnosticSeverity.Warning, "editorWarning.foreground"],
  allowed: [vscode.DiagnosticSeverity.Information, "editorInfo.foreground"],
};

export class Marks implements vscode.Disposable {
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("rein.proposal");
  /** A squiggle alone would hide the words behind the mouse. */
  private readonly words = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    after: { margin: "0 0 0 2em", fontStyle: "italic" },
  });
  private readonly listener = vscode.window.onDidChangeVisibleTextEditors(this.decorate.bind(this));

  set(files: { uri: vscode.Uri; text: string; remarks: Remark[] }[]): void {
    this.diagnostics.clear();
    for (const { uri, text, remarks } of files) {
      const lines = text.split(/\r?\n/);
      this.diagnostics.set(
        uri,
        remarks.map((remark) => diagnostic(remark, lines)),
      );
    }
    this.decorate();
  }

  dispose(): void {
    for (const it of [this.diagnostics, this.words, this.listener]) it.dispose();
  }

  private decorate(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const options = (this.diagnostics.get(editor.document.uri) ?? []).map(
        ({ range, message, severity }) => {
          const colour =
            Object.values(LOOKS).find((look) => look[0] === severity)?.[1] ?? "foreground";
          return {
            range,
            renderOptions: {
              after: { contentText: message, color: new vscode.ThemeColor(colour) },
            },
          };
        },
      );
      editor.setDecorations(this.words, options);
    }
  }
}

function diagnostic({ label, kind, line, message }: Remark, lines: string[]): vscode.Diagnostic {
  const index = (line ?? 1) - 1;
  const code = lines[index] ?? "";
  const range = new vscode.Range(index, code.length - code.trimStart().length, index, code.length);
  const found = new vscode.Diagnostic(range, `${label}: ${message}`, LOOKS[label][0]);
  [found.source, found.code] = ["rein", kind];
  return found;
}
