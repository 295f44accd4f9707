// `rein/show`: puts a proposal or an answer before the user.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

import type { Chat } from "./chat/view";
import { type Details, Show } from "./protocol";
import type { Review } from "./review/review";
import { isWritten, type Runs } from "./runs";
import type { Listener } from "./server";
import { inert } from "./text";

export class Showing implements Listener {
  /** The user has asked for the next one. */
  isAskedFor = false;

  constructor(
    private readonly chat: Chat,
    private readonly review: Review,
  ) {}

  attach(client: LanguageClient): void {
    client.onNotification(Show, (details) => this.show(details));
  }

  async pickConversation(runs: Runs): Promise<void> {
    await runs.loadPast();
    const items = runs.all().map(({ run, title, time, word }) => ({
      label: inert(title),
      description: [time, word].filter(Boolean).join(" · "),
      run,
    }));
    const picked = await vscode.window.showQuickPick(items, { title: "Rein: Conversations" });
    if (picked) await this.chat.open(picked.run, "take");
  }

  private async show(details: Details): Promise<void> {
    const { isAskedFor } = this;
    const { hasFocus, hasText } = this.chat.input;
    this.isAskedFor = false;
    // The chat has the verdict and the model's words, so it stands beside the diff.
    if (!isWritten(details)) await this.chat.open(details.run, "leave");
    if (details.changes.length === 0) return;
    // A diff that opened now would take the rest of the user's sentence.
    if (hasFocus && hasText && !isAskedFor && !this.review.has(details)) return;
    const isNewTab = !this.review.has(details);
    await this.review.show(details, isAskedFor ? "reveal" : "update");
    if (hasFocus && isNewTab && !isAskedFor) await this.chat.open(details.run, "take");
  }
}
