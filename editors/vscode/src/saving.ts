// The files that an apply or an undo has changed, until they are saved.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

import { Written } from "./protocol";
import type { Listener } from "./server";

export class Saving implements Listener, vscode.Disposable {
  private readonly written = new Set<string>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly listeners = [
    vscode.workspace.onDidSaveTextDocument(this.forget.bind(this)),
    vscode.workspace.onDidCloseTextDocument(this.forget.bind(this)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (this.written.has(document.uri.toString())) this.changed.fire();
    }),
  ];

  attach(client: LanguageClient): void {
    client.onNotification(Written, async ({ files }) => {
      for (const { uri, isNew } of files.filter((file) => !file.isDeleted)) {
        const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
        this.written.add(document.uri.toString());
        // VS Code has created it on the disk already, and other tools would find it empty.
        if (isNew) await document.save();
      }
      this.changed.fire();
    });
  }

  unsaved(): vscode.TextDocument[] {
    return vscode.workspace.textDocuments.filter(
      (it) => it.isDirty && this.written.has(it.uri.toString()),
    );
  }

  async save(): Promise<void> {
    for (const document of this.unsaved()) await document.save();
  }

  dispose(): void {
    for (const listener of this.listeners) listener.dispose();
  }

  private forget({ uri }: vscode.TextDocument): void {
    if (this.written.delete(uri.toString())) this.changed.fire();
  }
}
