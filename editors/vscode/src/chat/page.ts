// The frame of the chat's page.
//
// Invariant: the page runs the extension's one script, and loads nothing but that and its style.

import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import * as vscode from "vscode";

import type { Image } from "../protocol";

/** The server has a lower limit, and names it. This only keeps a huge file out of memory. */
const MAX_FILE_BYTES = 20 << 20;

export function pageHtml(webview: vscode.Webview, root: vscode.Uri): string {
  const address = (path: string) =>
    webview.asWebviewUri(vscode.Uri.joinPath(root, path)).toString();
  const nonce = randomUUID();
  return `<!DOCTYPE html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
        <link rel="stylesheet" href="${address("media/chat.css")}">
      </head>
      <body>
        <main id="scroller">
          <div id="thread" role="log"></div>
          <div id="welcome">
            <p>Ask a question, or say what to change.</p>
            <p>Rein runs your compiler and tests on each change before you see it. Your files stay as they are until you apply it.</p>
            <p><code>@</code> names a file or a symbol, and <code>/</code> a prompt.</p>
          </div>
          <div id="activity" aria-live="polite"></div>
        </main>
        <div id="composer">
          <ul id="completions" role="listbox" hidden></ul>
          <div id="images"></div>
          <textarea id="input" rows="2" aria-label="Message to Rein"></textarea>
          <footer>
            <span id="context" title="Sent with your message"></span>
            <button class="small" data-action="attach" title="Attach an image">Image…</button>
            <button id="stop" data-action="command" data-command="rein.cancel" hidden>Stop</button>
            <button id="send" class="main">Send</button>
          </footer>
        </div>
        <script nonce="${nonce}" src="${address("dist/chat.js")}"></script>
      </body>
    </html>`;
}

export async function pickImages(): Promise<Image[]> {
  const filters = { Images: ["png", "jpg", "jpeg", "gif", "webp"] };
  const uris = await vscode.window.showOpenDialog({
    canSelectMany: true,
    filters,
    openLabel: "Attach",
  });
  return Promise.all(
    (uris ?? []).map(async (uri) => {
      const name = basename(uri.path);
      if ((await vscode.workspace.fs.stat(uri)).size > MAX_FILE_BYTES)
        throw new Error(`${name} is too large; scale it down`);
      return {
        name,
        base64: Buffer.from(await vscode.workspace.fs.readFile(uri)).toString("base64"),
      };
    }),
  );
}
