// The Runs view: each run with its evidence, its files and its steps, live or past.

import * as vscode from "vscode";

import type { Change, Details, ProposalState, Remark, Run, Verdict } from "./protocol";
import { actionsFor, isBusy, type Runs } from "./runs";
import { inert } from "./text";

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const REDRAW_MS = 150;

export const VERDICT_ICONS: Record<Verdict, [icon: string, colour: string]> = {
  verified: ["pass", "testing.iconPassed"],
  clean: ["check", "foreground"],
  unverified: ["warning", "list.warningForeground"],
  failed: ["error", "testing.iconFailed"],
  cancelled: ["circle-slash", "disabledForeground"],
};

const STATE_WORDS: Record<ProposalState, string> = {
  checking: "running",
  pending: "to review",
  applied: "applied",
  partly_applied: "partly applied",
  undone: "undone",
  discarded: "discarded",
};

class Row extends vscode.TreeItem {
  children: Row[] = [];

  constructor(text: string, icon?: string) {
    super(inert(text));
    this.tooltip = text;
    this.iconPath = icon === undefined ? undefined : new vscode.ThemeIcon(icon);
  }
}

/** A command from the row's menu gets the row, so `run` is named as in a command's argument. */
export class RunRow extends Row {
  readonly run: string;

  constructor(run: Run, isOpen: boolean) {
    super(run.title, "loading~spin");
    this.run = run.run;
    // VS Code keeps a row open as long as its id stays the same.
    this.id = `${run.run}/${String(isOpen)}`;
    this.collapsibleState = isOpen ? Expanded : Collapsed;
    const state =
      run.state === "applying" ? "applying" : run.proposalState && STATE_WORDS[run.proposalState];
    this.description = [run.time, [run.word, state].filter(Boolean).join(", ")]
      .filter(Boolean)
      .join(" · ");
    this.tooltip = [run.title, ...run.summary, `Run ${run.run}: ${this.description}`].join("\n");
    this.contextValue = ["chat", ...actionsFor(run)].join(" ");
    if (!isBusy(run) && run.state !== "running") {
      const [icon, colour] = VERDICT_ICONS[run.evidence?.verdict ?? "cancelled"];
      this.iconPath = new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour));
    }
  }
}

export class RunsTree implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private redraw: NodeJS.Timeout | undefined;

  constructor(private readonly runs: Runs) {
    runs.onDidChange(() => {
      // A streaming reply would redraw the view for each word.
      this.redraw ??= setTimeout(() => {
        this.redraw = undefined;
        this.changed.fire(undefined);
      }, REDRAW_MS);
    });
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  async getChildren(row?: Row): Promise<Row[]> {
    if (!row) {
      const active = this.runs.current().filter((run) => isBusy(run) || run.state === "pending");
      return this.runs
        .all()
        .map((run, index) => new RunRow(run, index === 0 || active.includes(run)));
    }
    if (!(row instanceof RunRow)) return row.children;
    const details = await this.runs.details(row.run);
    if (!details) return [];
    const steps = [...details.log.map((line) => new Row(line)), ...this.streamRows(row.run)];
    if (details.summary.length === 0) return steps;
    const group = new Row("Steps", "list-ordered");
    [group.id, group.children, group.collapsibleState] = [`${row.run}/steps`, steps, Collapsed];
    group.description = String(steps.length);
    // The summary has a line for each remark, right after the verdict.
    const [verdict = "", ...rest] = details.summary;
    return [
      new Row(verdict),
      ...details.remarks.map((remark) => remarkRow(details, remark)),
      ...rest.slice(details.remarks.length).map((line) => new Row(line.trim())),
      ...(details.answer ? [new Row(`The model says: ${details.answer}`, "comment")] : []),
      ...details.changes.map((change) => fileRow(details, change)),
      group,
    ];
  }

  private streamRows(run: string): Row[] {
    const stream = this.runs.stream(run).trim();
    if (!stream) return [];
    const row = new Row(stream.slice(stream.lastIndexOf("\n") + 1), "comment");
    row.tooltip = stream;
    return [row];
  }
}

const REMARK_ICONS: Record<Remark["label"], [icon: string, colour: string]> = {
  flagged: ["error", "list.errorForeground"],
  concern: ["warning", "list.warningForeground"],
  allowed: ["info", "foreground"],
};

function remarkRow({ run }: Details, remark: Remark): Row {
  const row = new Row(remark.message);
  const [icon, colour] = REMARK_ICONS[remark.label];
  row.iconPath = new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour));
  row.description = remark.line ? `${remark.path}:${String(remark.line)}` : remark.path;
  row.tooltip = `${remark.label}: ${row.description}: ${remark.message}`;
  row.command = { command: "rein.compare", title: "Compare", arguments: [{ run, ...remark }] };
  return row;
}

function fileRow({ run }: Details, change: Change): Row {
  const row = new Row(change.path, "diff");
  row.description = change.before === null ? "new" : change.after === null ? "deleted" : undefined;
  row.command = {
    command: "rein.compare",
    title: "Compare",
    arguments: [{ run, path: change.path }],
  };
  return row;
}
