import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { defineConfig } from "@playwright/test";

const chromium = process.env.MALOTE_TEST_CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();

export default defineConfig({
  workers: 2,
  fullyParallel: true,
  forbidOnly: true,
  timeout: 300_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  outputDir: join(tmpdir(), `malote-browser-${process.getuid?.()}`),
  use: {
    viewport: { width: 1440, height: 900 },
    locale: "en-US",
    actionTimeout: 30_000,
    permissions: ["clipboard-read", "clipboard-write"],
    contextOptions: { reducedMotion: "reduce" },
    // No name resolves, so neither the browser nor a page can reach another host.
    launchOptions: { executablePath: chromium, args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] },
  },
});
