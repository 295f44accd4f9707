// The chat view: shows one conversation, and passes on what the user types and clicks.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

import type { Editors } from "../editors";
import * as protocol from "../protocol";
import type { Questions } from "../questions";
import type { Runs } from "../runs";
import type { Saving } from "../saving";
import type { Listener, Server } from "../server";
import { inert, messageOf } from "../text";
import type { FromPage, ToPage } from "./messages";
import { pageHtml, pickImages } from "./page";
import { button, escape, render } from "./render";

const LAST_RUN = "chat.run";
/** The commands that a button of the thread may run. */
const ACTIONS = /^rein\.(apply|show|allow|fix|discard|undo|cancel|save|chooseModel)$/;

export class Chat implements Listener, vscode.WebviewViewProvider {
  /** The conversation on show. With none, the next message begins one. */
  run: string | undefined;
  input = { hasFocus: false, hasText: false };
  private view: vscode.WebviewView | undefined;
  private html: string[] = [];
  /** What the page could not be told yet, since it had not loaded. */
  private held: ToPage[] | undefined = [];
  /** The last message that was sent from here, in case the server hands it back. */
  private sent: { text: string; images: protocol.Image[] } | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly runs: Runs,
    private readonly parts: { editors: Editors; questions: Questions; saving: Saving },
  ) {
    this.run = context.workspaceState.get(LAST_RUN);
    for (const part of [runs, ...Object.values(parts)]) {
      part.onDidChange(() => {
        this.drawState();
      });
    }
    server.onDidChangeHealth(() => void this.watch());
  }

  get isVisible(): boolean {
    return this.view?.visible ?? false;
  }

  attach(client: LanguageClient): void {
    client.onNotification(protocol.ThreadChanged, ({ run, isNew, from, entries }) => {
      if (isNew) this.switchTo(run);
      if (run === this.run) this.draw(from, entries.map(render));
    });
    client.onNotification(protocol.Draft, ({ text }) => {
      this.parts.questions.draft = text;
      // An instruction from elsewhere was not meant for the conversation on show.
      if (!this.sent || !text.includes(this.sent.text.trim())) this.switchTo(undefined);
      else for (const image of this.sent.images) this.post({ type: "image", image });
      this.post({ type: "draft", text });
    });
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    const root = this.context.extensionUri;
    const folders = ["media", "dist"].map((name) => vscode.Uri.joinPath(root, name));
    view.webview.options = { enableScripts: true, localResourceRoots: folders };
    view.webview.onDidReceiveMessage((message: FromPage) => {
      this.receive(message).catch((error: unknown) => {
        void vscode.window.showErrorMessage(inert(`Rein: ${messageOf(error)}`));
      });
    });
    view.onDidDispose(() => ([this.view, this.held] = [undefined, []]));
    view.webview.html = pageHtml(view.webview, root);
  }

  /** Shows a conversation or, with `undefined`, an empty one. */
  async open(run: string | undefined, focus: "take" | "leave"): Promise<void> {
    if (run !== this.run) {
      this.switchTo(run);
      await this.watch();
    }
    if (focus === "take" || !this.view) {
      await vscode.commands.executeCommand("rein.chatView.focus", {
        preserveFocus: focus === "leave",
      });
    } else if (!this.view.visible) {
      this.view.show(true);
    }
    if (focus === "take") this.post({ type: "focus" });
  }

  private switchTo(run: string | undefined): void {
    this.run = run;
    void this.context.workspaceState.update(LAST_RUN, run);
    this.draw(0, []);
    this.drawState();
  }

  private async watch(): Promise<void> {
    const { run } = this;
    if (!run || !this.view) return;
    await this.server
      .running()
      ?.sendRequest(protocol.Watch, { run })
      .catch((error: unknown) => {
        // Its journal may have been pruned. A server that is only restarting asks again.
        if (this.run !== run || !this.server.running()) return;
        this.switchTo(undefined);
        this.server.log.warn(messageOf(error));
      });
  }

  private draw(from: number, html: string[]): void {
    this.html = [...this.html.slice(0, from), ...html];
    if (!this.held) this.post({ type: "thread", from, html });
  }

  private drawState(): void {
    if (!this.view || this.held) return;
    const run = this.run ? this.runs.get(this.run) : undefined;
    this.view.description = run && inert(run.title);
    const approvals = [...this.parts.questions.waiting].map(({ id, message, actions }) => {
      const buttons = actions.map(({ title }) =>
        button(escape(title), { action: "answer", id, title }),
      );
      return `<section class="card question"><p>${escape(message)}</p><footer>${buttons.join("")}</footer></section>`;
    });
    const step =
      run?.working &&
      (run.evidence && !run.evidence.checking ? "Looking for concerns" : run.status);
    const unsaved = this.parts.saving
      .unsaved()
      .map((it) => vscode.workspace.asRelativePath(it.uri));
    const save = button("Save", { action: "command", command: "rein.save" }, "main");
    const activity = [
      ...approvals,
      step && approvals.length === 0 ? `<p class="working">${escape(step)}</p>` : "",
      unsaved.length > 0
        ? `<p class="unsaved"><span>Not saved: ${escape(unsaved.join(", "))}</span>${save}</p>`
        : "",
    ].join("");
    this.post({
      type: "state",
      activity,
      isWorking: run?.working ?? false,
      context: this.parts.editors.describe(),
    });
  }

  private post(message: ToPage): void {
    if (this.held) this.held.push(message);
    else void this.view?.webview.postMessage(message);
  }

  private async receive(message: FromPage): Promise<void> {
    switch (message.type) {
      case "ready": {
        const held = this.held ?? [];
        this.held = undefined;
        for (const it of [{ type: "thread", from: 0, html: this.html } as const, ...held])
          this.post(it);
        this.drawState();
        return this.watch();
      }
      case "input":
        this.input = message;
        return;
      case "send": {
        const { text, images } = (this.sent = message);
        this.parts.questions.draft = undefined;
        if (!(await this.server.connection())) {
          this.post({ type: "draft", text });
          return;
        }
        await vscode.commands.executeCommand("rein.chat", {
          run: this.run,
          instruction: text,
          images,
        });
        return;
      }
      case "complete": {
        const params = {
          text: message.typed,
          run: this.run,
          uri: this.parts.editors.last?.document.uri.toString(),
        };
        const completions = await this.server.running()?.sendRequest(protocol.Complete, params);
        if (completions) this.post({ type: "completions", typed: message.typed, completions });
        return;
      }
      case "press":
        return this.press(message.data);
    }
  }

  private async press({
    action,
    command,
    path,
    line,
    hunk,
    id,
    title,
  }: Partial<Record<string, string>>): Promise<void> {
    const { run } = this;
    const { executeCommand } = vscode.commands;
    if (action === "command" && command && ACTIONS.test(command)) {
      await executeCommand(command, { run });
    } else if (action === "drop") {
      await executeCommand("rein.amend", { run, hunks: [hunk] });
    } else if (action === "compare") {
      await executeCommand("rein.compare", { run, path, line: line && Number(line) });
    } else if (action === "open" && path) {
      await this.parts.editors.reveal(path, Number(line));
    } else if (action === "answer") {
      const approval = [...this.parts.questions.waiting].find((it) => it.id === id);
      approval?.answer(approval.actions.find((it) => it.title === title));
    } else if (action === "attach") {
      for (const image of await pickImages()) this.post({ type: "image", image });
    }
  }
}
