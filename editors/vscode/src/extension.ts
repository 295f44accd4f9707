// Rein for VS Code: starts the server, and wires its parts together. The server decides everything.

import { delimiter } from "node:path";
import * as vscode from "vscode";

import { Chat } from "./chat/view";
import { serverCommands } from "./commands";
import { reportDiagnostics } from "./diagnostics";
import { Editors } from "./editors";
import { Keys } from "./keys";
import { Messages } from "./messages";
import { Preview } from "./preview";
import { Questions } from "./questions";
import { Review } from "./review/review";
import { actionsFor, Runs } from "./runs";
import { Saving } from "./saving";
import { Server } from "./server";
import { chooseModel, forgetKey, setKey } from "./setup";
import { Showing } from "./showing";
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
  const [editors, saving, review] = [new Editors(), new Saving(), new Review(runs)];
  const chat = new Chat(context, server, runs, { editors, questions, saving });
  const [showing, messages] = [
    new Showing(chat, review),
    new Messages(server, () => chat.isVisible),
  ];
  questions.isShownElsewhere = () => chat.isVisible;
  server.listen(runs, preview, questions, chat, saving, showing, messages);
  const status = new Status(server, runs, questions);

  context.subscriptions.push(
    server.log,
    preview,
    status,
    ...registerView(server, runs),
    ...reportDiagnostics(server),
    editors,
    saving,
    review,
    vscode.window.registerWebviewViewProvider("rein.chatView", chat, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    ...registerCommands({
      ...serverCommands(server, { runs, preview, review, chat, editors, showing }),
      newChat: () => chat.open(undefined, "take"),
      conversations: () => showing.pickConversation(runs),
      dropHunk: () => review.dropHunkAtCursor(),
      save: () => saving.save(),
      chooseModel: async () => {
        await chooseModel(keys);
        // What the user typed before there was a model is waiting there.
        if (questions.draft) await chat.open(chat.run, "take");
      },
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
