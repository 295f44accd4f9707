// Choosing a provider, a model and a key.

import * as vscode from "vscode";

import type { Keys } from "./keys";
import { keyAtHand, PROVIDERS } from "./providers";
import { pickOrType } from "./questions";
import * as settings from "./settings";
import type { Endpoint } from "./settings";
import { inert, messageOf } from "./text";

const LIST_PATIENCE_MS = 10_000;
const TITLE = "Rein: Choose a Model";
const AGENTS = ["codex", "claude-code", "gemini", "opencode", "qwen"];
const OWN_AGENT = {
  label: "Your own coding agent",
  description: "Such as Codex or Gemini CLI",
  isAgent: true,
};

/** Nothing is stored until the last step is done. */
export async function chooseModel(keys: Keys): Promise<void> {
  const placeHolder = "Which provider? Your code is sent there";
  const items = PROVIDERS.map((provider) => {
    const variable = keyAtHand(provider);
    return { ...provider, variable, description: variable ? `${variable} is set` : "" };
  }).sort((left, right) => Number(!left.variable) - Number(!right.variable));
  const choice = await vscode.window.showQuickPick([...items, OWN_AGENT], {
    title: TITLE,
    placeHolder,
    ignoreFocusOut: true,
  });
  if (!choice) return;
  if ("isAgent" in choice) {
    const agent = await pickOrType("Which agent? Rein starts your own installation", AGENTS);
    if (agent) await store(`agent/${agent}`, undefined);
    return;
  }
  const { provider, ownAddress, usualAddress, variable } = choice;
  const address = ownAddress ?? (await askAddress(provider, usualAddress));
  if (!address) return;
  const endpoint = { provider, address };
  const stored = await keys.get(endpoint);
  const key = provider === "ollama" ? "" : await askKey(endpoint, stored, variable);
  if (key === undefined) return;
  const name = await askName(
    endpoint,
    key || (stored ?? (variable && process.env[variable]?.trim())),
  );
  if (!name) return;

  if (key) await keys.set(endpoint, key);
  await store(`${provider}/${name}`, ownAddress ? undefined : address);
}

async function store(model: string, address: string | undefined): Promise<void> {
  // One setting changes at a time. With no model between, no provider meets another's address.
  const changes = [
    ["model", undefined],
    ["baseUrl", address],
    ["model", model],
  ] as const;
  for (const [setting, value] of changes) {
    await vscode.workspace
      .getConfiguration("rein")
      .update(setting, value, vscode.ConfigurationTarget.Global);
  }
  const overriding = ["REIN_MODEL", "REIN_BASE_URL"].filter((variable) => process.env[variable]);
  if (overriding.length > 0) {
    const text = `Rein: this choice is overridden by ${overriding.join(" and ")}. Unset that, and restart VS Code.`;
    void vscode.window.showWarningMessage(text);
  } else {
    void vscode.window.showInformationMessage(inert(`Rein: the model is ${model}.`));
  }
}

export async function setKey(keys: Keys): Promise<void> {
  const endpoint = settings.endpoint();
  // A key belongs to an endpoint, so that comes first.
  if (!endpoint) return chooseModel(keys);
  const key = await askKey(endpoint, await keys.get(endpoint));
  if (!key) return;
  await keys.set(endpoint, key);
  void vscode.window.showInformationMessage(`Rein: the key is stored for ${hostOf(endpoint)}.`);
}

export async function forgetKey(keys: Keys): Promise<void> {
  const endpoint = settings.endpoint();
  if (endpoint && (await keys.get(endpoint))) {
    await keys.set(endpoint, "");
    void vscode.window.showInformationMessage(
      `Rein: the key for ${hostOf(endpoint)} is forgotten.`,
    );
  } else {
    void vscode.window.showInformationMessage("Rein: no key is stored for the current model.");
  }
}

async function askAddress(
  provider: string,
  usual: string | undefined,
): Promise<string | undefined> {
  const present = settings.endpoint();
  const address = await vscode.window.showInputBox({
    title: TITLE,
    prompt: "The server's address",
    value: present?.provider === provider ? present.address : usual,
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^https?:\/\//.test(text.trim()) && URL.canParse(text)
        ? null
        : "Give an address that starts with http:// or https://",
  });
  return address?.trim();
}

async function askKey(
  endpoint: Endpoint,
  stored: string | undefined,
  variable?: string,
): Promise<string | undefined> {
  const key = await vscode.window.showInputBox({
    title: "Rein: API Key",
    prompt: `The key for ${hostOf(endpoint)}. It is kept in secret storage, and sent only there.`,
    placeHolder: stored
      ? "Leave it empty to keep the stored key"
      : variable
        ? `Leave it empty to use ${variable}`
        : "Leave it empty if none is needed",
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^[ -~]*$/.test(text.trim())
        ? null
        : "This contains a character that is not valid in an API key. Copy it again.",
  });
  return key?.trim();
}

async function askName(endpoint: Endpoint, key: string | undefined): Promise<string | undefined> {
  const progress = {
    location: vscode.ProgressLocation.Notification,
    title: `Rein: asking ${hostOf(endpoint)} for its models`,
  };
  let fault = "it has none";
  try {
    const names = await vscode.window.withProgress(progress, () => listModels(endpoint, key));
    if (names.length > 0)
      return await pickOrType("Which model? It must be able to call tools", names);
  } catch (error) {
    fault = messageOf(error instanceof Error ? (error.cause ?? error) : error);
  }
  const prompt = inert(`The model's name. ${hostOf(endpoint)} gave no list: ${fault}.`);
  return (await vscode.window.showInputBox({ title: TITLE, prompt, ignoreFocusOut: true }))?.trim();
}

/** All these providers list their models as OpenAI does. */
async function listModels(
  { provider, address }: Endpoint,
  key: string | undefined,
): Promise<string[]> {
  const url = new URL(address);
  const base = url.pathname.replace(/\/+$/, "").replace(/\/chat\/completions$/, "");
  url.pathname = `${provider === "ollama" ? `${base.replace(/\/(api|v1)$/, "")}/v1` : base}/models`;
  const headers = new Headers();
  if (provider === "anthropic") headers.set("anthropic-version", "2023-06-01");
  if (key && provider === "anthropic") headers.set("x-api-key", key);
  else if (key) headers.set("authorization", `Bearer ${key}`);
  // A redirect would take the key to another address.
  const response = await fetch(url, {
    headers,
    redirect: "error",
    signal: AbortSignal.timeout(LIST_PATIENCE_MS),
  });
  if (response.status === 401) throw new Error(key ? "it refuses the key" : "it needs a key");
  if (!response.ok) throw new Error(`HTTP ${String(response.status)}`);
  const { data } = (await response.json()) as { data?: { id?: unknown }[] | null };
  return (data ?? [])
    .map(({ id }) => id)
    .filter((id) => typeof id === "string")
    .map((id) => (provider === "gemini" ? id.replace(/^models\//, "") : id));
}

function hostOf({ address }: Endpoint): string {
  return URL.canParse(address) ? new URL(address).host : "this server";
}
