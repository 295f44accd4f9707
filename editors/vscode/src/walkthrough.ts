// The first run: a greeting, and the walkthrough.

import * as vscode from "vscode";

import { model } from "./settings";

const TAB_PATIENCE_MS = 5000;

/** VS Code opens a walkthrough only after an installation from its own window. */
export async function welcome(context: vscode.ExtensionContext): Promise<void> {
  if (model() || context.globalState.get("welcomed")) return;
  await context.globalState.update("welcomed", true);
  const text = "Rein is installed. Choose a model, and it can fix and edit your code.";
  if (await vscode.window.showInformationMessage(text, "Get Started"))
    await openWalkthrough(context);
}

let isLoaded = false;

export async function openWalkthrough({ extension }: vscode.ExtensionContext): Promise<void> {
  const open = () =>
    vscode.commands.executeCommand("workbench.action.openWalkthrough", `${extension.id}#start`);
  // VS Code loads the walkthroughs when its Welcome page first opens, too late for that opening.
  if (!isLoaded) await Promise.all([nextTabChange(), open()]);
  isLoaded = true;
  await open();
}

function nextTabChange(): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      listener.dispose();
      resolve();
    };
    const timer = setTimeout(end, TAB_PATIENCE_MS);
    const listener = vscode.window.tabGroups.onDidChangeTabs(end);
  });
}
