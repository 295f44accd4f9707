// The status item, and the menu behind it.

import * as vscode from "vscode";

import type { Questions } from "./questions";
import { ACTION_LABELS, actionsFor, isBusy, type Runs } from "./runs";
import type { Server } from "./server";
import { model } from "./settings";
import { inert, shorten } from "./text";
import { VERDICT_ICONS } from "./tree";

interface Look {
  icon: string;
  text?: string;
  tooltip: string;
  command?: string;
  needsUser?: boolean;
}

interface Entry extends vscode.QuickPickItem {
  command?: string;
  argument?: object;
}

export class Status implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem(
    "status",
    vscode.StatusBarAlignment.Left,
    0,
  );

  constructor(
    private readonly server: Server,
    private readonly runs: Runs,
    private readonly questions: Questions,
  ) {
    this.item.name = "Rein";
    for (const onChange of [runs.onDidChange, questions.onDidChange])
      onChange(this.draw.bind(this));
    this.draw();
    this.item.show();
  }

  dispose(): void {
    this.item.dispose();
  }

  draw(): void {
    const { icon, text, tooltip, command = "rein.menu", needsUser } = this.look();
    this.item.text = `$(${icon}) Rein${text ? `: ${text}` : ""}`;
    [this.item.tooltip, this.item.command] = [tooltip, command];
    this.item.backgroundColor = needsUser
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
  }

  async openMenu(): Promise<void> {
    const heading = (text: string) => ({
      label: inert(shorten(text, 50)),
      kind: vscode.QuickPickItemKind.Separator,
    });
    const live = this.runs.current().filter((run) => isBusy(run) || run.state === "pending");
    const entries: Entry[] = [
      ...live.flatMap((run) => [
        heading(run.title),
        ...actionsFor(run).map((action) => ({
          label: ACTION_LABELS[action],
          command: `rein.${action}`,
          argument: { run: run.run },
        })),
      ]),
      heading("Rein"),
      { label: "$(comment-discussion) Open the chat", command: "rein.chat" },
      { label: "$(edit) Edit by instruction…", command: "rein.do" },
      { label: "$(question) Ask a question…", command: "rein.ask" },
      { label: "$(list-tree) Show the runs", command: "rein.runs.focus" },
      {
        label: "$(settings-gear) Choose a model…",
        description: inert(model()),
        command: "rein.chooseModel",
      },
    ];
    const entry = await vscode.window.showQuickPick(entries, { title: "Rein" });
    if (entry?.command) await vscode.commands.executeCommand(entry.command, entry.argument);
  }

  private look(): Look {
    switch (this.server.health) {
      case "restricted": {
        const tooltip = "Checks run the project's code, so trust this workspace first";
        return { icon: "shield", text: "restricted", tooltip, command: "workbench.trust.manage" };
      }
      case "starting":
        return { icon: "loading~spin", text: "starting", tooltip: "The server is starting" };
      case "stopped":
        return {
          icon: "error",
          text: "stopped",
          tooltip: "Start the server",
          command: "rein.restart",
        };
      case "ready":
        return this.lookOfRuns();
    }
  }

  private lookOfRuns(): Look {
    const [question] = this.questions.waiting;
    if (question) {
      const look = { icon: "question", text: "waiting for your answer", tooltip: question.message };
      return { ...look, command: "rein.openQuestion", needsUser: true };
    }
    const busy = this.runs.current().filter(isBusy);
    if (busy.length > 0) {
      const word = busy[0]?.state === "pending" ? "checking" : "working";
      const text = busy.length > 1 ? `${String(busy.length)} runs` : word;
      const tooltip = busy.map((run) => `${run.title}: ${run.status}`).join("\n");
      return { icon: "loading~spin", text, tooltip };
    }
    const pending = this.runs.current().find((run) => run.state === "pending");
    if (pending?.evidence) {
      const { verdict, concerns } = pending.evidence;
      const count = concerns.length === 1 ? "1 concern" : `${String(concerns.length)} concerns`;
      const text = `${verdict}${concerns.length > 0 ? ` with ${count}` : ""}, to review`;
      const tooltip = [pending.title, ...pending.summary].join("\n");
      return { icon: VERDICT_ICONS[verdict][0], text, tooltip };
    }
    return { icon: "tools", tooltip: model() ? `Ready, with ${model()}` : "Ready" };
  }
}
