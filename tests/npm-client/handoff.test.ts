// The handoff between two devices, driven by the official MCP client. MALOTE_BIN is the binary.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const binary: string = process.env.MALOTE_BIN ?? assert.fail("MALOTE_BIN is not set");

class Device {
  readonly cwd: string;
  readonly env: Record<string, string>;
  private readonly clients: Client[] = [];

  constructor(scratch: string, name: string) {
    git(scratch, "clone", "--quiet", "origin", name);
    this.cwd = join(scratch, name);
    this.env = {
      PATH: process.env.PATH ?? "",
      MALOTE_HOME: join(scratch, `${name}-data`),
      MALOTE_DEVICE: name,
      MALOTE_NETWORK: "loopback",
    };
  }

  run<T>(...args: string[]): T {
    const options = { cwd: this.cwd, env: this.env, stdio: "pipe", encoding: "utf8" } as const;
    return JSON.parse(execFileSync(binary, ["--json", ...args], options)) as T;
  }

  async agent(name: string, ...flags: string[]): Promise<Client> {
    const client = new Client({ name, version: "1.0.0" });
    this.clients.push(client);
    const server = { command: binary, args: ["mcp", ...flags], cwd: this.cwd, env: this.env };
    await client.connect(new StdioClientTransport(server));
    return client;
  }

  async stop(): Promise<void> {
    await Promise.all(this.clients.map((client) => client.close()));
    this.run("node", "stop");
  }
}

function git(cwd: string, ...args: string[]): void {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  execFileSync("git", [...identity, ...args], { cwd, env: { PATH: process.env.PATH } });
}

async function text(client: Client, name: string, args: Record<string, unknown>): Promise<string> {
  const result = await client.callTool({ name, arguments: args });
  const [block, ...others] = result.content as { text: string }[];
  assert.deepEqual([result.isError, others, result.structuredContent], [false, [], undefined], block.text);
  return block.text;
}

async function call<T>(client: Client, name: string, args: Record<string, unknown>): Promise<T> {
  return JSON.parse(await text(client, name, args)) as T;
}

test("the official MCP client lists the tools and hands a task to another device", async (t) => {
  const scratch = mkdtempSync(join(tmpdir(), "malote-npm-"));
  git(scratch, "init", "--quiet", "origin");
  git(join(scratch, "origin"), "commit", "--quiet", "--allow-empty", "--message", "Start");
  const [laptop, vps] = [new Device(scratch, "laptop"), new Device(scratch, "vps")];
  t.after(async () => {
    await Promise.all([laptop.stop(), vps.stop()]);
    rmSync(scratch, { recursive: true });
  });
  laptop.run("init");
  vps.run("init");
  vps.run("pair", laptop.run<{ ticket: string }>("pair").ticket);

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
