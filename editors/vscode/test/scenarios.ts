// What a user does, in order, in one window. The model's side is in tests/e2e/lsp/vscode.rs.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

import { eventually, type Workbench } from "./workbench";

export interface World {
  scratch: string;
  root: string;
  vsix: string;
  codeServer: string;
  chromium: string;
  modelUrl: string;
  key: string;
  /** A model that must never get the key. */
  otherModelUrl: string;
  /** The model that plans, reviews and adds tests, and those of two attempts. */
  workflowUrls: [string, string, string];
  chatUrl: string;
  /** The model makes this file when Rein hangs up on it. */
  hungUp: string;
}

const onDisk = (world: World, name: string) => readFileSync(join(world.root, name), "utf8");

async function chooseServer(it: Workbench, address: string, key: string): Promise<void> {
  await it.pick("OpenAI-compatible server");
  await it.answer("The server's address", address);
  await it.answer("The key for 127.0.0.1", key);
}

async function fixByKey(it: Workbench, word: string): Promise<void> {
  await it.goToProblem(word);
  await it.page.keyboard.press("Control+K");
  await it.page.keyboard.press("Period");
}

async function instruct(it: Workbench, instruction: string): Promise<void> {
  await it.command("Rein: Edit by Instruction…");
  await it.answer("What should Rein do?", instruction);
}

/** On a slow machine the preview opens before the tests end, and their verdict follows. */
async function verifiedPreview(it: Workbench, edit: string): Promise<void> {
  await it.previewRow(edit).waitFor();
  await it.previewRow(/Rein: (verified|checking)/).waitFor();
  await it.status.filter({ hasText: /Rein: verified.*, to review/ }).waitFor();
}

function setSettings(world: World, settings: object): void {
  const all = { "rein.preview": "refactorPreview", ...settings };
  writeFileSync(join(world.scratch, "user/Machine/settings.json"), JSON.stringify(all));
}

/** The status item's label names the model, which shows when VS Code has read the file. */
async function useModel(it: Workbench, world: World, name: string, more: object): Promise<void> {
  const model = `openai-compatible/${name}`;
  setSettings(world, { "rein.model": model, "rein.baseUrl": world.workflowUrls[0], ...more });
  await it.status.and(it.page.locator(`[aria-label*="${model}"]`)).waitFor();
}

/** The window looks the same before a restart as after it, so this waits for a new process. */
async function restartServer(it: Workbench, world: World): Promise<void> {
  const isServer = (id: string) => {
    try {
      const [program, command] = readFileSync(`/proc/${id}/cmdline`, "utf8").split("\0");
      return program?.startsWith(join(world.scratch, "extensions")) && command === "lsp";
    } catch {
      return false;
    }
  };
  const old = readdirSync("/proc").filter(isServer);
  await it.command("Rein: Restart the Server");
  await eventually("a new server", () =>
    readdirSync("/proc").some((id) => isServer(id) && !old.includes(id)),
  );
  await it.expectStatus("Rein");
}

async function undo(it: Workbench, original: string): Promise<void> {
  await it.focusCode();
  await it.page.keyboard.press("Control+Z");
  await it.expectText(original);
}

async function typeAtEnd(it: Workbench, text: string): Promise<void> {
  await it.focusCode();
  await it.page.keyboard.press("Control+End");
  await it.page.keyboard.insertText(text);
}

export const scenarios: Record<string, (it: Workbench, world: World) => Promise<void>> = {
  async "nothing runs until the workspace is trusted"(it, world) {
    setSettings(world, {});
    await it.expectStatus("Rein: restricted");
    await it.open("cart.py");
    await it.command("Rein: Fix All in This File");
    await it.notificationButton("trust this workspace first", "Manage");
    await it.page
      .locator(".workspace-trust-editor")
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await it.expectStatus("Rein");
    await it.page.keyboard.press("Escape");
    await it.command("View: Close All Editors");
  },

  async "the walkthrough sets a model and its key"(it, world) {
    await it.command("Rein: Get Started");
    const button = it.page
      .locator(".gettingStartedContainer")
      .getByRole("button", { name: "Choose a Model", exact: true });
    await button.click();
    await it.page.getByText("Models on your own machine").first().waitFor();
    await it.shot("walkthrough");
    await chooseServer(it, world.modelUrl, world.key);
    await it.answer("gave no list: HTTP 404", "scripted");
    await it.notification("the model is openai-compatible/scripted");
    await it.command("View: Close All Editors");
  },

  async "Ruff's diagnostic is fixed, previewed, applied and undone"(it, world) {
    const original = onDisk(world, "cart.py");
    await it.open("cart.py");
    await it.showRuns();
    await it.goToProblem("rate");
    await it.codeAction("Rein: Fix this diagnostic");
    await verifiedPreview(it, "rateTAX_RATE");
    await it.runRow(/✓ .*pytest/).waitFor();
    await it.expectText(original);
    await it.shot("preview");
    await it.previewButton("Apply");
    await it.expectText(original.replace("(1 + rate)", "(1 + TAX_RATE)"));
    await it.runRow("verified, applied").waitFor();
    await it.shot("applied");

    await it.command("Rein: Show the Proposal or Answer");
    await it.page.locator(".multiDiffEditor .modified").getByText("TAX_RATE").last().waitFor();
    await it.shot("applied-diff");
    await it.runRow("verified, applied").waitFor();
    assert(!(await it.preview.isVisible()));
    await it.command("View: Close Editor");
    await undo(it, original);
    await it.runRow("verified, undone").waitFor();
  },

  async "a discarded proposal changes nothing"(it, world) {
    await fixByKey(it, "rate");
    await verifiedPreview(it, "TAX_RATE");
    await it.previewButton("Discard");
    await it.runRow("verified, discarded").waitFor();
    await it.expectText(onDisk(world, "cart.py"));

    await it.command("Rein: Show the Proposal or Answer");
    await it.previewRow(/Rein: verified.*ruff.*1 test passes/).waitFor();
    assert.equal(await it.preview.locator("input[type=checkbox]:not(:checked)").count(), 0);
    await it.command("Rein: Discard the Proposal");
    await it.preview.waitFor({ state: "hidden" });
    await it.expectText(onDisk(world, "cart.py"));
  },

  async "a partial accept voids the verdict"(it, world) {
    const original = onDisk(world, "names.py");
    await it.open("names.py");
    await it.showRuns();
    await it.command("Rein: Fix All in This File");
    await verifiedPreview(it, "LIMIT");
    await it.previewRow("LIMIT").locator("input").uncheck();
    await it.shot("partial");
    await it.previewButton("Apply");
    await it.notification("its verdict no longer holds");
    await it.runRow("unverified, partly applied").waitFor();
    await it.expectText(original.replace("return who.", "return name."));
  },

  async "a second proposal takes the preview, and typing stops neither Discard nor Apply"(
    it,
    world,
  ) {
    const original = onDisk(world, "cart.py");
    await it.open("cart.py");
    await it.showRuns();
    await instruct(it, "Halve the tax");
    await verifiedPreview(it, "0.125");
    await instruct(it, "Use the constant");
    await it.runRow(/Use the constant.*to review/).waitFor();
    await it.previewRow("Halve the tax").waitFor();
    const second = it.previewRow(/Rein: (verified|checking).*Use the constant/);
    await it.runAction("Use the constant", "Show the Proposal or Answer", second);
    await it.shot("second");
    await it.runRow(/Halve the tax.*to review/).waitFor();

    await typeAtEnd(it, "x = 1");
    await it.command("Rein: Apply the Proposal");
    await it.notification("merged with your edits and applied; verified");
    await it.expectText(`${original.replace("(1 + rate)", "(1 + TAX_RATE)")}x = 1`);
    await it.command("Rein: Undo the Applied Proposal");
    await it.expectText(`${original}x = 1`);
    await it.runRow(/Use the constant.*undone/).waitFor();

    await it.command("Rein: Show the Proposal or Answer");
    await it.previewRow("Halve the tax").waitFor();
    await typeAtEnd(it, "0");
    await it.previewButton("Discard");
    await it.runRow(/Halve the tax.*discarded/).waitFor();
    await it.command("File: Revert File");
    await it.expectText(original);
  },

  async "a quick fix goes to the model, and is revised"(it, world) {
    const original = onDisk(world, "paths.py");
    await it.open("paths.py");
    await fixByKey(it, "os");
    await verifiedPreview(it, "import os");
    await it.shot("quick-fix");
    await it.page.locator(".statusbar").getByText("Try again with the model").click();
    await verifiedPreview(it, "os.sep");
    await it.page.locator(".statusbar").getByText("Not like that").click();
    await it.answer("What should be different?", "Use the path module");
    await verifiedPreview(it, "os.path.sep");
    await it.command("Rein: Apply the Proposal");
    await it.expectText(original.replace('"/"', "os.path.sep"));
    await undo(it, original);
  },

  async "a cancelled run stops"(it, world) {
    await it.showRuns();
    await instruct(it, "Think for ever");
    await it.runRow("Let me think about that").waitFor();
    await it.expectStatus("Rein: working");
    await it.shot("running");
    assert(!existsSync(world.hungUp));
    await it.notificationButton("Asking openai-compatible/scripted", "Cancel");
    await eventually("Rein to hang up on the model", () => existsSync(world.hungUp));
    await it.runRow(/Think for ever.*cancelled/).waitFor();
    await it.expectStatus("Rein");
  },

  async "a trusted .rein.toml makes commands wait for approval"(it) {
    await it.command("Rein: Trust This Project's .rein.toml…");
    await it.dialogButton("Trust");
    await it.notification("is trusted, until it changes");
    await instruct(it, "Replace old.py");
    await it.expectStatus("Rein: waiting for your answer");
    const first = await it.notification("? echo first");
    assert.equal(await first.locator(".notification-list-item-message a").count(), 0);
    await it.shot("approval");
    await it.notificationButton("? echo first", "Yes");
    await it.notification("? echo second");
    await it.status.click();
    await it.page.locator(".monaco-dialog-box").getByText("hidden on a second line").waitFor();
    await it.shot("approval-dialog");
    await it.dialogButton("No");
  },

  async "that run creates a file, and deletes another once it is ticked"(it, world) {
    await verifiedPreview(it, "MOST = 20");
    const deletion = it.previewRow("old.py").locator("input");
    assert(!(await deletion.isChecked()));
    await it.shot("files");
    await deletion.check();
    await it.previewButton("Apply");
    await it.runRow(/Replace old\.py.*verified, applied/).waitFor();
    assert(!existsSync(join(world.root, "old.py")));
    await eventually("the new file", () => onDisk(world, "limits.py") === "MOST = 20\n");
    await it.command("File: Save All Files");
  },

  async "past runs outlive the server"(it, world) {
    await it.showRuns();
    await restartServer(it, world);
    await it.runRow(/old\.py.*verified, applied$/).waitFor();
    await it.runRow(/Halve the tax.*discarded$/).waitFor();
    await it.expandRun(/names\.py.*unverified, partly applied$/);
    const changed = it.page.locator(".monaco-diff-editor .modified").getByText("LIMIT").last();
    await it.clickRunRow(/^names\.py$/, changed);
    await it.shot("past");
    await it.command("View: Close All Editors");
  },

  async "an answer is text, and another endpoint gets no key"(it, world) {
    await it.command("Rein: Choose a Model…");
    await chooseServer(it, world.otherModelUrl, "");
    await it.answer("gave no list", "other");
    await it.notification("the model is openai-compatible/other");
    await it.open("cart.py");
    await it.command("Rein: Ask a Question…");
    await it.answer("What do you want to know?", "What does total return?");
    const page = it.chat;
    await page.locator("strong", { hasText: "with tax" }).waitFor();
    await page.getByText("[run](command:workbench.action.closeAllEditors)").waitFor();
    assert.equal(await page.locator("main").locator("a, img, script").count(), 0);
    await it.shot("answer");
    await it.command("View: Close All Editors");
  },

  async "the picker lists models, with the key of that address alone"(it) {
    const keys: unknown[] = [];
    const server = createServer((request, response) => {
      keys.push([request.url, request.headers.authorization]);
      response.end(JSON.stringify({ data: [{ id: "small" }, { id: "large" }] }));
    });
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    await it.command("Rein: Choose a Model…");
    await it.pick("Ollama");
    await it.answer(
      "The server's address",
      `http://127.0.0.1:${String((server.address() as AddressInfo).port)}`,
    );
    await it.page.locator(".quick-input-list").getByText("small").waitFor();
    await it.page.keyboard.type("lar");
    await it.page.locator(".quick-input-list").getByText("As typed").waitFor();
    await it.page.keyboard.press("Enter");
    await it.notification("the model is ollama/large");
    assert.deepEqual(keys, [["/v1/models", undefined]]);

    await it.command("Rein: Choose a Model…");
    await it.page.keyboard.type("own coding");
    await it.pick("Your own coding agent");
    await it.pick("gemini");
    await it.notification("the model is agent/gemini");
  },

  async "a plan is amended, and the fix gets a regression test and a review"(it, world) {
    const workflows = { "rein.plan": true, "rein.review": true, "rein.addTest": true };
    await useModel(it, world, "thorough", workflows);
    await it.open("cart.py");
    await it.showRuns();
    await fixByKey(it, "rate");
    await it.chat.getByText("Drop the tax").waitFor();
    await it.shot("plan");
    await it.chat.getByRole("button", { name: "Change it…" }).click();
    await it.answer("What should be different?", "Keep the tax");
    await it.chat.getByText("Use the constant").waitFor();
    await it.chat.getByRole("button", { name: "Yes" }).click();
    await it.previewRow(/Rein: verified.*test_empty fails without the fix/).waitFor();
    await it.showRuns();
    await it.runRow("found no problems").waitFor();
    await it.shot("workflows");
    await it.previewButton("Discard");
    await it.command("View: Close All Editors");
  },

  async "the checks choose between two attempts"(it, world) {
    const attempts = world.workflowUrls
      .slice(1)
      .map((base_url, index) => ({ model: `openai-compatible/try-${String(index)}`, base_url }));
    const settings = { "rein.attempts": 2, "rein.settings": { roles: { attempts } } };
    await useModel(it, world, "twice", settings);
    await it.open("cart.py");
    await it.showRuns();
    await fixByKey(it, "rate");
    await verifiedPreview(it, "TAX_RATE");
    await it.runRow(/try-0, ended failed/).waitFor();
    await it.shot("attempts");
    await it.previewButton("Discard");
  },

  async "a review's findings are problems"(it, world) {
    await useModel(it, world, "critical", {});
    await it.command("Rein: Review the Uncommitted Change");
    await it.command("Problems: Focus on Problems View");
    await it.page.locator(".markers-panel").getByText("Nothing uses this limit").waitFor();
    await it.shot("review");
  },

  async "an unsaved change is checked, and its concern is a problem"(it, world) {
    await typeAtEnd(it, "import os  # noqa");
    await it.command("Rein: Check My Uncommitted Change");
    await it.page.locator(".markers-panel").getByText("concern: the added `# noqa`").waitFor();
    await it.shot("check");
    await it.command("File: Revert File");
    await it.expectText(onDisk(world, "cart.py"));
  },

  async "a flag is found on its line, and accepted"(it, world) {
    await it.command("View: Close All Editors");
    await useModel(it, world, "skipping", {});
    await it.showRuns();
    await instruct(it, "Make the suite green");
    await it.previewRow(/Rein: UNVERIFIED.*test_total_includes_tax is now skipped/).waitFor();
    const squiggle = it.page.locator(".monaco-diff-editor .modified .squiggly-error");
    await it.clickRunRow(/keeps a test from running.*test_cart\.py:6/, squiggle);
    await it.shot("flag");
    await it.page.locator(".statusbar").getByText("Accept the flags").click();
    await it.runRow(/^VERIFIED: .*1 flag allowed/).waitFor();
    await it.previewButton("Discard");
  },

  async "a question leads to a change, with a message on the way"(it, world) {
    await it.command("View: Close All Editors");
    await useModel(it, world, "talking", { "rein.baseUrl": world.chatUrl, "rein.preview": "diff" });
    await it.command("View: Toggle Panel Visibility");
    await it.page.locator(".pane-header", { hasText: "Runs" }).press("ArrowLeft");
    await it.open("cart.py");
    await it.goToProblem("rate");
    await it.command("Rein: New Conversation");
    await it.typeInChat("Who needs @TAX_R");
    await it.chat.getByRole("option", { name: "TAX_RATE" }).click();
    await it.page.keyboard.press("Enter");
    // The reply is still streaming, and ends once the next message has arrived.
    await it.chat.getByText("Only total").waitFor();
    await it.say("Then use it");
    await it.chat.getByText("waiting for the model's next step").waitFor();
    writeFileSync(join(world.scratch, "spoken"), "");
    await it.verdict("verified", "to review");
    await it.chat.getByText("You must also update the prices table.").waitFor();
    await it.proposed.getByText("TAX_RATE").last().waitFor();
    await it.proposed.locator(".squiggly-warning").first().waitFor();
    await it.shot("chat");
  },

  async "what is left of it, or made of it, gets its own verdict"(it) {
    await it.chat.locator("details.file .size").first().click();
    await it.chat.locator(".hunks li", { hasText: "sum(prices)" }).getByText("Drop").click();
    await it.verdict("static", "to review");
    await it.proposed.getByText("rate", { exact: true }).dblclick();
    await it.page.keyboard.insertText("TAX_RATE + 0");
    await it.page.keyboard.press("Control+S");
    await it.verdict("demonstrated", "to review");
  },

  async "it is applied, saved, and after a restart undone in every file"(it, world) {
    const original = onDisk(world, "cart.py");
    await it.chat.getByRole("button", { name: "Apply" }).click();
    await it.chat.getByText("Not saved: cart.py").waitFor();
    await it.chat.getByRole("button", { name: "Save" }).click();
    await eventually("the saved file", () => onDisk(world, "cart.py").includes("TAX_RATE + 0"));
    assert.equal(onDisk(world, "prices.py"), "def price() -> int:\n    return 3\n");

    await restartServer(it, world);
    await it.command("Rein: New Conversation");
    await it.command("Rein: Conversations…");
    await it.pick("Who needs @TAX_RATE");
    await it.verdict("verified", "applied");
    await it.chat.getByRole("button", { name: "Undo" }).click();
    await it.chat.locator(".question", { hasText: "prices.py" }).waitFor();
    await it.chat.getByRole("button", { name: "Yes" }).click();
    await it.verdict("verified", "undone");
    await it.chat.getByRole("button", { name: "Save" }).click();
    await eventually("the old file", () => onDisk(world, "cart.py") === original);
    assert(!existsSync(join(world.root, "prices.py")));
  },

  async "settings.json is checked against the server's schema"(it, world) {
    await it.command("View: Close All Editors");
    await it.command("Problems: Focus on Problems View");
    await useModel(it, world, "misspelt", { "rein.settings": { provider: { retrys: 1 } } });
    await it.page.keyboard.press("F1");
    await it.page.keyboard.type("Open Remote Settings (JSON)");
    await it.page.locator(".quick-input-widget").getByText("Remote Settings (JSON)").click();
    await it.page.locator(".markers-panel").getByText("Property retrys is not allowed").waitFor();
    await it.command("View: Close All Editors");
  },

  async "a server that cannot start names the setting"(it, world) {
    setSettings(world, { "rein.serverPath": join(world.scratch, "missing") });
    await it.notification("Correct or clear the setting rein.serverPath");
    await it.expectStatus("Rein: stopped");
    await it.shot("stopped");
  },
};
