// Builds the .vsix, with the server inside.

import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";

import { pack } from "./vsix.mjs";

/** @typedef {{ $ref?: string, definitions: Record<string, object>, [key: string]: unknown }} Schema */

/** @type {(json: string, revive?: (key: string, value: Schema | null) => unknown) => Schema} */
const parse = JSON.parse;

const USAGE =
  "npm run package -- [--binary FILE] [--licenses FILE] [--target VSCODE_TARGET] [--out FILE]";
const HOST = `${process.platform}-${process.arch === "arm" ? "armhf" : process.arch}`;

/** npm runs a script in the package's folder, but a path is relative to where the user stands. */
const fromUser = (/** @type {string} */ path) => resolve(process.env.INIT_CWD ?? ".", path);

function buildServer() {
  const cargo = ["build", "--release", "--locked", "--message-format=json-render-diagnostics"];
  const messages = execFileSync("cargo", cargo, {
    cwd: "../..",
    encoding: "utf8",
    maxBuffer: Infinity,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const executable = /"executable":("(?:[^"\\]|\\.)*")/.exec(messages)?.[1];
  if (!executable) throw new Error("cargo built no program");
  return String(JSON.parse(executable));
}

/** With the server's schema, `rein.settings` is completed and checked as the user types it. */
function manifest() {
  const text = readFileSync("../../docs/settings.schema.json", "utf8");
  const { definitions } = parse(text);
  /** VS Code follows no `$ref` in a setting. @type {(json: string) => Schema} */
  const inlined = (json) =>
    parse(json, (_, value) => {
      const name = value?.$ref?.split("/").at(-1);
      if (!name) return value;
      return { ...inlined(JSON.stringify(definitions[name])), ...value, $ref: undefined };
    });
  const { properties, additionalProperties } = inlined(text);
  return parse(readFileSync("package.json", "utf8"), (key, value) =>
    key === "rein.settings" ? { ...value, properties, additionalProperties } : value,
  );
}

async function main() {
  const text = /** @type {const} */ ({ type: "string" });
  const { values } = parseArgs({
    options: { binary: text, licenses: text, target: text, out: text },
  });
  const target = values.target ?? HOST;
  if (target !== HOST && !values.binary) {
    throw new Error(`this machine is ${HOST}, so give the server for ${target} with --binary`);
  }
  const binary = values.binary ? fromUser(values.binary) : buildServer();
  if (!statSync(binary, { throwIfNoEntry: false })?.isFile()) {
    throw new Error(`there is no server at ${binary}`);
  }
  await pack({
    entry: "src/extension.ts",
    pages: ["webview/chat.ts"],
    manifest: manifest(),
    files: {
      "README.md": "README.md",
      LICENSE: "../../LICENSE",
      ...(values.licenses && { "THIRD-PARTY-LICENSES": fromUser(values.licenses) }),
      media: "media",
      walkthrough: "walkthrough",
      [target.startsWith("win32") ? "bin/rein.exe" : "bin/rein"]: binary,
    },
    out: values.out ? fromUser(values.out) : resolve(`rein-${target}.vsix`),
    target,
  });
}

try {
  await main();
} catch (error) {
  console.error(
    `error: ${error instanceof Error ? error.message : String(error)}\nusage: ${USAGE}`,
  );
  process.exitCode = 2;
}
