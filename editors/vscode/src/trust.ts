// `rein trust`, for users whose only `rein` is the one inside the extension.

import { execFile } from "node:child_process";
import { dirname } from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

import { serverPath } from "./settings";
import { inert } from "./text";

/** Shows the file first, since trusting it lets its commands run. */
export async function trustProject(context: vscode.ExtensionContext): Promise<void> {
  const file = await chooseFile();
  if (!file) return;
  const { document } = await vscode.window.showTextDocument(file);
  const question = `Trust ${vscode.workspace.asRelativePath(file)}?`;
  const detail =
    "Rein will run the commands in this file. If the file changes, you must trust it again.";
  if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, "Trust"))) return;
  // What is trusted is the text on the disk, so that must be the text on the screen.
  if (document.isDirty && !(await document.save())) return;
  const command = ["trust", "-C", dirname(file.fsPath)];
  await promisify(execFile)(serverPath(context), command, {
    cwd: context.extensionPath,
  });
  void vscode.window.showInformationMessage("Rein: .rein.toml is trusted, until it changes.");
}

async function chooseFile(): Promise<vscode.Uri | undefined> {
  const active = vscode.window.activeTextEditor?.document.uri;
  if (active?.scheme === "file" && active.path.endsWith("/.rein.toml")) return active;
  const files = await vscode.workspace.findFiles("**/.rein.toml", "**/node_modules/**", 100);
  if (files.length === 0) {
    void vscode.window.showInformationMessage(
      "Rein: this workspace has no .rein.toml. If one is elsewhere, open it first.",
    );
  }
  if (files.length <= 1) return files[0];
  const entries = files.map((uri) => ({ label: inert(vscode.workspace.asRelativePath(uri)), uri }));
  return (await vscode.window.showQuickPick(entries, { title: "Rein: Which Project?" }))?.uri;
}
