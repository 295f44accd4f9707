// Where the user is, and what is wrong there: the facts that go with each message.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

const MAX_ERRORS = 100;
const { Error, Warning } = vscode.DiagnosticSeverity;

export class Editors implements vscode.Disposable {
  private lastFile: vscode.TextEditor | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly listeners = [
    vscode.window.onDidChangeActiveTextEditor(this.update.bind(this)),
    vscode.window.onDidChangeTextEditorSelection(this.update.bind(this)),
    vscode.languages.onDidChangeDiagnostics(this.update.bind(this)),
  ];

  constructor() {
    this.update();
  }

  /** The file that the user was last in. The chat or a diff may have the focus by now. */
  get last(): vscode.TextEditor | undefined {
    return this.lastFile?.document.isClosed ? undefined : this.lastFile;
  }

  dispose(): void {
    for (const listener of this.listeners) listener.dispose();
  }

  /** The fields that the server's commands take. */
  fields({ code2ProtocolConverter: convert }: LanguageClient): Record<string, unknown> {
    const { last } = this;
    return {
      uri: last && convert.asUri(last.document.uri),
      range: last && convert.asRange(last.selection),
      errors: this.errors().map(([uri, it]) => ({
        uri: convert.asUri(uri),
        ...convert.asDiagnostic(it),
        data: undefined,
      })),
    };
  }

  /** Such as "cart.py:3-5 · 2 problems". */
  describe(): string {
    const [{ last }, count] = [this, this.errors().length];
    const lines = last && new Set([last.selection.start.line + 1, last.selection.end.line + 1]);
    const place = last && `${basename(last.document.fileName)}:${[...(lines ?? [])].join("-")}`;
    return [place, count > 0 && `${String(count)} problem${count === 1 ? "" : "s"}`]
      .filter(Boolean)
      .join(" · ");
  }

  /** Opens a place that the model names, if that is a file of the workspace. */
  async reveal(path: string, line: number): Promise<void> {
    const [uri] = path.split("/").includes("..")
      ? []
      : await vscode.workspace.findFiles(`{${path},**/${path}}`, undefined, 1);
    const selection = new vscode.Range(Math.max(line - 1, 0), 0, Math.max(line - 1, 0), 0);
    if (uri) await vscode.window.showTextDocument(uri, { selection });
    else vscode.window.setStatusBarMessage("Rein: the workspace has no such file", 5000);
  }

  /** The errors of every file, and the warnings of the user's own, which come first. */
  private errors(): [vscode.Uri, vscode.Diagnostic][] {
    const isOwn = (uri: vscode.Uri) => uri.toString() === this.last?.document.uri.toString();
    const files = vscode.languages.getDiagnostics().filter(([uri]) => uri.scheme === "file");
    files.sort(([a], [b]) => Number(isOwn(b)) - Number(isOwn(a)));
    const pairs = files.flatMap(([uri, all]) =>
      all
        .filter(({ severity }) => severity === Error || (severity === Warning && isOwn(uri)))
        .map((it): [vscode.Uri, vscode.Diagnostic] => [uri, it]),
    );
    return pairs.slice(0, MAX_ERRORS);
  }

  private update(): void {
    const active = vscode.window.activeTextEditor;
    if (active?.document.uri.scheme === "file") this.lastFile = active;
    this.changed.fire();
  }
}
