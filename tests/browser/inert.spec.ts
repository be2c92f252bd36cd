// Whatever was stored stays text, and inside its box.

import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { crawl } from "./crawl.js";
import type { Device, World } from "./devices.js";
import { button, content, dialog, expect, expectNoOverflow, fill, signIn, submit, test } from "./fixtures.js";

/** Short enough for a name, and with no slash, so that it can be a file's too. */
const SCRIPT = `"'><img src=x onerror=alert(0)><svg>evil<script>alert(1)`;
const MARKDOWN = `</textarea></pre></title>${SCRIPT}

[a](javascript:alert(2)) ![b](http://example.com/pixel.png) <a href="javascript:alert(3)">c</a> <data:text/html,evil>

<iframe src="http://example.com"></iframe><style>body { display: none }</style>

| d |
|--:|
| <img src=x onerror=alert(4)> |`;
const SVG = `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="alert(5)"><script>alert(6)</script><image href="http://example.com/x.png"/></svg>`;

/** A project in which every name, title and text that any operation takes is one of these. */
function plant(world: World, words: (most: number) => string, text: string): Device {
  const [name, title, file] = [words(80), words(300), words(100)];
  const [laptop, vps] = [world.device(name), world.device(`2${words(79)}`)];
  laptop.git("init", "--quiet", "--initial-branch", file.replaceAll(" ", ""));
  laptop.git("commit", "--quiet", "--allow-empty", "--message", title);
  const projectId = laptop.run("init", "--name", title).project.id;
  vps.run("pair", laptop.run("pair").ticket);
  const texts = "objective description body summary nextStep humanSummary nextAction content error cause solution result rationale note reason message scope risks";
  const all = {
    ...Object.fromEntries(texts.split(" ").map((field) => [field, text])),
    ...{ projectId, title, texto: title, to: "operator", assignee: name, reviewer: name, tags: [name], blockers: [text], decisions: [text] },
    ...{ acceptanceCriteria: [{ id: name, description: text }], expectedOutputs: [{ title, locator: title }], checklist: [{ text: title }] },
    ...{ evidence: [{ command: title, outcome: "passed", details: text }], intent: { objective: text }, sourceLabel: title, sourceUrl: `javascript:${title}` },
  };
  const call = (operation: string, more: object = {}, device = laptop) => device.call(operation, { ...all, ...more }, name);
  const plain = (operation: string, more: object) => laptop.call(operation, { projectId, ...more }, name);

  const { revision } = call("create_content", { format: "markdown" });
  call("revise_content", { itemId: revision.itemId, body: `${text} again`, declaredValidity: "outdated" });
  const taskId = call("create_task", { requiredInputs: [] }).id;
  call("create_task", { dependencyTaskIds: [taskId], requiredInputs: [title] });
  call("claim_task", { taskId });
  call("create_handoff_delivery", { checkpointId: call("save_checkpoint", { taskId }).id });
  const decisionId = call("propose_decision").id;
  plain("add_content_relation", { sourceRevisionId: revision.id, targetType: "decision", targetId: decisionId, kind: "supports" });
  for (const operation of ["save_work_draft", "open_blocker", "attach_file"]) call(operation, { taskId, name: file });
  for (const operation of ["set_charter", "create_backlog_item", "record_lesson"]) call(operation);
  call("save_charter", { scope: `${text} more` });
  call("create_board_card", { title: name, needsOwner: true });
  call("send_message", { kind: "question" });
  plain("remember", { title, content: text, tags: [name], type: name.slice(0, 40) });
  plain("record_error", { title, error: text, cause: text, solution: text });
  plain("session_note", { sessionId: plain("session_start", { title }).id, role: "agent", content: text });
  plain("attach_file", { name: `${file}.svg`, content: SVG });
  plain("require_evidence", { commands: [title] });
  laptop.call("create_auth_token", { name, role: "observer" });
  laptop.call("add_project_member", { accountId: laptop.call("create_account", { username: "editor", displayName: name, password: "long enough" }).id });
  laptop.call("create_backup", { label: name });
  laptop.call("delete_project", { projectId: laptop.call("create_project", { name: `2${name}`, objective: text }).id, confirmation: `2${name}` });

  laptop.run("sync");
  laptop.run("sync", "--pause");
  for (const device of [laptop, vps]) device.call("update_task_contract", { projectId, taskId, description: `${text} ${device.name}` }, name);
  laptop.run("sync", "--resume");
  laptop.run("sync");

  writeFileSync(join(laptop.folder, file), text);
  const hook = (event: string, payload: object) => laptop.text(["--agent", name, "hook", "claude", event], JSON.stringify(payload));
  hook("UserPromptSubmit", { prompt: text });
  hook("PostToolUse", { tool_name: "TodoWrite", tool_input: { todos: [{ content: title, status: name }] } });
  hook("PostToolUse", { tool_name: "Write", tool_input: { file_path: file } });
  hook("PostToolUseFailure", { tool_name: "Bash", tool_input: { command: title }, error: `Exit code 1\n${text}` });
  laptop.run("--agent", name, "run", "--", "echo", title);
  writeFileSync(join(laptop.folder, file), `${text}\n`);
  hook("StopFailure", { error: "rate_limit" });
  laptop.run("--agent", name, "snapshot", taskId);
  return laptop;
}

test("script text in every field stays text, in every view", async ({ page, world }) => {
  const { project, origin } = await signIn(page, plant(world, () => SCRIPT, MARKDOWN));
  const lacking: string[] = [];
  const visit = async (view: string): Promise<void> => {
    const planted = "script, style, iframe, object, img:not(.preview), svg:not([class], [width]), [style], [onerror], [href^='javascript' i], [href^='data' i]";
    await expect.soft(page.locator("body").locator(planted), view).toHaveCount(0, { timeout: 100 });
    if (!(await content(page).textContent())?.includes("<script>alert(1)")) lacking.push(view);
  };
  const views = await crawl(page, [project, `${origin}/search?q=${encodeURIComponent(SCRIPT)}`], visit, 2);
  expect(views).toEqual(expect.arrayContaining(["P/files/ID", "P/lines/ID", "P/memory/sessions/ID", "P/library/ID against revision", "P/graph node"]));
  // These have no stored text, or none in that state.
  expect(lacking.filter((view) => !/status|^\/search$|^\/node\/connect$/.test(view))).toEqual([]);

  await page.goto(project);
  await page.keyboard.press("Control+k");
  await page.keyboard.type("evil");
  await expect(page.getByRole("option").first()).toContainText(SCRIPT);
  await page.keyboard.press("Escape");
  await button(page, "New task").click();
  await fill(page, { Title: SCRIPT, Description: MARKDOWN });
  await submit(page);
  await expect(page).toHaveTitle(`${SCRIPT} · ${SCRIPT} · Malote`);
  await expect(content(page).locator(".prose a")).toHaveText(["b"]);
  await button(page, "Edit").click();
  await expect(dialog(page).getByRole("textbox", { name: "Description" })).toHaveValue(MARKDOWN);
});

test("an SVG shows as a picture, and opened by itself is only downloaded", async ({ page, bare }) => {
  const { id } = bare.laptop.call("attach_file", { name: `${SCRIPT}.svg`, content: SVG });
  await page.goto(`${bare.project}/files/${id}`);
  await expect(page.locator("img.preview")).toHaveJSProperty("naturalWidth", 9);
  const raw = `${bare.project}/files/${id}/raw`;
  await Promise.all([page.waitForEvent("download"), page.evaluate((raw) => location.assign(raw), raw)]);
  const passed = new URL((await page.getByRole("link", { name: "Download" }).getAttribute("href")) ?? "", raw).href;
  expect((await page.request.get(passed)).headers()["content-security-policy"]).toMatch(/^sandbox; default-src 'none'/);
});

test("the policy stops markup that does get into a page", async ({ page, bare, tolerated }) => {
  tolerated.push(/Content Security Policy/);
  const violated = await page.evaluate(() => {
    const violation = new Promise((resolve) => document.addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective)));
    document.body.insertAdjacentHTML("beforeend", "<button id=planted onclick='alert(7)'>x</button>");
    document.getElementById("planted")?.click();
    return violation;
  });
  expect([violated, page.url()]).toEqual(["script-src-attr", bare.project]);
});

test("a very long title breaks no layout", async ({ page, world }) => {
  const { project, origin } = await signIn(page, plant(world, (most) => "W".repeat(most), "W".repeat(20_000)));
  await crawl(page, [project, `${origin}/search?q=WWW`], async (view) => {
    // The narrowest phone, so that the others have room for a wider font.
    for (const width of [320, 1440]) {
      await page.setViewportSize({ width, height: 900 });
      await expectNoOverflow(page);
    }
    expect.soft((await page.locator(".top").boundingBox())?.height, view).toBeLessThan(60);
    const pushedOut = await page.locator("#app :is(button, .button)").evaluateAll((all) => all.filter((it) => it.getBoundingClientRect().right > 1440).length);
    expect.soft(pushedOut, view).toBe(0);
  });
});
