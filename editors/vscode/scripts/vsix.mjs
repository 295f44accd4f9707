// Bundles an extension, and packs it with its files.

import { chmod, cp, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

/**
 * @param {object} extension
 * @param {string} extension.entry The source of `dist/extension.js`.
 * @param {string[]} [extension.pages] The sources of the scripts that run in webviews.
 * @param {object} extension.manifest
 * @param {Record<string, string>} extension.files The source of each path in the package.
 * @param {string} extension.out
 * @param {string} [extension.target]
 */
export async function pack({ entry, pages = [], manifest, files, out, target }) {
  const stage = await mkdtemp(join(tmpdir(), "rein-vsix-"));
  try {
    const { metafile } = await build({
      metafile: true,
      entryPoints: [entry],
      outfile: join(stage, "dist/extension.js"),
      bundle: true,
      minify: true,
      platform: "node",
      target: "node20",
      external: ["vscode"],
    });
    await build({ entryPoints: pages, outdir: join(stage, "dist"), bundle: true, minify: true });
    await writeFile(join(stage, "dist/licenses.txt"), await licenses(Object.keys(metafile.inputs)));
    await writeFile(join(stage, "package.json"), JSON.stringify(manifest));
    for (const [path, source] of Object.entries(files)) {
      await cp(source, join(stage, path), { recursive: true, dereference: true });
      // A binary that comes from a CI artifact has lost its mode.
      if (path.startsWith("bin/")) await chmod(join(stage, path), 0o755);
    }
    await createVSIX({
      cwd: stage,
      packagePath: out,
      target,
      dependencies: false,
      allowMissingRepository: true,
      skipLicense: !("LICENSE" in files),
    });
  } finally {
    await rm(stage, { recursive: true, force: true });
  }
}

/**
 * The licences of the packages that were bundled, which must travel with their code.
 * @param {string[]} sources
 */
async function licenses(sources) {
  const folders = sources.flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  let text = "";
  for (const folder of new Set(folders)) {
    for (const name of (await readdir(folder)).filter((it) => /^licen[cs]e/i.test(it))) {
      text += `${folder}\n\n${await readFile(join(folder, name), "utf8")}\n\n`;
    }
  }
  return text;
}
