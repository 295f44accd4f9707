// Rein for VS Code: starts the server, and wires its parts together. The server decides everything.

import { delimiter } from "node:path";
import * as vscode from "vscode";

import { Answers } from "./answers";
import { registerChanges } from "./changes";
import { serverCommands } from "./commands";
import { Keys } from "./keys";
import { Messages } from "./messages";
import { Preview } from "./preview";
import { Questions } from "./questions";
import { actionsFor, Runs } from "./runs";
import { Server } from "./server";
import { chooseModel, forgetKey, setKey } from "./setup";
import { Status } from "./status";
import { inert, messageOf } from "./text";
import { RunsTree } from "./tree";
import { trustProject } from "./trust";
import { openWalkthrough, welcome } from "./walkthrough";

let started: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const keys = new Keys(context.secrets);
  const server = (started = new Server(context, keys));
  const runs = new Runs(server);
  const [preview, questions] = [new Preview(runs), new Questions(runs)];
  const answers = new Answers(vscode.Uri.joinPath(context.extensionUri, "media"));
  server.listen(runs, preview, questions, answers, new Messages(server));
  const status = new Status(server, runs, questions);

  context.subscriptions.push(
    server.log,
    preview,
    status,
    ...registerView(server, runs),
    ...registerChanges(),
    ...registerCommands({
      ...serverCommands(server, runs, preview),
      chooseModel: () => chooseModel(keys),
      setKey: () => setKey(keys),
      forgetKey: () => forgetKey(keys),
      trustProject: async () => (await server.connection()) && trustProject(context),
      getStarted: () => openWalkthrough(context),
      refreshRuns: () => runs.loadPast(),
      showLog: () => {
        server.log.show();
      },
      restart: () => server.restart(),
      menu: () => status.openMenu(),
      openQuestion: () => questions.open(),
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.update()),
    context.secrets.onDidChange(() => server.update()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (!change.affectsConfiguration("rein")) return;
      status.draw();
      void server.update();
    }),
  );
  // Messages name commands such as `rein apply`, so VS Code's terminals get the program too.
  context.environmentVariableCollection.append("PATH", delimiter + context.asAbsolutePath("bin"));
  void server.update();
  void welcome(context);
}

export async function deactivate(): Promise<void> {
  await started?.stop();
}

function registerView(server: Server, runs: Runs): vscode.Disposable[] {
  const view = vscode.window.createTreeView("rein.runs", { treeDataProvider: new RunsTree(runs) });
  const loadPast = () => view.visible && runs.loadPast();
  let hadQuickFix = false;
  runs.onDidChange(() => {
    const hasQuickFix = runs.current().some((run) => actionsFor(run).includes("retry"));
    if (hasQuickFix === hadQuickFix) return;
    hadQuickFix = hasQuickFix;
    void vscode.commands.executeCommand("setContext", "rein.hasQuickFix", hasQuickFix);
  });
  return [view, view.onDidChangeVisibility(loadPast), server.onDidChangeHealth(loadPast)];
}

function registerCommands(
  commands: Record<string, (...all: unknown[]) => unknown>,
): vscode.Disposable[] {
  return Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(`rein.${name}`, async (...all: unknown[]) => {
      try {
        await command(...all);
      } catch (error) {
        void vscode.window.showErrorMessage(inert(`Rein: ${messageOf(error)}`));
      }
    }),
  );
}
