// Usage: npm-manifest.mjs VERSION SUMMARY [PLATFORM]
// Prints the package.json of one platform's npm package, or else of the main package.

const [version, description, platform] = process.argv.slice(2);
const platforms = ["linux", "darwin", "win32"].flatMap((os) => [`${os}-x64`, `${os}-arm64`]);
const [os, cpu] = platform?.split("-") ?? [];

const own = platform
  ? {
      name: `rein-lsp-${platform}`,
      os: [os],
      cpu: [cpu],
      libc: os === "linux" ? ["glibc"] : undefined,
      // Yarn cannot run a program that it keeps in a zip file.
      preferUnplugged: true,
    }
  : {
      name: "rein-lsp",
      bin: { rein: "rein.mjs", "rein-lsp": "rein.mjs" },
      engines: { node: ">=18" },
      optionalDependencies: Object.fromEntries(platforms.map((it) => [`rein-lsp-${it}`, version])),
    };
console.log(JSON.stringify({ ...own, version, description, license: "MIT" }, null, 2));
