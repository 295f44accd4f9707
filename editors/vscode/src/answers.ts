// Shows a model's answer.
//
// Invariant: the page runs no script and loads nothing. Links, images and HTML stay as written.

import MarkdownIt from "markdown-it";
import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

import { type Details, Show } from "./protocol";
import { isWritten } from "./runs";
import type { Listener } from "./server";
import { inert, shorten } from "./text";

const markdown = new MarkdownIt({ html: false }).disable([
  "link",
  "image",
  "autolink",
  "reference",
]);

export class Answers implements Listener {
  private panel: vscode.WebviewPanel | undefined;

  constructor(private readonly media: vscode.Uri) {}

  attach(client: LanguageClient): void {
    client.onNotification(Show, (details) => {
      // A proposal comes this way only once it is applied, and has no place in the preview.
      if (isWritten(details)) void vscode.commands.executeCommand("rein.openChanges", details);
      else this.show(details);
    });
  }

  private show({ title, summary, answer }: Details): void {
    const panel = (this.panel ??= this.createPanel());
    const style = panel.webview.asWebviewUri(vscode.Uri.joinPath(this.media, "answer.css"));
    const escape = markdown.utils.escapeHtml;
    panel.title = inert(`Rein: ${shorten(title, 30)}`);
    panel.webview.html = `<!DOCTYPE html>
      <html lang="en">
        <head>
          <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${panel.webview.cspSource}">
          <link rel="stylesheet" href="${style.toString()}">
        </head>
        <body>
          <header><h1>${escape(title)}</h1><p>${summary.map(escape).join("<br>")}</p></header>
          <main>${markdown.render(answer ?? "")}</main>
        </body>
      </html>`;
    panel.reveal(undefined, true);
  }

  private createPanel(): vscode.WebviewPanel {
    const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const options = { enableFindWidget: true, localResourceRoots: [this.media] };
    const panel = vscode.window.createWebviewPanel("rein.answer", "Rein", place, options);
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }
}
