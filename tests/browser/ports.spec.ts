// A server on another port of the same host gets nothing with which to read or act.

import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type Server } from "node:http";
import type { AddressInfo } from "node:net";

import type { Page } from "@playwright/test";

import type { Json } from "./devices.js";
import { button, content, expect, GONE, perform, test as base, type Visit } from "./fixtures.js";

const SECRET = "Kumquat";

/** Keeps the headers of each request, and sets the cookies that it is told to. */
class Neighbour {
  readonly heard: IncomingHttpHeaders[] = [];
  cookies: string[] = [];
  readonly server: Server = createServer((request, response) => {
    this.heard.push(request.headers);
    response.writeHead(200, { "Content-Type": "text/html", "Set-Cookie": this.cookies }).end("<title>Another server</title>");
  });

  get origin(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }
}

const test = base.extend<{ neighbour: Neighbour }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  neighbour: async ({}, use) => {
    const neighbour = new Neighbour();
    await once(neighbour.server.listen(0, "127.0.0.1"), "listening");
    await use(neighbour);
    neighbour.server.close();
  },
});

/** Has the browser visit the neighbour from the dashboard, and sends all that it heard back to the node. */
async function expectNothingToReplay(page: Page, neighbour: Neighbour, { laptop, project }: Visit): Promise<void> {
  const { origin, pathname } = new URL(project);
  const paths = ["/", pathname, `${pathname}/tasks`, `${pathname}/export?format=markdown`, "/api/projects", "/api/v1/events", "/metrics", "/session", "/enter"];
  await page.getByRole("button", { name: "Preferences" }).click();
  await Promise.all([page.waitForEvent("load"), page.getByLabel("Theme").selectOption("light")]);
  for (const path of paths) {
    await page.goto(project);
    await expect(content(page)).toContainText(SECRET);
    await Promise.all([page.waitForURL(neighbour.origin + path), page.evaluate((to) => location.assign(to), neighbour.origin + path)]);
    expect(await page.evaluate(() => localStorage.length + sessionStorage.length)).toBe(0);
  }
  expect(neighbour.heard.map((it) => it.cookie)).toContain("malote_theme=light");
  expect((await page.context().cookies()).map((it) => it.name)).toEqual(["malote_theme"]);

  for (const { cookie = "", referer, authorization } of neighbour.heard) {
    expect([referer?.startsWith(origin) ?? false, authorization]).toEqual([false, undefined]);
    const headers = { Cookie: cookie, Origin: origin, "Sec-Fetch-Site": "same-origin", "X-Workspace-Client": "local", "X-Malote-Opening": "1" };
    for (const path of paths.slice(0, 7)) {
      expect((await fetch(origin + path, { headers })).status).toBe(401);
      expect(await (await fetch(origin + path, { headers: { ...headers, Accept: "text/html" } })).text()).not.toMatch(/Kumquat|shop/);
    }
    const write = { method: "POST", headers: { ...headers, "Content-Type": "application/json" }, body: JSON.stringify({ title: "Forged" }) };
    expect((await fetch(`${origin}/api/v1/create_task`, write)).status).toBe(401);
  }
  expect(laptop.call("list_tasks").total).toBe(1);
}

function served({ laptop, project }: Visit): Visit {
  laptop.call("create_task", { title: SECRET });
  const origin = laptop.run("serve", "--listen", "127.0.0.1:0").url;
  return { laptop, origin, project: origin + new URL(project).pathname };
}

test("another port gets nothing of the person's session", async ({ page, bare, neighbour }) => {
  bare.laptop.call("create_task", { title: SECRET });
  await expectNothingToReplay(page, neighbour, bare);
});

test("another port gets nothing of a token that was typed in", async ({ page, bare, neighbour, tolerated }) => {
  tolerated.push(/status of 401/, GONE);
  const visit = served(bare);
  await page.goto(visit.project);
  await page.getByLabel("Or a token").fill(bare.laptop.run("token", "create", "cloud").token);
  await button(page, "Use the token").click();
  await expectNothingToReplay(page, neighbour, visit);
});

test("another port gets nothing of an account's session, and cannot swap it for its own", async ({ page, bare, neighbour, tolerated }) => {
  tolerated.push(/status of 401/, GONE);
  const visit = served(bare);
  bare.laptop.text(["account", "add", "root"], "correct horse");
  await page.goto(visit.project);
  await page.getByLabel("Username").fill("root");
  await page.getByLabel("Password").fill("correct horse");
  await button(page, "Sign in").click();
  await expectNothingToReplay(page, neighbour, visit);

  const planted = `malote_${new URL(visit.origin).port}=${bare.laptop.run("token", "create", "neighbour").token}`;
  neighbour.cookies = ["/", "/p", "/do", "/api"].map((path) => `${planted}; Path=${path}`);
  await page.goto(neighbour.origin);
  await page.goto(`${visit.project}/blockers`);
  await expect(page.locator(".me")).toContainText("root");
  await page.goto(`${visit.project}/board`);
  await perform(button(page, "New card"), { Title: "Mine" });
  expect(bare.laptop.call("list_audit").items.find((it: Json) => it.tool === "create_board_card").agent).toBe("root");
});

test("a session lasts through a reload, a new tab and the back button, and a new link replaces it", async ({ page, bare: { laptop, project }, tolerated }) => {
  tolerated.push(/status of 401/);
  for (let number = 0; number < 20; number++) laptop.call("create_task", { title: `Task ${number}.` });
  await page.setViewportSize({ width: 1440, height: 300 });
  const scrolled = () => page.evaluate(() => Math.round(scrollY));
  await page.goto(`${project}/tasks`);
  await page.evaluate(() => scrollTo(0, 400));
  await page.reload();
  await expect.poll(scrolled).toBe(400);
  await page.evaluate((to) => location.assign(to), `${project}/board`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Board");
  await page.goBack();
  await expect.poll(scrolled).toBe(400);

  const other = await page.context().newPage();
  await other.goto(`${project}/tasks`);
  await expect(content(other)).toContainText("Task 19.");
  await other.goto(laptop.run("dashboard", "--no-open").url);
  expect(other.url()).toBe(project);
  await other.close();
  expect(laptop.run("token", "list").items).toHaveLength(1);
  laptop.call("create_task", { title: "After the new link" });
  await expect(content(page)).toContainText("After the new link");

  await page.goto(`${new URL(project).origin}/node/metrics`);
  await page.getByRole("link", { name: "As Prometheus text" }).click();
  await expect(page.locator("body")).toContainText("malote_project_entries");
});
