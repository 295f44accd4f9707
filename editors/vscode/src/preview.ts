// VS Code's Refactor Preview, kept in step with the run whose proposal it shows.

import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { ACTION_LABELS, actionsFor, type Runs } from "./runs";
import type { Listener } from "./server";

interface Open {
  run: string;
  /** The request can overtake the news that its run is pending. */
  wasPending?: boolean;
  /** It was withdrawn, revised, discarded or replaced, and must not wait there to be applied. */
  isStale?: boolean;
  /** One of its files has changed, so VS Code would refuse to apply it. */
  isOutdated?: boolean;
}

export class Preview implements Listener, vscode.Disposable {
  private open: Open | undefined;
  /** Settles once every preview that has been asked for is closed. */
  private closed: Promise<unknown> = Promise.resolve();
  private requests = 0;
  private readonly typing = vscode.workspace.onDidChangeTextDocument((change) => {
    const files = (this.open && this.runs.get(this.open.run)?.files) ?? [];
    const isOwn = files.some((uri) => vscode.Uri.parse(uri).fsPath === change.document.uri.fsPath);
    if (
      this.open &&
      isOwn &&
      change.document.uri.scheme === "file" &&
      change.contentChanges.length > 0
    )
      this.open.isOutdated = true;
  });
  /** The preview takes no buttons from an extension, so these stand right under it. */
  private readonly buttons = (["allow", "revise", "retry"] as const).map((action, index) => {
    const item = vscode.window.createStatusBarItem(
      action,
      vscode.StatusBarAlignment.Left,
      -index - 1,
    );
    [item.name, item.text] = [`Rein: ${action}`, ACTION_LABELS[action]];
    return { action, item };
  });

  readonly middleware: lsp.Middleware = {
    workspace: {
      handleApplyEdit: async (params, next) => {
        const { token } = new vscode.CancellationTokenSource();
        const run = "preview" in params && params.preview;
        if (typeof run !== "string") return next(params, token);
        hideOpener(params.edit);
        // The server sends a second preview only when the user asks for it, so the first gives way.
        const number = ++this.requests;
        this.close();
        const answer = this.closed.then(() =>
          number === this.requests ? this.show(run, () => next(params, token)) : { applied: false },
        );
        this.closed = answer.catch(() => undefined);
        return answer;
      },
    },
  };

  constructor(private readonly runs: Runs) {
    runs.onDidChange(() => {
      this.update();
    });
  }

  /** The run whose proposal is in the preview. */
  get run(): string | undefined {
    return this.open?.isStale ? undefined : this.open?.run;
  }

  /** The preview's own command that stands for one of Rein's, if there is one just now. */
  ownCommand(name: string): string | undefined {
    if (!this.run) return undefined;
    if (name === "show") return "refactorPreview.focus";
    // Only the preview knows which edits are ticked, and only the server can merge.
    return name === "apply" && !this.open?.isOutdated ? "refactorPreview.apply" : undefined;
  }

  dispose(): void {
    this.typing.dispose();
    for (const { item } of this.buttons) item.dispose();
  }

  private async show<T>(run: string, preview: () => T): Promise<Awaited<T>> {
    const open = (this.open = { run });
    this.update();
    void this.tend(open);
    try {
      return await preview();
    } finally {
      this.open = undefined;
      this.update();
    }
  }

  private close(): void {
    if (!this.open || this.open.isStale) return;
    this.open.isStale = true;
    void this.tend(this.open);
  }

  private update(): void {
    const { open } = this;
    const run = open && this.runs.get(open.run);
    if (open && run?.state === "pending") {
      open.wasPending = true;
    } else if (open?.wasPending) {
      this.close();
    }
    for (const { action, item } of this.buttons) {
      item.command = {
        command: `rein.${action}`,
        title: item.text,
        arguments: [{ run: open?.run }],
      };
      item[run && actionsFor(run).includes(action) ? "show" : "hide"]();
    }
  }

  /**
   * Closes a stale preview, and groups a fresh one by type: by file, it hides the verdict. The
   * preview obeys only once it has opened, and no event tells when, so it is asked ever more rarely.
   */
  private async tend(open: Open): Promise<void> {
    for (let delayMs = 40; this.open === open; delayMs *= 1.4) {
      const command = open.isStale ? "discard" : "groupByType";
      await vscode.commands.executeCommand(`refactorPreview.${command}`);
      await setTimeout(delayMs);
    }
  }
}

/**
 * The server opens the preview with an empty edit that needs confirmation, and that shows as a
 * puzzling, unticked row. A request to create a file unless it exists opens the preview too, and
 * for one that does exist it gets no row. It stays unticked, so it is never carried out.
 */
function hideOpener({ documentChanges = [], changeAnnotations = {} }: lsp.WorkspaceEdit): void {
  const change = documentChanges.find((it) => lsp.TextDocumentEdit.is(it));
  const opener = change?.edits[0];
  if (!change || !lsp.AnnotatedTextEdit.is(opener)) return;
  if (!changeAnnotations[opener.annotationId]?.needsConfirmation) return;
  change.edits.shift();
  const existing = vscode.Uri.file(__filename).toString();
  documentChanges.push(
    lsp.CreateFile.create(existing, { ignoreIfExists: true }, opener.annotationId),
  );
}
