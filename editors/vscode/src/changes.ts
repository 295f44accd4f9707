// Any run's proposal, or one file of it, in a read-only diff editor.

import * as vscode from "vscode";

import type { Change, Details } from "./protocol";
import { inert, shorten } from "./text";

const SCHEME = "rein";

export function registerChanges(): vscode.Disposable[] {
  const texts = new Map<string, string>();
  let count = 0;
  const document = (path: string, text: string | null) => {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${path}`, query: String(count++) });
    texts.set(uri.query, text ?? "");
    return uri;
  };
  return [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => texts.get(uri.query),
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      if (uri.scheme === SCHEME) texts.delete(uri.query);
    }),
    vscode.commands.registerCommand("rein.openChanges", ({ title, changes }: Details) => {
      const files = changes.map(({ uri, path, before, after }) => [
        vscode.Uri.parse(uri),
        document(path, before),
        document(path, after),
      ]);
      return vscode.commands.executeCommand(
        "vscode.changes",
        inert(`Rein: ${shorten(title, 30)}`),
        files,
      );
    }),
    vscode.commands.registerCommand("rein.openChange", ({ path, before, after }: Change) => {
      const sides = [document(path, before), document(path, after)];
      return vscode.commands.executeCommand("vscode.diff", ...sides, `${path} (Rein's proposal)`);
    }),
  ];
}
