// Keeps the words of a model, a file or a compiler from acting as VS Code's markup.

const ZERO_WIDTH_SPACE = "\u200b";

/** A notification makes a link of `[label](command:…)`, and a label an icon of `$(name)`. */
export function inert(text: string): string {
  return text.replace(/([\]$])\(/g, `$1${ZERO_WIDTH_SPACE}(`);
}

export function shorten(text: string, maxLetters: number): string {
  const letters = Array.from(text);
  return letters.length > maxLetters ? `${letters.slice(0, maxLetters).join("").trimEnd()}…` : text;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
