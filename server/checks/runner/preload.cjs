// Node loads this before each program. It makes a test runner report every test to `results`, beside
// this file, and go on after a failure. For Mocha, this file is also the reporter.
"use strict";

const fs = require("fs");
const path = require("path");

const RUNNERS = {
  vitest: /\/vitest\/vitest\.mjs$/,
  jest: /\/(jest(-cli)?\/bin\/jest(\.js)?|react-scripts\/scripts\/test(\.js)?)$/,
  mocha: /\/mocha\/bin\/_?mocha(\.js)?$/,
  ava: /\/ava\/(entrypoints\/)?cli\.m?js$/,
};

/** With these, a runner runs no test. */
const IDLE = ["--version", "--help", "--listTests", "--showConfig", "--clearCache", "bench", "list"];

/** @param {string} extension */
function resultFile(extension) {
  return path.join(__dirname, "results", `${process.hrtime.bigint()}.${extension}`);
}

/**
 * @param {string} runner
 * @param {string[]} given
 */
function reportingOptions(runner, given) {
  if (runner === "mocha") return ["--reporter", __filename, "--no-bail"];
  if (runner === "ava") return ["--tap", "--no-fail-fast"];
  const file = resultFile("json");
  // A file that stays empty shows that the runner ended early.
  if (!given.includes("--passWithNoTests")) fs.writeFileSync(file, "");
  if (runner === "jest") return ["--json", `--outputFile=${file}`, "--no-bail"];
  return ["--reporter=default", "--reporter=json", `--outputFile.json=${file}`, "--bail=0"];
}

/**
 * @param {string | undefined} runner
 * @param {string[]} given
 */
function withoutClashes(runner, given) {
  // Mocha takes one reporter.
  const valued = runner === "mocha" ? /^(--reporter|-R)(=|$)/ : /^--outputFile/;
  return given.filter((word, index) => {
    const previous = given[index - 1] ?? "";
    const isValue = (valued.test(previous) && !previous.includes("=")) || (previous === "--bail" && /^\d+$/.test(word));
    return !isValue && !valued.test(word) && !/^--(bail|fail-fast)\b/.test(word);
  });
}

function instrument() {
  const script = process.argv[1] ?? "";
  const program = (fs.existsSync(script) ? fs.realpathSync(script) : script).replace(/\\/g, "/");
  const runner = Object.entries(RUNNERS).find(([, pattern]) => pattern.test(program))?.[0];
  const given = withoutClashes(runner, process.argv.slice(2));
  if (!runner || given.some((word) => IDLE.includes(word))) return;
  // A runner that the tests start is no part of the suite.
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS?.replace(/--require "[^"]*preload\.cjs" ?/, "") ?? "";
  const end = given.includes("--") ? given.indexOf("--") : given.length;
  given.splice(end, 0, ...reportingOptions(runner, given));
  process.argv.splice(2, Infinity, ...given);
}

/**
 * @typedef {{ file?: string, type: string, titlePath(): string[] }} Runnable
 * @param {import("events").EventEmitter} runner
 */
function MochaReporter(runner) {
  const descriptor = fs.openSync(resultFile("records"), "a");
  /** @type {Map<string, number>} */
  const seen = new Map();
  /** @param {object} fields */
  const record = (fields) => fs.writeSync(descriptor, JSON.stringify(fields) + "\n");
  /** @param {string} ending */
  const listener = (ending) => (/** @type {Runnable} */ test, /** @type {Error=} */ error) => {
    const file = path.relative(".", test.file ?? ".").replace(/\\/g, "/");
    const id = [file, ...test.titlePath()].join("::");
    const detail = error ? String(error.stack ?? error) : "";
    if (error) console.log(`FAIL ${id}\n${detail}\n`);
    // A hook that fails keeps the rest of its tests from running.
    if (test.type === "hook") return record({ kind: "unloaded", id: file, detail });
    const number = (seen.get(id) ?? 0) + 1;
    seen.set(id, number);
    return record({ kind: "test", id: number > 1 ? `${id}[${number}]` : id, ending, detail });
  };
  const root = process.cwd();
  runner.on("pass", listener("passed"));
  runner.on("fail", listener("failed"));
  runner.on("pending", listener("skipped"));
  runner.on("end", () => record({ kind: "finished", root }));
}

if (require("worker_threads").isMainThread) instrument();
module.exports = MochaReporter;
