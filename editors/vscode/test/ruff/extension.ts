// The other language server of the tests: Ruff's, from PATH.

import type { ExtensionContext } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

export async function activate(context: ExtensionContext): Promise<void> {
  const documentSelector = [{ scheme: "file", language: "python" }];
  const client = new LanguageClient(
    "Ruff",
    { command: "ruff", args: ["server"] },
    { documentSelector },
  );
  context.subscriptions.push(client);
  await client.start();
}
