// VS Code's window, as a user works it. Every wait is for something on the screen.

import { join } from "node:path";

import type { FrameLocator, Locator, Page } from "playwright-core";

/** Only a test that is going to fail waits this long. */
export const PATIENCE_MS = Number(process.env.VSCODE_TEST_PATIENCE ?? 180) * 1000;
const RETRY_MS = 5000;

export class Workbench {
  readonly status: Locator;
  readonly preview: Locator;
  readonly chat: FrameLocator;
  /** The proposed side of each file in the review. */
  readonly proposed: Locator;
  private readonly quickInput: Locator;
  private readonly code: Locator;

  constructor(readonly page: Page) {
    page.setDefaultTimeout(PATIENCE_MS);
    this.status = page.locator('[id="rein.rein.status"]');
    this.preview = page.locator(".bulk-edit-panel");
    this.chat = page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
    this.proposed = page.locator(".multiDiffEditor .modified");
    this.quickInput = page.locator(".quick-input-widget");
    this.code = page.locator(".editor-group-container.active .editor-instance > .monaco-editor");
  }

  /** The palette closes if a view takes the focus just then, so it is opened until it is used. */
  async command(title: string): Promise<void> {
    const attempt = async () => {
      await this.page.keyboard.press("F1");
      await this.quickInput.locator("input[type=text]").fill(`>${title}`, { timeout: RETRY_MS });
      await this.pick(title, RETRY_MS);
      return true;
    };
    await eventually(`the command ${title}`, () => attempt().catch(() => false));
  }

  async pick(label: string, timeout = PATIENCE_MS): Promise<void> {
    const rows = this.quickInput.locator(".label-name");
    await rows.getByText(label, { exact: true }).first().click({ timeout });
  }

  /** Answers the input box whose prompt holds `prompt`. */
  async answer(prompt: string, text: string): Promise<void> {
    await this.quickInput.getByText(prompt).waitFor();
    await this.quickInput.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async open(name: string): Promise<void> {
    await this.command("View: Show Explorer");
    await this.page.getByRole("treeitem", { name }).first().dblclick();
    await this.code.and(this.page.locator(`[data-uri$="/${name}"]`)).waitFor();
  }

  /** Puts the cursor on `word`, once another server has marked the file. */
  async goToProblem(word: string): Promise<void> {
    await this.code.locator(".squiggly-error, .squiggly-warning").first().waitFor();
    await this.code.getByText(word).last().click();
  }

  async codeAction(title: string): Promise<void> {
    await this.page.keyboard.press("Control+Period");
    const rows = this.page.locator(".action-widget .monaco-list-row.action");
    await rows.getByText(title, { exact: true }).waitFor();
    // The menu ignores the mouse until that has moved, and the keyboard has no such rule.
    const focused = rows.and(this.page.locator(".focused")).locator(".title");
    for (let left = await rows.count(); (await focused.innerText()) !== title; left--) {
      if (left === 0) throw new Error(`cannot reach the action ${title}`);
      await this.page.keyboard.press("ArrowDown");
    }
    await this.page.keyboard.press("Enter");
  }

  /** Waits until the editor shows exactly `text`. */
  async expectText(text: string): Promise<void> {
    await eventually(`the editor to show:\n${text}`, async () => {
      const lines = await this.code
        .locator(".view-lines > .view-line")
        .evaluateAll((all) =>
          (all as HTMLElement[])
            .sort((a, b) => a.offsetTop - b.offsetTop)
            .map((it) => it.textContent),
        );
      return lines.join("\n").replaceAll("\u00a0", " ") === text;
    });
  }

  async focusCode(): Promise<void> {
    await this.code.locator(".view-line").first().click();
  }

  async expectStatus(text: string): Promise<void> {
    await eventually(
      `the status "${text}"`,
      async () => (await this.status.innerText()).trim() === text,
    );
  }

  async typeInChat(text: string): Promise<void> {
    await this.chat.getByLabel("Message to Rein").pressSequentially(text);
  }

  async say(text: string): Promise<void> {
    await this.typeInChat(text);
    await this.page.keyboard.press("Enter");
  }

  /** Waits until the chat's latest proposal has this verdict or strength, and this state, and the run has ended. */
  async verdict(word: string, state: string): Promise<void> {
    const heading = this.chat.locator(".card > header", { hasText: state });
    await heading.getByText(word, { exact: true }).waitFor();
    await this.chat.getByRole("button", { name: "Stop" }).waitFor({ state: "hidden" });
  }

  /** A row of the Refactor Preview. */
  previewRow(text: string | RegExp): Locator {
    return this.preview.locator(".monaco-list-row", { hasText: text });
  }

  async previewButton(name: "Apply" | "Discard"): Promise<void> {
    await this.preview.getByRole("button", { name, exact: true }).click();
    await this.preview.waitFor({ state: "hidden" });
  }

  /** Gives the Runs view the whole side bar, since a row out of sight is not in the page. */
  async showRuns(): Promise<void> {
    await this.command("Rein: Focus on Runs View");
    const header = this.page.locator(".pane-header", { hasText: "Chat" });
    // VS Code tells an extension that a new view is visible, even if it was collapsed as it loaded.
    if ((await header.getAttribute("aria-expanded")) === "true")
      await this.chat.getByLabel("Message to Rein").waitFor();
    // The key is lost if the Runs view takes the focus just then.
    const collapsed = header.and(this.page.locator('[aria-expanded="false"]'));
    await repeatUntil(collapsed, () => header.press("ArrowLeft"));
  }

  /** A row of the Runs view. */
  runRow(text: string | RegExp): Locator {
    return this.page
      .locator(".sidebar .customview-tree .monaco-list-row", { hasText: text })
      .first();
  }

  /** A click is lost if the view is redrawn under it, so this looks at what came of it. */
  async expandRun(text: RegExp): Promise<void> {
    const row = this.runRow(text);
    await eventually(`the open row ${String(text)}`, async () => {
      if ((await row.getAttribute("aria-expanded")) === "true") return true;
      await row.click();
      await this.page.keyboard.press("ArrowRight");
      return false;
    });
  }

  /** Clicks one of the buttons that a row of the Runs view shows under the mouse. */
  async runAction(text: string, name: string, effect: Locator): Promise<void> {
    await repeatUntil(effect, async () => {
      await this.runRow(text).hover();
      await this.runRow(text).getByRole("button", { name }).click({ timeout: RETRY_MS });
    });
  }

  async clickRunRow(text: RegExp, effect: Locator): Promise<void> {
    await repeatUntil(effect, () => this.runRow(text).click());
  }

  /** Finds it in the notification centre, since a toast hides itself after a while. */
  async notification(text: string): Promise<Locator> {
    const centre = this.page.locator(".notifications-center");
    const item = centre.locator(".notification-list-item", { hasText: text });
    await eventually(`the notification "${text}"`, async () => {
      // The centre closes whenever it becomes empty.
      if (!(await centre.isVisible()))
        await this.page.locator('[id="status.notifications"]').click();
      return item.isVisible();
    });
    return item;
  }

  async notificationButton(text: string, name: string): Promise<void> {
    const buttons = (await this.notification(text)).locator(".monaco-button");
    await buttons.filter({ hasText: name }).click();
  }

  async dialogButton(name: string): Promise<void> {
    await this.page
      .locator(".monaco-dialog-box")
      .getByRole("button", { name, exact: true })
      .click();
  }

  /** Keeps a picture for a person to look at, where VSCODE_TEST_SHOTS names a folder. */
  async shot(name: string): Promise<void> {
    const folder = process.env.VSCODE_TEST_SHOTS;
    if (folder) await this.page.screenshot({ path: join(folder, `${name}.png`) });
  }
}

export async function eventually(
  what: string,
  holds: () => boolean | Promise<boolean>,
): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`waited in vain for ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

/** VS Code drops a click on a tree's row if the tree is being redrawn just then. */
async function repeatUntil(effect: Locator, act: () => Promise<void>): Promise<void> {
  await eventually(String(effect), () =>
    act()
      .then(() => effect.waitFor({ timeout: RETRY_MS }))
      .then(
        () => true,
        () => false,
      ),
  );
}
