// Prints `file:line: message` for each file that does not parse, and runs none of them.
//
// `node --check FILE` takes one file at a time, and passes a broken ES module whose package does
// not declare its type. So it is only asked where an error lies, with the type spelt out.

const { spawnSync } = require("node:child_process");
const { readFileSync } = require("node:fs");
const vm = require("node:vm");

const parsers = {
  commonjs: (text) => vm.compileFunction(text),
  module: (text) => new vm.SourceTextModule(text),
};

function parses(type, text) {
  try {
    parsers[type](text);
    return true;
  } catch {
    return false;
  }
}

function typesOf(file, text) {
  if (file.endsWith(".cjs")) return ["commonjs"];
  if (file.endsWith(".mjs")) return ["module"];
  const looksLikeModule = /^\s*(import\s*[\w{*"']|export\b)/m.test(text);
  return looksLikeModule ? ["module", "commonjs"] : ["commonjs", "module"];
}

for (const file of process.argv.slice(1)) {
  const input = readFileSync(file, "utf8").replace(/^\uFEFF?(#!.*)?/, "");
  const types = typesOf(file, input);
  if (types.some((type) => parses(type, input))) continue;
  const options = ["--check", "--no-warnings", `--input-type=${types[0]}`];
  const { stderr } = spawnSync(process.execPath, options, { input, encoding: "utf8" });
  const line = /^\[stdin\]:(\d+)/m.exec(stderr)?.[1] ?? 1;
  const message = /^SyntaxError: (.*)/m.exec(stderr)?.[1] ?? "The file does not parse";
  console.log(`${file}:${line}: ${message}`);
  process.exitCode = 1;
}
