// API keys, in VS Code's secret storage.
//
// Invariant: a key is filed under its provider and its address, and is found under no other.

import * as vscode from "vscode";

import type { Endpoint } from "./settings";

export class Keys {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  async get(endpoint: Endpoint): Promise<string | undefined> {
    return this.secrets.get(nameOf(endpoint));
  }

  /** An empty key removes the stored one. */
  async set(endpoint: Endpoint, key: string): Promise<void> {
    await (key ? this.secrets.store(nameOf(endpoint), key) : this.secrets.delete(nameOf(endpoint)));
  }
}

export function nameOf({ provider, address }: Endpoint): string {
  return `${provider} ${address.replace(/\/+$/, "")}`;
}
