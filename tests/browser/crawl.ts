// Reaches every view as a person could: by following links.

import type { Page } from "@playwright/test";

import { expect, open } from "./fixtures.js";

/** An address with its ids and its free values left out, which names a view. */
export function shape(address: string): string {
  const { pathname, searchParams } = new URL(address);
  const query = [...searchParams].map(([name, value]) => (["tab", "show", "kind"].includes(name) ? `${name}=${value}` : name));
  const path = pathname.replace(/^\/p\/[^/]+/, "P").replace(/[0-9a-f-]{36}/, "ID");
  return [path, ...query.sort()].join(" ");
}

/** Visits up to `each` addresses of each view, and returns the views. */
export async function crawl(page: Page, starts: string[], visit: (view: string) => Promise<void>, each = 1): Promise<string[]> {
  const [queue, seen, counts] = [[...starts], new Set<string>(), new Map<string, number>()];
  for (const address of queue) {
    const view = shape(address);
    const count = counts.get(view) ?? 0;
    if (seen.has(address) || count >= each) continue;
    seen.add(address);
    counts.set(view, count + 1);
    expect.soft((await open(page, address)).status(), address).toBe(200);
    const links = await page.locator("#app a[href^='/']:not([download])").evaluateAll((all) => all.map((link) => link.getAttribute("href") ?? ""));
    queue.push(...links.filter((link) => !link.startsWith("/metrics")).map((link) => new URL(link, address).href));
    await visit(view);
  }
  return [...counts.keys()];
}
