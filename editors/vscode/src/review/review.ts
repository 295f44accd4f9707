// A proposal as a diff of all its files. The proposed side can be edited, and the server checks what is saved.

import * as vscode from "vscode";

import type { Change, Details, Hunk } from "../protocol";
import { isWritten, type Runs } from "../runs";
import { documentOf, ProposalFiles, SCHEME } from "./files";
import { Marks } from "./marks";

/** The API does not tell whose a tab with several diffs is, so its label must. */
const LABELS = { pending: "Rein's proposal", written: "Rein's change" };
const REFRESH_MS = 300;

export class Review implements vscode.Disposable {
  private shown: Details | undefined;
  private readonly files = new ProposalFiles();
  private readonly marks = new Marks();
  private timer: NodeJS.Timeout | undefined;
  private readonly parts = [
    this.marks,
    vscode.workspace.registerFileSystemProvider(SCHEME, this.files, { isCaseSensitive: true }),
    vscode.window.tabGroups.onDidChangeTabs(this.onTabs.bind(this)),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => {
      // If the server refused the edit, the text must go back to what Apply would write.
      if (uri.scheme === SCHEME) this.refreshSoon();
    }),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (
        this.shown?.changes.some(
          ({ uri }) => vscode.Uri.parse(uri).toString() === document.uri.toString(),
        )
      )
        this.refreshSoon();
    }),
  ];

  constructor(private readonly runs: Runs) {
    runs.onDidChange(() => {
      const run = this.shown && runs.get(this.shown.run);
      if (!this.shown || (run?.state === this.shown.state && run.status === this.shown.status))
        return;
      // A question about the proposal leaves it on the screen.
      if (run?.state === "pending") this.refreshSoon();
      else if (run?.state !== "running" && run?.state !== "applying") void this.close();
      this.onTabs();
    });
  }

  /** The run whose diff is in front. */
  get run(): string | undefined {
    return this.tabs().some((tab) => tab.isActive && tab.group.isActive)
      ? this.shown?.run
      : undefined;
  }

  /** Whether this very set of files is open already, so that showing it takes no new tab. */
  has(details: Details): boolean {
    const key = (it: Details) =>
      JSON.stringify([it.run, isWritten(it), it.changes.map(({ path }) => path)]);
    return this.tabs().length > 0 && this.shown !== undefined && key(this.shown) === key(details);
  }

  async show(details: Details, wish: "reveal" | "update"): Promise<void> {
    if (this.has(details) && (wish === "update" || this.run)) {
      this.load(details);
      return;
    }
    await this.close();
    const files = this.load(details).map(({ change, before, after }) => [
      vscode.Uri.parse(change.uri),
      change.before === null ? undefined : before,
      change.after === null ? undefined : after,
    ]);
    await vscode.commands.executeCommand(
      "vscode.changes",
      LABELS[isWritten(details) ? "written" : "pending"],
      files,
    );
  }

  /** Opens one file's diff, at a line of the proposed text. */
  async compare(run: string, path: string, line: number | undefined): Promise<void> {
    const details = await this.runs.details(run);
    if (!details) return;
    if (this.shown?.run !== run) await this.close();
    const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
    const file = this.load(details).find(({ change }) => change.path === path);
    const other = details.remarks.find((remark) => remark.path === path);
    const title = `${LABELS[isWritten(details) ? "written" : "pending"]}: ${path}`;
    if (file)
      await vscode.commands.executeCommand("vscode.diff", file.before, file.after, title, {
        selection,
      });
    else if (other)
      await vscode.window.showTextDocument(vscode.Uri.parse(other.uri), { selection });
  }

  /** Saves the user's edits to this run's proposed text. Returns whether there were any. */
  async saveEdits(run: unknown): Promise<boolean> {
    const edited = this.shown && this.shown.run === run ? this.edited() : [];
    for (const document of edited) await document.save();
    return edited.length > 0;
  }

  async dropHunkAtCursor(): Promise<void> {
    const [editor, shown] = [vscode.window.activeTextEditor, this.shown];
    const change = shown?.changes.find(
      (it) => uriOf(shown, it, "after").toString() === editor?.document.uri.toString(),
    );
    if (!editor || !shown || !change) throw new Error("click in a hunk of the proposed text first");
    if (editor.document.isDirty) throw new Error("save your edits to this file first");
    const line = editor.selection.active.line + 1;
    const distance = (it: Hunk) =>
      Math.max(it.line - line, line - (it.line + Math.max(it.added, 1) - 1), 0);
    const [hunk] = change.hunks
      .filter((it) => distance(it) <= 3)
      .sort((a, b) => distance(a) - distance(b));
    if (!hunk) throw new Error("there is no hunk at the cursor");
    await vscode.commands.executeCommand("rein.amend", { run: shown.run, hunks: [hunk.id] });
  }

  dispose(): void {
    for (const part of this.parts) part.dispose();
  }

  private load(details: Details) {
    this.shown = details;
    const amend = (path: string) => async (text: string, base: string) => {
      if (this.runs.get(details.run)?.state !== "pending")
        throw new Error("the proposal is not pending; wait for the model, or revert the file");
      await vscode.commands.executeCommand("rein.amend", {
        run: details.run,
        files: [{ path, text, base }],
      });
    };
    const files = details.changes.map((change) => ({
      change,
      before: this.files.put(uriOf(details, change, "before"), change.before ?? ""),
      after: this.files.put(
        uriOf(details, change, "after"),
        change.after ?? "",
        isWritten(details) ? undefined : amend(change.path),
      ),
    }));
    const remarksOn = ({ path }: Change) =>
      details.remarks.filter((remark) => remark.path === path);
    this.marks.set(
      files.map(({ change, after }) => ({
        uri: after,
        text: change.after ?? "",
        remarks: remarksOn(change),
      })),
    );
    return files;
  }

  private refreshSoon(): void {
    clearTimeout(this.timer);
    const refresh = async () => {
      const details = this.shown && (await this.runs.details(this.shown.run));
      if (
        details?.state !== "pending" ||
        details.run !== this.shown?.run ||
        this.tabs().length === 0
      )
        return;
      if (this.has(details) || this.run) await this.show(details, "update");
      else await this.close();
    };
    this.timer = setTimeout(() => void refresh().catch(() => undefined), REFRESH_MS);
  }

  private edited(): vscode.TextDocument[] {
    const { shown } = this;
    return (shown?.changes ?? [])
      .flatMap((it) => (shown && documentOf(uriOf(shown, it, "after"))) ?? [])
      .filter((it) => it.isDirty);
  }

  private async close(): Promise<void> {
    this.shown = undefined;
    this.marks.set([]);
    await vscode.window.tabGroups.close(this.tabs(), true);
    this.files.prune();
  }

  private tabs(): vscode.Tab[] {
    const all = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    return all.filter(({ label }) => Object.values(LABELS).some((it) => label.startsWith(it)));
  }

  private onTabs(): void {
    const isPending = this.run !== undefined && this.runs.get(this.run)?.state === "pending";
    void vscode.commands.executeCommand("setContext", "rein.isReviewing", isPending);
  }
}

/** A written change has addresses of its own, since a file cannot turn read-only while it is open. */
function uriOf(details: Details, { path }: Change, side: "before" | "after"): vscode.Uri {
  const query = [details.run, side, isWritten(details) ? "written" : "pending"].join("-");
  return vscode.Uri.from({ scheme: SCHEME, path: `/${path}`, query });
}
