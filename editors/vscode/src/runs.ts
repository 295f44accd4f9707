// What the server has said of its runs. The views read it, and nothing here decides.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

import * as protocol from "./protocol";
import type { Run, Step } from "./protocol";
import type { Listener, Server } from "./server";

const STREAM_TAIL_LETTERS = 2000;

export class Runs implements Listener {
  private readonly runs = new Map<string, Run>();
  /** The runs that the server reports on by itself: those started or shown in this window. */
  private readonly followed = new Set<string>();
  /** For each run, the end of the reply that the model is writing. */
  private readonly streams = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(private readonly server: Server) {
    server.onDidChangeHealth(() => {
      this.runs.clear();
      this.followed.clear();
      this.streams.clear();
      this.changed.fire();
    });
  }

  attach(client: LanguageClient): void {
    client.onNotification(protocol.RunChanged, (run) => {
      this.runs.set(run.run, run);
      this.followed.add(run.run);
      if (!run.working) this.streams.delete(run.run);
      this.changed.fire();
    });
    client.onNotification(protocol.StepTaken, (step) => {
      this.follow(step);
      this.changed.fire();
    });
  }

  /** Newest first, by their latest turns. */
  all(): Run[] {
    return [...this.runs.values()].sort((a, b) => Date.parse(b.updated) - Date.parse(a.updated));
  }

  /** Leaves out past runs, whose proposals do not ask for the user's attention. */
  current(): Run[] {
    return this.all().filter((run) => this.followed.has(run.run));
  }

  get(id: string): Run | undefined {
    return this.runs.get(id);
  }

  stream(id: string): string {
    return this.streams.get(id) ?? "";
  }

  /** Adds the runs of earlier days, and those from a terminal. */
  async loadPast(): Promise<void> {
    const listed = await this.server.running()?.sendRequest(protocol.ListRuns, {});
    for (const run of listed ?? []) {
      // A notification may have overtaken the list, and is then the newer.
      if (!this.followed.has(run.run)) this.runs.set(run.run, run);
    }
    this.changed.fire();
  }

  async details(run: string): Promise<protocol.Details | undefined> {
    return this.server.running()?.sendRequest(protocol.GetDetails, { run });
  }

  private follow({ run, event }: Step): void {
    if (event.event === "model_text") {
      this.streams.set(run, (this.stream(run) + (event.text ?? "")).slice(-STREAM_TAIL_LETTERS));
    } else {
      this.streams.delete(run);
    }
  }
}

export function isBusy(run: Run): boolean {
  return run.working || run.state === "applying";
}

export function isWritten(run: Run): boolean {
  return run.state === "applied" || run.state === "partly_applied";
}

export type Action =
  "show" | "apply" | "allow" | "revise" | "retry" | "discard" | "undo" | "cancel";

/** The commands that fit a run as the server describes it. */
export function actionsFor(run: Run): Action[] {
  const isPending = run.state === "pending";
  const fits: [Action, boolean][] = [
    ["show", run.evidence !== null && run.evidence.verdict !== "cancelled"],
    ["apply", isPending],
    ["allow", run.canAllow],
    ["revise", run.canRevise],
    ["retry", isPending && run.isQuickFix],
    ["discard", isPending],
    ["undo", isWritten(run)],
    ["cancel", isBusy(run)],
  ];
  return fits.filter(([, isOffered]) => isOffered).map(([action]) => action);
}

export const ACTION_LABELS: Record<Action, string> = {
  show: "$(eye) Show the proposal",
  apply: "$(check) Apply",
  allow: "$(pass) Accept the flags",
  revise: "$(comment) Not like that…",
  retry: "$(sparkle) Try again with the model",
  discard: "$(discard) Discard",
  undo: "$(history) Undo",
  cancel: "$(debug-stop) Cancel",
};
