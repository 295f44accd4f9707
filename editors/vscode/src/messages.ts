// The server's messages and progress as notifications, whose text stays text.

import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import type { Listener, Server } from "./server";
import { inert } from "./text";

/** The server gives advice that fits any client. These buttons carry it out in this one. */
const REMEDIES = [
  { advice: /`rein trust`/, title: "Trust .rein.toml…", command: "rein.trustProject" },
  {
    advice: /PROVIDER\/NAME|--model\b|--base-url\b/,
    title: "Choose a Model…",
    command: "rein.chooseModel",
  },
  { advice: /\. Save .* to keep that$/, title: "Save", command: "rein.save" },
  { advice: /_API_KEY\b/, title: "Set the API Key…", command: "rein.setKey" },
];

interface Shown {
  report: (message: string | undefined) => void;
  end: () => void;
}

export class Messages implements Listener {
  private readonly progress = new Map<lsp.ProgressToken, Shown>();

  /** The language client would hide the progress, and its Cancel, behind the status bar. */
  readonly middleware: lsp.Middleware = {
    handleWorkDoneProgress: (token, value, next) => {
      if (value.kind === "begin") this.begin(token, value);
      else if (value.kind === "report") this.progress.get(token)?.report(value.message);
      else {
        this.progress.get(token)?.end();
        next(token, value);
      }
    },
  };

  constructor(
    private readonly server: Server,
    private readonly isChatVisible: () => boolean,
  ) {
    server.onDidChangeHealth(() => {
      for (const shown of this.progress.values()) shown.end();
    });
  }

  attach(client: lsp.LanguageClient): void {
    client.onNotification(lsp.ShowMessageNotification.type, (params) => {
      // The chat has such news too, and a toast would cover the diff.
      const isRepeat =
        params.type === lsp.MessageType.Info &&
        /^Rein: (applied; |verified: |discarded;)/.test(params.message);
      if (!isRepeat || !this.isChatVisible()) void show(params);
    });
  }

  private begin(
    token: lsp.ProgressToken,
    { title, message, cancellable }: lsp.WorkDoneProgressBegin,
  ): void {
    // The chat shows the steps itself, and has its own button to stop them.
    const location = vscode.ProgressLocation[this.isChatVisible() ? "Window" : "Notification"];
    const options = { location, title, cancellable };
    void vscode.window.withProgress(options, (progress, cancellation) => {
      cancellation.onCancellationRequested(() => {
        const cancel = lsp.WorkDoneProgressCancelNotification.type;
        void this.server.running()?.sendNotification(cancel, { token });
      });
      const report = (text: string | undefined) => {
        progress.report({ message: inert(text ?? "") });
      };
      report(message);
      const ended = new Promise<void>((end) => this.progress.set(token, { report, end }));
      return ended.then(() => this.progress.delete(token));
    });
  }
}

async function show({ type, message }: lsp.ShowMessageParams): Promise<void> {
  const remedies = REMEDIES.filter(({ advice }) => advice.test(message));
  const level =
    type === lsp.MessageType.Error
      ? "showErrorMessage"
      : type === lsp.MessageType.Warning
        ? "showWarningMessage"
        : "showInformationMessage";
  const remedy = await vscode.window[level](inert(message), ...remedies);
  if (remedy) await vscode.commands.executeCommand(remedy.command);
}
