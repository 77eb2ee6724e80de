import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const WAIT_MS = 20_000;

function findChromium(): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const found = process.env.CHROMIUM ?? NAMES.flatMap((name) => folders.map((dir) => join(dir, name))).find(existsSync);
  assert.ok(found, "Chromium is not on PATH. Install it, or set CHROMIUM to its path.");
  return found;
}

interface Options extends BrowserContextOptions {
  /** The one kind of console error that the test provokes on purpose. */
  provokes?: RegExp;
}

type WithPage = (story: (page: Page) => Promise<void>, options?: Options) => Promise<void>;

/** Each story gets a fresh profile with no internet, and fails on a console error or a request that leaves loopback. */
export async function startBrowser(): Promise<WithPage> {
  const browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-quic"] });
  after(() => browser.close());

  return async (story, { provokes, ...options } = {}) => {
    const context = await browser.newContext({ locale: "en-US", ...options });
    const complaints: string[] = [];
    context.setDefaultTimeout(WAIT_MS);
    context.on("weberror", (error) => complaints.push(String(error.error())));
    context.on("console", (message) => {
      if (message.type() === "error" && !provokes?.test(message.text())) complaints.push(message.text());
    });
    await context.route(
      (url) => url.hostname !== "127.0.0.1",
      (route) => {
        complaints.push(`left loopback: ${route.request().url()}`);
        return route.abort();
      },
    );
    try {
      await story(await context.newPage());
    } finally {
      await context.close();
      assert.deepEqual(complaints, []);
    }
  };
}
