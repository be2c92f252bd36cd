// What every journey has: scratch devices, a signed-in page, and a watch on the browser's console.

import { test as base, expect, type Locator, type Page, type Response } from "@playwright/test";
import axe from "axe-core";

import { type Device, World } from "./devices.js";

export { expect };

/** What a browser logs while the node is away. */
export const GONE = /ERR_(CONNECTION|EMPTY|INCOMPLETE|SOCKET)/;

/** A page that is signed in, at its folder's project. */
export interface Visit {
  laptop: Device;
  /** The address of the project's overview. */
  project: string;
  origin: string;
}

interface Fixtures {
  world: World;
  /** Console errors that a journey has caused on purpose. Any other fails it. */
  tolerated: RegExp[];
  /** One device, with a project that has nothing in it. */
  bare: Visit;
  /** The project of `malote demo --keep`. */
  shop: Visit & { vps: Device };
}

export async function signIn(page: Page, laptop: Device): Promise<Visit> {
  await page.goto(laptop.run("dashboard", "--no-open").url);
  return { laptop, project: page.url(), origin: new URL(page.url()).origin };
}

/** Goes to an address, and returns the answer that the opening page gets for it. */
export async function open(page: Page, address: string): Promise<Response> {
  const answer = page.waitForResponse((response) => "x-malote-opening" in response.request().headers());
  await page.goto(address);
  return answer;
}

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  world: async ({}, use) => {
    const world = new World();
    await use(world);
    world.end();
  },
  tolerated: [
    async ({ context, page, world }, use) => {
      const faults: string[] = [];
      const tolerated: RegExp[] = [];
      context.on("console", (message) => message.type() === "error" && faults.push(`${message.text()} at ${message.location().url}`));
      context.on("weberror", (error) => faults.push(String(error.error().stack)));
      context.on("dialog", (dialog) => faults.push(`a script ran: ${dialog.message()}`) && dialog.dismiss());
      context.on("request", (request) => {
        if (!/^(http:\/\/127\.0\.0\.1:|data:)/.test(request.url())) faults.push(`a request left the node: ${request.url()}`);
      });
      await use(tolerated);
      // Before the nodes of `world` stop under it.
      await page.close();
      expect(faults.filter((fault) => !tolerated.some((pattern) => pattern.test(fault))), world.folder).toEqual([]);
    },
    { auto: true },
  ],
  bare: async ({ page, world }, use) => {
    const laptop = world.device("laptop");
    laptop.run("init");
    await use(await signIn(page, laptop));
  },
  shop: async ({ page, world }, use) => {
    const [laptop, vps] = world.demo();
    await use({ ...(await signIn(page, laptop)), vps });
  },
});

export async function expectAccessible(page: Page): Promise<void> {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ preload: false, resultTypes: ['violations'] })");
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const found = serious.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
  expect.soft(found, page.url()).toEqual([]);
}

export async function expectNoOverflow(page: Page): Promise<void> {
  const excess = await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
  expect.soft(excess, `pixels too wide at ${page.viewportSize()?.width}: ${page.url()}`).toBe(0);
}

export const content = (page: Page): Locator => page.locator("#content");
export const dialog = (page: Page): Locator => page.locator("dialog[open]");
export const button = (within: Page | Locator, name: string): Locator => within.getByRole("button", { name, exact: true });
export const row = (page: Page, words: string): Locator => content(page).locator(".rows > li").filter({ hasText: words });
/** The value beside a name, in a record's facts. */
export const fact = (page: Page, name: string): Locator => content(page).locator(`.facts > [data-key="${name}"] dd`);
export const clipboard = (page: Page): Promise<string> => page.evaluate(() => navigator.clipboard.readText());

/** Fills the open dialog by its labels: text is typed or chosen, and a boolean ticks. */
export async function fill(page: Page, fields: Record<string, string | boolean>): Promise<void> {
  for (const [name, value] of Object.entries(fields)) {
    const role = (kind: "checkbox" | "combobox"): Locator => dialog(page).getByRole(kind, { name, exact: true });
    if (typeof value === "boolean") await role("checkbox").setChecked(value);
    else if (await role("combobox").count()) await role("combobox").selectOption({ label: value });
    else await field(page, name).fill(value);
  }
}

export const field = (page: Page, name: string): Locator =>
  dialog(page).locator("label", { has: page.locator("span").getByText(name, { exact: true }) }).locator("input, textarea");

export async function submit(page: Page): Promise<void> {
  await dialog(page).locator("footer button").last().click();
}

/** Opens a form by its button, fills it, sends it, and waits until it has gone through. */
export async function perform(opener: Locator, fields: Record<string, string | boolean> = {}): Promise<void> {
  const page = opener.page();
  await opener.click();
  await fill(page, fields);
  const leadsOn = await dialog(page).locator("form").getAttribute("data-go");
  const loaded = leadsOn ? page.waitForEvent("load") : undefined;
  await submit(page);
  await expect(page.locator("#app dialog[open]")).toHaveCount(0);
  await loaded;
}
