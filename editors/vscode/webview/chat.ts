// The script of the chat's page. It shows the HTML that the extension sends, and reports what the user does.

import type { FromPage, ToPage } from "../src/chat/messages";
import type { Completions, Image } from "../src/protocol";

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  getState(): { draft: string } | undefined;
  setState(state: { draft: string }): void;
};

const vscode = acquireVsCodeApi();

function element(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no ${id}`);
  return found;
}

const [scroller, thread, list] = [element("scroller"), element("thread"), element("completions")];
const input = element("input") as HTMLTextAreaElement;
let images: Image[] = [];
let offered: (Completions & { index: number }) | undefined;
let shownActivity = "";

let viewHeight = scroller.clientHeight;

/** A reader who has scrolled up stays where they are. */
function keepingTheEndInView(change: () => void): void {
  const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - viewHeight < 40;
  change();
  viewHeight = scroller.clientHeight;
  if (wasAtEnd) scroller.scrollTop = scroller.scrollHeight;
}

function drawThread(from: number, html: string[]): void {
  for (const extra of [...thread.children].slice(from + html.length)) extra.remove();
  html.forEach((text, offset) => {
    const entry =
      thread.children[from + offset] ?? thread.appendChild(document.createElement("div"));
    const label = (it: Element) => it.querySelector("summary button")?.textContent ?? it.className;
    const opened = [...entry.querySelectorAll("details[open]")].map(label);
    entry.innerHTML = text;
    for (const it of entry.querySelectorAll("details"))
      it.open = label(it) !== "" && opened.includes(label(it));
  });
  element("welcome").hidden = thread.children.length > 0;
}

function drawImages(): void {
  const chips = images.map((image) => {
    const chip = Object.assign(document.createElement("button"), {
      className: "small",
      textContent: `${image.name} ×`,
    });
    chip.onclick = () => {
      images = images.filter((it) => it !== image);
      drawImages();
    };
    return chip;
  });
  element("images").replaceChildren(...chips);
}

function offer(completions: typeof offered): void {
  offered = completions?.items.length ? completions : undefined;
  const rows = (offered?.items ?? []).map(({ label, detail }, index) => {
    const row = Object.assign(document.createElement("li"), { role: "option", textContent: label });
    row.append(Object.assign(document.createElement("span"), { textContent: detail }));
    row.ariaSelected = String(index === offered?.index);
    row.onmousedown = (event) => {
      event.preventDefault();
      accept(index);
    };
    return row;
  });
  list.replaceChildren(...rows);
  list.hidden = !offered;
  rows[offered?.index ?? 0]?.scrollIntoView({ block: "nearest" });
}

function accept(index: number): void {
  const item = offered?.items[index];
  if (!offered || !item) return;
  const end = input.selectionStart;
  input.setRangeText(`${item.text} `, end - offered.word.length, end, "end");
  onInput();
}

function typed(): string {
  return input.value.slice(0, input.selectionStart);
}

function onInput(): void {
  keepingTheEndInView(() => {
    input.style.height = "auto";
    input.style.height = `${String(input.scrollHeight)}px`;
  });
  vscode.setState({ draft: input.value });
  offer(undefined);
  if (/(^|[\s(])@\S*$|^\/\S*$/.test(typed()))
    vscode.postMessage({ type: "complete", typed: typed() });
  reportInput();
}

function reportInput(): void {
  const hasFocus = document.hasFocus() && document.activeElement === input;
  vscode.postMessage({ type: "input", hasFocus, hasText: input.value !== "" });
}

function send(): void {
  if (!input.value.trim()) return;
  vscode.postMessage({ type: "send", text: input.value, images });
  [input.value, images] = ["", []];
  drawImages();
  onInput();
  scroller.scrollTop = scroller.scrollHeight;
}

/** Returns whether the key was for the list of completions, or sent the message. */
function takeKey({ key, shiftKey }: KeyboardEvent): boolean {
  if (offered && (key === "ArrowDown" || key === "ArrowUp")) {
    const count = offered.items.length;
    offer({ ...offered, index: (offered.index + (key === "ArrowDown" ? 1 : count - 1)) % count });
  } else if (offered && (key === "Tab" || key === "Enter")) accept(offered.index);
  else if (offered && key === "Escape") offer(undefined);
  else if (key === "Enter" && !shiftKey) send();
  else return false;
  return true;
}

function attach(files: FileList | undefined, event: Event): void {
  for (const file of [...(files ?? [])].filter((it) => it.type.startsWith("image/"))) {
    event.preventDefault();
    const reader = new FileReader();
    reader.onload = () => {
      images.push({ name: file.name, base64: (reader.result as string).replace(/^[^,]*,/, "") });
      drawImages();
    };
    reader.readAsDataURL(file);
  }
}

function receive(message: ToPage): void {
  switch (message.type) {
    case "thread":
      drawThread(message.from, message.html);
      break;
    case "state":
      // A button that is replaced under the mouse loses its click.
      if (shownActivity !== message.activity)
        element("activity").innerHTML = shownActivity = message.activity;
      element("context").textContent = message.context;
      element("stop").hidden = !message.isWorking;
      input.placeholder = message.isWorking
        ? "Add something; the model gets it at its next step"
        : "Ask, or say what to change";
      break;
    case "draft":
      if (!input.value.includes(message.text))
        input.value = [message.text, input.value].filter(Boolean).join("\n");
      onInput();
      break;
    case "image":
      images.push(message.image);
      drawImages();
      break;
    case "completions":
      if (message.typed === typed()) offer({ ...message.completions, index: 0 });
      break;
    case "focus":
      input.focus();
  }
}

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  keepingTheEndInView(() => {
    receive(data);
  });
});
window.addEventListener("resize", () => {
  keepingTheEndInView(() => undefined);
});
document.addEventListener("click", (event) => {
  const pressed = (event.target as Element).closest<HTMLElement>("[data-action]");
  if (!pressed) return;
  // A link in a fold's heading does not open the fold.
  event.preventDefault();
  // The new verdict comes at the end of the thread.
  if (pressed.dataset.action === "drop") scroller.scrollTop = scroller.scrollHeight;
  vscode.postMessage({ type: "press", data: Object.fromEntries(Object.entries(pressed.dataset)) });
});
input.addEventListener("keydown", (event) => {
  if (!event.isComposing && takeKey(event)) event.preventDefault();
});
input.addEventListener("paste", (event) => {
  attach(event.clipboardData?.files, event);
});
input.addEventListener("drop", (event) => {
  attach(event.dataTransfer?.files, event);
});
input.addEventListener("input", onInput);
input.addEventListener("focus", reportInput);
input.addEventListener("blur", reportInput);
element("send").addEventListener("click", send);
input.value = vscode.getState()?.draft ?? "";
vscode.postMessage({ type: "ready" });
