// The server's questions: approvals, choices and text.
//
// A dialog takes the keyboard, and Enter would approve. So one opens only when the user asks for it.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { Input } from "./protocol";
import { isBusy, type Runs } from "./runs";
import type { Listener } from "./server";
import { inert, shorten } from "./text";

/** A notification joins lines and cuts long text, and nobody should approve what they cannot read. */
const MAX_NOTIFICATION_LETTERS = 300;

interface Approval {
  id: string;
  message: string;
  actions: lsp.MessageActionItem[];
  answer: (action: lsp.MessageActionItem | undefined) => void;
}

export class Questions implements Listener {
  /** Oldest first. A notification hides itself after a while, and the status item goes on asking. */
  readonly waiting = new Set<Approval>();
  /** Words that the server has handed back, as when no model was chosen yet. */
  draft: string | undefined;
  /** Whether the chat is there to show an approval, so that no notification is needed. */
  isShownElsewhere = () => false;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(runs: Runs) {
    runs.onDidChange(() => {
      if (!runs.all().some(isBusy)) for (const approval of this.waiting) approval.answer(undefined);
    });
  }

  attach(client: lsp.LanguageClient): void {
    client.onRequest(lsp.ShowMessageRequest.type, (request) => this.approve(request));
    client.onRequest(Input, async ({ prompt, options }) => {
      const answer = await (options.length > 0
        ? pickOrType(prompt, options)
        : type(prompt, this.draft));
      if (answer) this.draft = undefined;
      return answer ?? null;
    });
  }

  /** Shows a question whole. Closing the dialog answers nothing. */
  async open(approval: Approval | undefined = [...this.waiting][0]): Promise<void> {
    if (!approval) return;
    const later = { title: "Later", isCloseAffordance: true };
    const options = { modal: true, detail: approval.message.replace(/^Rein: /, "") };
    const action = await vscode.window.showWarningMessage(
      "Rein asks",
      options,
      ...approval.actions,
      later,
    );
    if (action && action !== later) approval.answer(action);
  }

  private approve({ message, actions = [] }: lsp.ShowMessageRequestParams) {
    return new Promise<lsp.MessageActionItem | null>((resolve) => {
      const approval: Approval = {
        id: randomUUID(),
        message,
        actions,
        answer: (action) => {
          resolve(action ?? null);
          if (this.waiting.delete(approval)) this.changed.fire();
        },
      };
      this.waiting.add(approval);
      this.changed.fire();
      if (!this.isShownElsewhere()) void this.notify(approval);
    });
  }

  private async notify(approval: Approval): Promise<void> {
    const text = shorten(approval.message.replace(/[\r\n].*/s, " …"), MAX_NOTIFICATION_LETTERS);
    const read = { title: "Read and Answer…" };
    const buttons = text === approval.message ? approval.actions : [read];
    const action = await vscode.window.showWarningMessage(inert(text), ...buttons);
    if (!action || !this.waiting.has(approval)) return;
    if (action === read) await this.open(approval);
    else approval.answer(action);
  }
}

async function type(prompt: string, value: string | undefined): Promise<string | undefined> {
  return vscode.window.showInputBox({
    title: "Rein",
    prompt: inert(prompt),
    value,
    ignoreFocusOut: true,
  });
}

/** One of `options`, or whatever the user types. */
export function pickOrType(title: string, options: string[]): Promise<string | undefined> {
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { text: string }>();
  const offered = options.map((text) => ({ label: inert(text), text }));
  [picker.title, picker.placeholder] = [inert(title), "Pick one, or type your own"];
  [picker.items, picker.ignoreFocusOut] = [offered, true];
  picker.onDidChangeValue((value) => {
    const text = value.trim();
    // VS Code ranks the rows by their labels, so with the text as its label this one would be first.
    const typed = { label: "As typed", text, alwaysShow: true, description: inert(text) };
    picker.items = text && !options.includes(text) ? [...offered, typed] : offered;
  });
  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      resolve(picker.selectedItems[0]?.text ?? (picker.value.trim() || undefined));
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}
