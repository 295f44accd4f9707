// The server's process and the line to it: start, stop, and follow the settings.
//
// Invariant: a process gets its key when it starts, and is never told of another endpoint.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { type Keys, nameOf } from "./keys";
import * as settings from "./settings";
import { inert, messageOf } from "./text";

/** The server gives its runs 5 s to stop their commands. */
const STOP_PATIENCE_MS = 7000;

export type Health = "restricted" | "starting" | "ready" | "stopped";

/** What a part of the extension adds to each connection. */
export interface Listener {
  middleware?: lsp.Middleware;
  attach?(client: lsp.LanguageClient): void;
}

class Client extends lsp.LanguageClient {
  /** The extension registers the commands itself, so that they can answer while no server runs. */
  override registerFeature(feature: lsp.StaticFeature | lsp.DynamicFeature<unknown>): void {
    const method = "registrationType" in feature && feature.registrationType.method;
    if (method !== lsp.ExecuteCommandRequest.method) super.registerFeature(feature);
  }
}

export class Server {
  readonly log = vscode.window.createOutputChannel("Rein", { log: true });
  health: Health = vscode.workspace.isTrusted ? "starting" : "restricted";
  private readonly healthChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeHealth = this.healthChanged.event;
  private readonly listeners: Listener[] = [];
  private client: Client | undefined;
  /** What the running process was started with. */
  private identity = "";
  private queue = Promise.resolve();
  /** The client sends these again when it restarts a server that has crashed. */
  private readonly options = {
    rein: {},
    preview: "client",
    events: true,
    input: true,
    chat: true,
    diagnostics: true,
    // The server is started only in a workspace that the user trusts.
    trusted: true,
  };

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly keys: Keys,
  ) {}

  listen(...listeners: Listener[]): void {
    this.listeners.push(...listeners);
  }

  /** Brings the server in line with the settings, the key and the workspace's trust. */
  update(): Promise<void> {
    return this.enqueue(() => this.reconcile());
  }

  async restart(): Promise<void> {
    await Promise.all([this.stop(), this.update()]);
  }

  stop(): Promise<void> {
    return this.enqueue(() => this.disconnect());
  }

  /** The client, once any start is over. Where there is none, the user has been told why. */
  async connection(): Promise<lsp.LanguageClient | undefined> {
    await (this.health === "stopped" ? this.update() : this.queue);
    if (this.health === "restricted") void explainRestriction();
    return this.running();
  }

  running(): lsp.LanguageClient | undefined {
    return this.client?.isRunning() ? this.client : undefined;
  }

  private enqueue(work: () => Promise<void>): Promise<void> {
    this.queue = this.queue.then(work).catch(async (error: unknown) => {
      await this.disconnect();
      this.setHealth("stopped");
      void explainFailure(error);
    });
    return this.queue;
  }

  private async reconcile(): Promise<void> {
    if (!vscode.workspace.isTrusted) return;
    // Both are read before the first wait, so that they agree.
    const [endpoint, rein] = [settings.endpoint(), settings.layer()];
    const key = endpoint && (await this.keys.get(endpoint));
    const command = settings.serverPath(this.context);
    const preview = settings.setting("preview") === "refactorPreview" ? "native" : "client";
    const identity = JSON.stringify([command, preview, key && [nameOf(endpoint), key]]);
    const client = this.running();
    if (client && identity === this.identity) {
      const change = lsp.DidChangeConfigurationNotification.type;
      await client.sendNotification(change, { settings: { rein } });
      this.options.rein = rein;
      return;
    }
    await this.disconnect();
    [this.identity, this.options.rein, this.options.preview] = [identity, rein, preview];
    await this.connect(command, key);
  }

  private async connect(command: string, key: string | undefined): Promise<void> {
    const env = { ...process.env, ...(key && { REIN_API_KEY: key }) };
    // Windows looks for a program in the working folder first, so that is never the project.
    const options = { env, cwd: this.context.extensionPath };
    const client = new Client(
      "rein",
      "Rein",
      { command, args: ["lsp"], options },
      {
        documentSelector: [{ scheme: "file" }],
        initializationOptions: this.options,
        outputChannel: this.log,
        revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
        middleware: this.listeners.reduce<lsp.Middleware>(
          (all, it) => ({ ...all, ...it.middleware }),
          {},
        ),
      },
    );
    for (const listener of this.listeners) listener.attach?.(client);
    client.onDidChangeState(({ newState }) => {
      if (this.client !== client) return;
      const isStarting = newState === lsp.State.Starting;
      this.setHealth(
        newState === lsp.State.Running ? "ready" : isStarting ? "starting" : "stopped",
      );
    });
    this.setHealth("starting");
    await checkProgram(command, options.cwd);
    this.client = client;
    await client.start();
  }

  private async disconnect(): Promise<void> {
    const client = this.client;
    // A server that does not stop in time is killed, and the client rejects.
    await client?.dispose(STOP_PATIENCE_MS).catch(() => undefined);
    this.client = undefined;
  }

  private setHealth(health: Health): void {
    this.health = health;
    this.healthChanged.fire();
  }
}

/** Fails in one clear message, where the language client would show several and try again. */
async function checkProgram(command: string, cwd: string): Promise<void> {
  const version = promisify(execFile)(command, ["--version"], { cwd, timeout: 60_000 });
  const { stdout } = await version.catch((error: unknown) => {
    const isMissing = error instanceof Error && "code" in error && error.code === "ENOENT";
    throw isMissing ? new Error(`there is no program ${command}`) : error;
  });
  if (!stdout.startsWith("rein ")) throw new Error(`${command} is not Rein`);
}

async function explainRestriction(): Promise<void> {
  const text = "Rein: checks run the project's code, so trust this workspace first.";
  if (await vscode.window.showWarningMessage(text, "Manage Workspace Trust")) {
    await vscode.commands.executeCommand("workbench.trust.manage");
  }
}

async function explainFailure(error: unknown): Promise<void> {
  const advice = settings.setting("serverPath")
    ? "Correct or clear the setting rein.serverPath."
    : "Install the package for this platform, or name a rein program in rein.serverPath.";
  const text = inert(`Rein: the server cannot start: ${messageOf(error)}. ${advice}`);
  if (await vscode.window.showErrorMessage(text, "Open the Setting")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "rein.serverPath");
  }
}
