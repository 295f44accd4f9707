// The extension's settings, and the endpoint that they name.
//
// Invariant: every setting has the `machine` scope, so VS Code never reads one from a workspace.

import { homedir } from "node:os";
import { basename, isAbsolute, join } from "node:path";
import * as vscode from "vscode";

import { providerNamed } from "./providers";

export interface Endpoint {
  provider: string;
  address: string;
}

export function setting(name: "model" | "baseUrl" | "serverPath" | "preview"): string {
  const value = vscode.workspace.getConfiguration("rein").get<unknown>(name);
  return typeof value === "string" ? value.trim() : "";
}

/** The server lets its environment override the editor, so the same goes here. */
export function model(): string {
  return process.env.REIN_MODEL || setting("model");
}

/** Where requests go. It is unknown when that is left to Rein's own `config.toml`. */
export function endpoint(): Endpoint | undefined {
  const [provider = ""] = model().split("/");
  const own = setting("model").startsWith(`${provider}/`)
    ? providerNamed(provider)?.ownAddress
    : undefined;
  const address = process.env.REIN_BASE_URL || setting("baseUrl") || own;
  return provider && address ? { provider, address } : undefined;
}

/** Only those that the user has set, since a default would override `config.toml`. */
function workflows(): Record<string, unknown> {
  const keys = { plan: "plan", review: "review", addTest: "add_test", attempts: "attempts" };
  const configuration = vscode.workspace.getConfiguration("rein");
  const chosen: Record<string, unknown> = {};
  for (const [name, key] of Object.entries(keys)) {
    const value = configuration.inspect(name)?.globalValue;
    if (value !== undefined) chosen[key] = value;
  }
  return chosen;
}

/** The editor's layer of settings. It names the address, so that no weaker layer can move it. */
export function layer(): Record<string, unknown> {
  const address = endpoint()?.address ?? setting("baseUrl");
  return {
    ...vscode.workspace.getConfiguration("rein").get<object>("settings"),
    ...workflows(),
    ...(model() && { model: model() }),
    ...(address && { base_url: address }),
  };
}

export function serverPath(context: vscode.ExtensionContext): string {
  const path = setting("serverPath").replace(/^~(?=[/\\])/, homedir);
  if (!path) {
    return context.asAbsolutePath(join("bin", process.platform === "win32" ? "rein.exe" : "rein"));
  }
  // A relative path would lead to a program of whichever project is open.
  if (!isAbsolute(path) && basename(path) !== path) {
    throw new Error(`"${path}" is neither an absolute path nor a name on PATH`);
  }
  return path;
}
