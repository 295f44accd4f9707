// Drives the packaged extension in code-server. tests/e2e/lsp/vscode.rs prepares the world and runs this.

import { readFile } from "node:fs/promises";
import { join } from "node:path";

import type { Browser } from "playwright-core";

import { pack } from "../scripts/vsix.mjs";
import { CodeServer, startBrowser } from "./launch";
import { scenarios, type World } from "./scenarios";
import { Workbench } from "./workbench";

const world = JSON.parse(await readFile(process.argv[2] ?? "", "utf8")) as World;
const codeServer = new CodeServer(world.codeServer, world.scratch);
let browser: Browser | undefined;

async function stop(): Promise<void> {
  await Promise.all([codeServer.stop(), browser?.close()]);
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.once(signal, () => void stop().finally(() => process.exit(1)));
}

async function play(workbench: Workbench): Promise<void> {
  for (const [name, scenario] of Object.entries(scenarios)) {
    try {
      await scenario(workbench, world);
      await workbench.command("Notifications: Clear All Notifications");
      console.log(`ok: ${name} (${process.uptime().toFixed(0)} s)`);
    } catch (error) {
      await workbench.shot("failure");
      console.error(`FAILED: ${name}. The window says:\n${await workbench.page.innerText("body")}`);
      throw error;
    }
  }
}

try {
  const ruff = join(world.scratch, "ruff.vsix");
  const manifest = JSON.parse(await readFile("test/ruff/package.json", "utf8")) as object;
  await pack({ entry: "test/ruff/extension.ts", manifest, files: {}, out: ruff });
  await codeServer.install([world.vsix, ruff]);
  const host = await codeServer.start();
  browser = await startBrowser(world.chromium);
  const workbench = new Workbench(
    await browser.newPage({ viewport: { width: 1280, height: 800 } }),
  );
  await workbench.page.goto(`http://${host}/?folder=${encodeURIComponent(world.root)}`);
  await play(workbench);
} finally {
  await stop();
}
