// What the extension and the chat's page say to each other.

import type { Completions, Image } from "../protocol";

export type ToPage =
  /** Replaces the thread's entries from `from` on. */
  | { type: "thread"; from: number; html: string[] }
  /** `activity` is HTML too: the present step, open questions, and unsaved files. */
  | { type: "state"; activity: string; isWorking: boolean; context: string }
  | { type: "draft"; text: string }
  | { type: "image"; image: Image }
  | { type: "completions"; typed: string; completions: Completions }
  | { type: "focus" };

export type FromPage =
  | { type: "ready" }
  | { type: "send"; text: string; images: Image[] }
  | { type: "complete"; typed: string }
  | { type: "input"; hasFocus: boolean; hasText: boolean }
  /** A button was pressed. These are its `data-` attributes. */
  | { type: "press"; data: Partial<Record<string, string>> };
