// Devices made of the built binary, which MALOTE_BIN names.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const binary: string = process.env.MALOTE_BIN ?? assert.fail("MALOTE_BIN is not set");

export class Device {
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

export async function text(client: Client, name: string, args: Record<string, unknown>): Promise<string> {
  const result = await client.callTool({ name, arguments: args });
  const [block, ...others] = result.content as { text: string }[];
  assert.deepEqual([result.isError, others, result.structuredContent], [false, [], undefined], block.text);
  return block.text;
}

export async function call<T>(client: Client, name: string, args: Record<string, unknown>): Promise<T> {
  return JSON.parse(await text(client, name, args)) as T;
}

// Two paired devices with one project, which go when the test ends.
export function paired(t: TestContext): [Device, Device] {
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
  return [laptop, vps];
}
