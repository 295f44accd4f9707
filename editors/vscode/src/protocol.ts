// Rein's custom messages, as docs/lsp.md gives them.

import { NotificationType, RequestType } from "vscode-languageclient/node";

export type State =
  "running" | "pending" | "applying" | "applied" | "partly_applied" | "discarded" | "done";

export type ProposalState =
  "checking" | "pending" | "applied" | "partly_applied" | "undone" | "discarded";

export type Verdict = "verified" | "clean" | "unverified" | "failed" | "cancelled";

export interface Evidence {
  verdict: Verdict;
  strength: "static" | "tested" | "demonstrated" | null;
  checking: boolean;
  reason: string;
  concerns: unknown[];
  checks: { command: string; passed: boolean; tolerated: boolean; summary: string }[];
  notes: string[];
}

/** A flag, a concern, or a flag that the user has accepted. */
export interface Remark {
  label: "flagged" | "concern" | "allowed";
  kind: string;
  uri: string;
  path: string;
  line: number | null;
  message: string;
}

export interface Run {
  run: string;
  title: string;
  updated: string;
  time: string;
  word: string | null;
  state: State;
  proposalState: ProposalState | null;
  working: boolean;
  status: string;
  evidence: Evidence | null;
  summary: string[];
  remarks: Remark[];
  files: string[];
  isQuickFix: boolean;
  canRevise: boolean;
  canAllow: boolean;
}

export interface Hunk {
  id: string;
  line: number;
  added: number;
  removed: number;
  preview: string;
}

export interface Change {
  uri: string;
  path: string;
  before: string | null;
  after: string | null;
  hunks: Hunk[];
}

export interface Details extends Run {
  changes: Change[];
  answer: string | null;
  log: string[];
}

export interface Step {
  run: string;
  line: string | null;
  event: { event: string; text?: string };
}

export interface Prompt {
  prompt: string;
  options: string[];
}

export interface ThreadStep {
  title: string;
  output: string;
  failed: boolean;
}

export interface ChangedFile {
  path: string;
  size: string;
  hunks: Hunk[];
}

export interface Card {
  kind: "result";
  state: string | null;
  isCurrent: boolean;
  word: string;
  evidence: Evidence;
  remarks: Remark[];
  earlierWords: string | null;
  files: ChangedFile[];
  actions: { title: string; command: string }[];
}

export type Entry =
  | { kind: "user"; text: string; time: string | null; attachments: string[] }
  | { kind: "model"; name: string; text: string }
  | { kind: "steps"; title: string; steps: ThreadStep[] }
  | { kind: "notice"; text: string; isError: boolean }
  | Card;

export interface ThreadChange {
  run: string;
  isNew: boolean;
  from: number;
  entries: Entry[];
}

export interface Image {
  name: string;
  base64: string;
}

export interface Completions {
  word: string;
  items: { label: string; detail: string; text: string }[];
}

export interface WrittenFiles {
  files: { uri: string; isNew: boolean; isDeleted: boolean }[];
}

export const ThreadChanged = new NotificationType<ThreadChange>("rein/thread");
export const Draft = new NotificationType<{ text: string }>("rein/draft");
export const Written = new NotificationType<WrittenFiles>("rein/written");
export const Watch = new RequestType<{ run: string }, null, void>("rein/watch");
export const Complete = new RequestType<{ text: string }, Completions, void>("rein/complete");
export const RunChanged = new NotificationType<Run>("rein/run");
export const StepTaken = new NotificationType<Step>("rein/log");
export const Show = new NotificationType<Details>("rein/show");
export const Input = new RequestType<Prompt, string | null, void>("rein/input");
export const ListRuns = new RequestType<object, Run[], void>("rein/runs");
export const GetDetails = new RequestType<{ run: string }, Details, void>("rein/details");
