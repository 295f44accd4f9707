// Installs the locked dependencies, unless they are there already.

import { execSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync } from "node:fs";

const [wanted, installed] = ["package-lock.json", "node_modules/.installed-lock.json"];

if (!existsSync(installed) || !readFileSync(installed).equals(readFileSync(wanted))) {
  execSync("npm ci --ignore-scripts --loglevel=error", { stdio: ["ignore", 2, 2] });
  copyFileSync(wanted, installed);
}
