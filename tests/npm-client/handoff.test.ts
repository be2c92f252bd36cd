// The handoff between two devices, driven by the official MCP client.

import assert from "node:assert/strict";
import { test } from "node:test";

import { call, paired, text } from "./devices.js";

test("the official MCP client lists the tools and hands a task to another device", async (t) => {
  const [laptop, vps] = paired(t);
  const [first, second] = [await laptop.agent("first"), await vps.agent("second")];
  const core = (await first.listTools()).tools.map((tool) => tool.name);
  const full = (await (await laptop.agent("lister", "--profile", "full")).listTools()).tools;
  for (const name of ["get_resume_brief", "create_task", "claim_task", "save_checkpoint", "finalize_work"]) {
    assert.ok(core.includes(name), `${name} is listed`);
  }
  assert.ok(full.length > core.length);
  assert.match(first.getInstructions() ?? "", /get_resume_brief/);

  const taskId = (await call<{ id: string }>(first, "create_task", { title: "Retry failed payments" })).id;
  await call(first, "claim_task", { taskId });
  await call(first, "save_checkpoint", { taskId, summary: "Read the docs", nextStep: "Add backoff" });
  await call(first, "finalize_work", {
    taskId,
    summary: "Added backoff",
    nextStep: "Send an idempotency key",
    taskTransition: { kind: "release" },
    delivery: { to: "second" },
  });
  laptop.run("sync");

  const brief = await text(second, "get_resume_brief", {});
  assert.match(brief, /Added backoff/);
  assert.match(brief, /Send an idempotency key/);
  await call(second, "claim_task", { taskId });
  assert.equal((await first.callTool({ name: "claim_task", arguments: { taskId } })).isError, true);
  const done = { taskId, summary: "Keys sent", nextStep: "Deploy", taskTransition: { kind: "declare_done" } };
  await call(second, "finalize_work", done);
  vps.run("sync");
  assert.equal((await call<{ status: string }>(first, "get_task", { taskId })).status, "done");
});
