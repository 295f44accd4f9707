#!/usr/bin/env node
// The `rein` command of the npm package. It runs the program from this platform's package.

import { spawn } from "node:child_process";
import { accessSync, constants as access } from "node:fs";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { isatty } from "node:tty";

const require = createRequire(import.meta.url);
const isWindows = process.platform === "win32";

/** @type {(message: string) => never} */
const fail = (message) => {
  console.error(`rein: ${message}`);
  process.exit(2);
};

/** @returns {string} */
function findProgram() {
  const platform = `${process.platform}-${process.arch}`;
  const name = `rein-lsp-${platform}`;
  try {
    return require.resolve(`${name}/rein${isWindows ? ".exe" : ""}`);
  } catch {
    /** @type {Record<string, string | undefined>} */
    const versions = require("./package.json").optionalDependencies;
    if (!versions[name]) fail(`there is no package for ${platform}; build Rein from source`);
    return fail(
      `the package ${name}, which holds the program, is not installed. Install ` +
        `${name}@${versions[name]}, or install rein-lsp again without --omit=optional.` +
        (process.platform === "linux" ? " It needs glibc, so npm skips it on musl (Alpine)." : ""),
    );
  }
}

/**
 * Runs the program as a child, relays signals to it, and ends in the same way as it does.
 * @param {string} program
 * @param {string[]} words
 */
function supervise(program, words) {
  /** @type {NodeJS.Signals[]} */
  const fromKeyboard = ["SIGINT", isWindows ? "SIGBREAK" : "SIGQUIT"];
  // A terminal signals the child too, and relaying would turn one Ctrl-C into two.
  const hasTerminal = [0, 1, 2].some((descriptor) => isatty(descriptor));
  for (const signal of fromKeyboard.concat("SIGTERM", "SIGHUP")) {
    const isShared = isWindows || (hasTerminal && fromKeyboard.includes(signal));
    process.on(signal, () => isShared || child.kill(signal));
  }

  const child = spawn(program, words, { stdio: "inherit" });
  child.on("error", (error) => fail(`cannot run ${program}: ${error.message}`));
  child.on("exit", (code, signal) => {
    if (!signal) process.exit(code ?? 1);
    process.removeAllListeners(signal);
    // This is the result for a signal that Node.js ignores, such as SIGPIPE.
    process.exitCode = 128 + constants.signals[signal];
    process.kill(process.pid, signal);
  });
}

const program = findProgram();
const words = process.argv.slice(2);
try {
  accessSync(program, access.X_OK);
} catch {
  fail(`${program} is not executable; install rein-lsp again`);
}
// npx exports its own options, and an `npx` in the project's checks would obey them.
if (process.env.npm_command === "exec") {
  for (const option of ["package", "call", "yes"]) delete process.env[`npm_config_${option}`];
}
// Since 22.15, Node.js can replace itself with the program, which leaves nothing to relay.
if (!isWindows && "execve" in process && typeof process.execve === "function") {
  process.execve(program, [program, ...words], process.env);
} else {
  supervise(program, words);
}
