// Opens a headless Chromium on a page that has three.js. Files come straight from disk; nothing listens on a port.

import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const SITE = "http://localhost";

function findBrowser() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = process.env.CHROMIUM ?? folders.flatMap((at) => names.map((name) => join(at, name))).find(existsSync);
  if (!found) throw new Error("No Chromium on PATH; install it, or set CHROMIUM to its path.");
  return found;
}

/**
 * @param {{baked: string, textures: string}} made The folders that the page sees as /baked and /textures.
 * @param {(page: import("playwright-core").Page) => Promise<void>} work
 */
export async function withPage(made, work) {
  /** @type {Record<string, string>} */
  const folders = {
    baked: resolve(made.baked),
    textures: resolve(made.textures),
    sources: join(HERE, "../../assets-src"),
    page: join(HERE, "page"),
    shaders: join(HERE, "../../shaders"),
    three: join(HERE, "node_modules/three"),
  };
  const args = ["--enable-unsafe-swiftshader", "--disable-quic", "--disable-background-networking"];
  const browser = await chromium.launch({ executablePath: findBrowser(), args });
  try {
    const page = await browser.newPage({ viewport: { width: 960, height: 540 } });
    page.on("console", (message) => {
      if (message.type() !== "error") return;
      console.log(`FAIL the page said: ${message.text()}`);
      process.exitCode = 1;
    });
    await page.route(`${SITE}/**`, (route) => {
      const [, top, ...rest] = decodeURIComponent(new URL(route.request().url()).pathname).split("/");
      const path = join(folders[top] ?? HERE, ...rest);
      return existsSync(path) ? route.fulfill({ path }) : route.fulfill({ status: 404 });
    });
    await page.goto(`${SITE}/page/index.html`);
    await work(page);
  } finally {
    await browser.close();
  }
}

/**
 * Calls a function that one of the scripts in page/ exports.
 * @param {import("playwright-core").Page} page
 * @param {string} script
 * @param {string} name
 * @param {unknown[]} values
 * @returns {Promise<any>}
 */
export function call(page, script, name, ...values) {
  return page.evaluate(
    async ({ script, name, values }) => (await import(`/page/${script}`))[name](...values),
    { script, name, values },
  );
}
