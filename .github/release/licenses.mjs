// Prints the licences of the crates in a binary, which must travel with their code.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const [manifest, target] = process.argv.slice(2);
const cargo = (...words) =>
  execFileSync("cargo", [...words, "--locked", "--manifest-path", manifest], {
    encoding: "utf8",
    maxBuffer: Infinity,
  });

const tree = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", `--target=${target}`);
const linked = new Set(tree.match(/^\S+ v\S+/gm));
const { packages } = JSON.parse(
  cargo("metadata", "--format-version=1", `--filter-platform=${target}`),
);

for (const { name, version, license, source, manifest_path } of packages) {
  if (!source || !linked.has(`${name} v${version}`)) continue;
  console.log(`==== ${name} ${version} (${license})\n`);
  const folder = dirname(manifest_path);
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name)) {
      console.log(readFileSync(join(folder, entry.name), "utf8"));
    }
  }
}
