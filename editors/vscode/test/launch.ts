// Starts code-server and a browser on loopback, with everything of theirs in a scratch folder.

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, realpath, writeFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

import { type Browser, chromium } from "playwright-core";

const USER_SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.hover.enabled": "off",
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
  "window.title": "${activeEditorShort}",
  "workbench.colorTheme": "Dark Modern",
  // The Command Palette does not open over an editor in a dialog.
  "workbench.editor.useModal": "off",
  // A tooltip under the resting mouse would cover what the next step clicks.
  "workbench.hover.delay": 3_600_000,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export class CodeServer {
  private child: ChildProcess | undefined;
  private readonly folders: string[];

  constructor(
    private readonly program: string,
    private readonly scratch: string,
  ) {
    this.folders = [
      "--user-data-dir",
      join(scratch, "user"),
      "--extensions-dir",
      join(scratch, "extensions"),
    ];
  }

  async install(packages: string[]): Promise<void> {
    for (const name of ["User", "Machine"])
      await mkdir(join(this.scratch, "user", name), { recursive: true });
    await writeFile(join(this.scratch, "user/User/settings.json"), JSON.stringify(USER_SETTINGS));
    const { program, env } = await this.command();
    const installs = packages.flatMap((path) => ["--install-extension", path]);
    await promisify(execFile)(program, [...this.folders, ...installs], { env });
  }

  /** Resolves to its host and port. */
  async start(): Promise<string> {
    const { program, env } = await this.command();
    const flags =
      "--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check --disable-proxy";
    const child = spawn(program, [...this.folders, ...flags.split(" ")], {
      env,
      // A group of its own, which `stop` ends whole.
      detached: true,
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.child = child;
    return new Promise((resolve, reject) => {
      createInterface(child.stdout).on("line", (line) => {
        const host = /listening on http:\/\/(127\.0\.0\.1:\d+)/.exec(line)?.[1];
        if (host) resolve(host);
      });
      child.once("error", reject).once("exit", () => {
        reject(new Error("code-server ended before it listened"));
      });
    });
  }

  async stop(): Promise<void> {
    const child = this.child;
    if (!child?.pid || child.exitCode !== null || child.signalCode !== null) return;
    const exit = once(child, "exit");
    process.kill(-child.pid, "SIGKILL");
    await exit;
  }

  /** conda-forge's launcher finds its files from its own path, and takes `node` from PATH. */
  private async command() {
    const program = await realpath(this.program);
    const PATH = [dirname(program), process.env.PATH].join(delimiter);
    // With an empty gallery it looks for no marketplace, and with VSCODE_CLI it keeps this PATH.
    return {
      program,
      env: {
        ...process.env,
        PATH,
        EXTENSIONS_GALLERY: "{}",
        VSCODE_CLI: "1",
        XDG_RUNTIME_DIR: this.scratch,
      },
    };
  }
}

export function startBrowser(executablePath: string): Promise<Browser> {
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ];
  return chromium.launch({
    executablePath,
    args,
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
  });
}
