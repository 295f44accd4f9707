// A thread's entries as HTML.
//
// Invariant: every text is escaped. In the model's Markdown, links, images and HTML stay as written.

import MarkdownIt from "markdown-it";

import type { Card, ChangedFile, Entry, Remark, ThreadStep } from "../protocol";

const markdown = new MarkdownIt({ html: false }).disable([
  "link",
  "image",
  "autolink",
  "reference",
]);
export const escape = markdown.utils.escapeHtml;

/** Code such as `src/a.rs:12` leads to that place. */
markdown.renderer.rules.code_inline = (tokens, index) => {
  const text = tokens[index]?.content ?? "";
  const [, path, line] = /^([\w./-]+\.\w+):(\d+)(?:-\d+)?$/.exec(text) ?? [];
  const code = `<code>${escape(text)}</code>`;
  return path && line ? button(code, { action: "open", path, line }, "link") : code;
};

export function button(html: string, data: Record<string, string>, style = ""): string {
  const attributes = Object.entries(data).map(([key, value]) => ` data-${key}="${escape(value)}"`);
  return `<button class="${style}"${attributes.join("")}>${html}</button>`;
}

export function render(entry: Entry): string {
  switch (entry.kind) {
    case "user": {
      const facts = [
        "You",
        entry.time ?? "waiting for the model's next step",
        ...entry.attachments,
      ];
      return `<section class="user"><header>${escape(facts.join(" · "))}</header><p>${escape(entry.text)}</p></section>`;
    }
    case "model":
      return words(`The model · ${entry.name.replace(/^[^/]*\//, "")}`, entry.text);
    case "steps":
      return `<details class="steps"><summary>${escape(entry.title)}</summary>${entry.steps.map(step).join("")}</details>`;
    case "notice":
      return `<p class="notice${entry.isError ? " failed" : ""}">${escape(entry.text)}</p>`;
    case "result":
      return card(entry);
  }
}

/** Rein's own sentences mark code with backticks, and have no other Markdown. */
function withCode(text: string): string {
  return escape(text).replace(/`([^`]+)`/g, "<code>$1</code>");
}

function words(heading: string, text: string): string {
  return `<section class="model"><header>${escape(heading)}</header>${markdown.render(text)}</section>`;
}

function step({ title, output, failed }: ThreadStep): string {
  const label = `<span class="${failed ? "failed" : ""}">${escape(title)}</span>`;
  return output
    ? `<details><summary>${label}</summary><pre>${escape(output)}</pre></details>`
    : `<p>${label}</p>`;
}

function card(it: Card): string {
  const { checks, notes, strength, reason } = it.evidence;
  const heading = [
    `<b class="verdict ${escape(it.word)}">${escape(it.word)}</b>`,
    it.isCurrent && strength && `<span>${escape(strength)}</span>`,
    it.state && `<span class="state">${escape(it.state)}</span>`,
  ];
  const checkRows = checks.map(({ command, passed, tolerated, summary }) => {
    const [style, mark] = !passed
      ? ["failed", "✗"]
      : tolerated
        ? ["concern", "!"]
        : ["verified", "✓"];
    return `<li><b class="${style}">${mark}</b> <code>${escape(command)}</code> ${escape(summary)}</li>`;
  });
  const evidence = [...checkRows, ...notes.map((note) => `<li>${withCode(note)}</li>`)].join("");
  const body = [
    `<ul class="reason">${reason
      .split("; ")
      .map((part) => `<li>${withCode(part)}</li>`)
      .join("")}</ul>`,
    ...it.remarks.map((each) => remark(each, it)),
    evidence && `<details><summary>Checks and notes</summary><ul>${evidence}</ul></details>`,
    ...it.files.map((each) => file(each, it)),
  ].join("");
  const actions = it.actions.map(({ title, command }) => {
    // Only a verified change invites the click.
    const isMain = command === "rein.apply" && it.word === "verified";
    return button(escape(title), { action: "command", command }, isMain ? "main" : "");
  });
  const top = heading.filter(Boolean).join(" ");
  const whole = it.isCurrent
    ? `<header>${top}</header>${body}`
    : `<details><summary>${top}</summary>${body}</details>`;
  const earlier =
    it.earlierWords && it.isCurrent ? words("The model, before your change", it.earlierWords) : "";
  return `${earlier}<section class="card">${whole}<footer>${actions.join("")}</footer></section>`;
}

function remark({ label, path, line, message }: Remark, { isCurrent }: Card): string {
  const place = escape(line ? `${path}:${String(line)}` : path);
  const link = isCurrent
    ? button(place, { action: "compare", path, line: String(line ?? 1) }, "link")
    : place;
  return `<p class="remark ${label}"><b>${label}</b> ${link} ${withCode(message)}</p>`;
}

function file({ path, size, hunks }: ChangedFile, { isCurrent }: Card): string {
  const name = isCurrent ? button(escape(path), { action: "compare", path }, "link") : escape(path);
  const label = `${name} <span class="size">${escape(size)}</span>`;
  if (hunks.length === 0) return `<p class="file">${label}</p>`;
  const rows = hunks.map(({ id, line, preview }) => {
    const place = { action: "compare", path, line: String(line) };
    const text = button(`${String(line)}: <code>${escape(preview)}</code>`, place, "link");
    return `<li>${text}${button("Drop", { action: "drop", hunk: id }, "small")}</li>`;
  });
  return `<details class="file"><summary>${label}</summary><ul class="hunks">${rows.join("")}</ul></details>`;
}
