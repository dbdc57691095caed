// Generates pages with the built binaries, and opens them in Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const buildDirectory = process.env.TILTYARD_BUILD ?? fileURLToPath(new URL("../../target/debug", import.meta.url));
const candidatePaths = process.env.PATH.split(delimiter).map((directory) => join(directory, "chromium"));
const executablePath = process.env.CHROMIUM ?? candidatePaths.find(existsSync);
assert.ok(executablePath, "chromium is not on PATH; install it, or set CHROMIUM to a browser's path");

export const tempDirectory = mkdtempSync(join(tmpdir(), "tiltyard-"));
const browserArguments = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
const browser = await chromium.launch({ executablePath, args: browserArguments });
after(async () => {
  await browser.close();
  rmSync(tempDirectory, { recursive: true });
});

/** Runs a built binary in the temporary directory. */
export function runProgram(program, ...programArguments) {
  execFileSync(join(buildDirectory, program), programArguments, { cwd: tempDirectory, stdio: "pipe" });
}

/** Opens `path` and passes the page to `checkPage`. Fails on a console error, a dialog, another request or horizontal overflow. */
export async function withPage(path, width, checkPage) {
  const url = pathToFileURL(join(tempDirectory, path)).href;
  const page = await browser.newPage({ viewport: { width, height: 800 }, offline: true });
  const errors = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("dialog", (dialog) => errors.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url() !== url && errors.push(`a request for ${request.url()}`));
  await page.goto(url);
  await checkPage(page);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "the page overflows horizontally");
  await page.close();
  assert.deepEqual(errors, []);
}
