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

export interface Change {
  uri: string;
  path: string;
  before: string | null;
  after: string | null;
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

export const RunChanged = new NotificationType<Run>("rein/run");
export const StepTaken = new NotificationType<Step>("rein/log");
export const Show = new NotificationType<Details>("rein/show");
export const Input = new RequestType<Prompt, string | null, void>("rein/input");
export const ListRuns = new RequestType<object, Run[], void>("rein/runs");
export const GetDetails = new RequestType<{ run: string }, Details, void>("rein/details");
