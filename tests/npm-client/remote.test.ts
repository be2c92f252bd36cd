// The official MCP client at /mcp with a scoped token: over the node's own TLS, and through nginx.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { Agent, fetch as fetchWith } from "undici";

import { call, type Device, paired, text } from "./devices.js";

// Writes cert.pem and key.pem, and returns a fetch that trusts only that certificate.
function certify(folder: string): typeof fetch {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -out cert.pem -keyout key.pem";
  const names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"];
  execFileSync("openssl", [...request.split(" "), ...names], { cwd: folder, stdio: "pipe" });
  const dispatcher = new Agent({ connect: { ca: readFileSync(join(folder, "cert.pem")) } });
  return ((url: string, init?: object) => fetchWith(url, { ...init, dispatcher })) as unknown as typeof fetch;
}

async function workATask(url: string, trusting: typeof fetch, laptop: Device, vps: Device): Promise<void> {
  vps.run("call", "create_project", JSON.stringify({ name: "vault", objective: "Keep out" }));
  const { project } = vps.run<{ project: { id: string } }>("call", "get_project");
  const { token } = vps.run<{ token: string }>("token", "create", "hosted", "--role", "agent", "--only", project.id);
  const client = new Client({ name: "another name", version: "1.0.0" });
  const options = { fetch: trusting, requestInit: { headers: { Authorization: `Bearer ${token}` } } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), options));

  assert.ok((await client.listTools()).tools.some((tool) => tool.name === "finalize_work"));
  assert.equal((await call<unknown[]>(client, "call_tool", { name: "list_projects" })).length, 1);
  const taskId = (await call<{ id: string }>(client, "create_task", { title: "Retry failed payments" })).id;
  await call(client, "claim_task", { taskId });
  await call(client, "save_checkpoint", { taskId, summary: "Read the docs", nextStep: "Add backoff" });
  assert.match(await text(client, "get_resume_brief", {}), /Add backoff/);
  await call(client, "finalize_work", { taskId, summary: "Done", nextStep: "Deploy", taskTransition: { kind: "declare_done" } });
  vps.run("sync");
  const task = laptop.run<{ status: string; closedBy: string }>("call", "get_task", JSON.stringify({ taskId }));
  assert.deepEqual([task.status, task.closedBy], ["done", "hosted"]);

  vps.run("token", "revoke", "hosted");
  await assert.rejects(client.listTools(), { code: 401 });
  await client.close();
}

test("over TLS, with a certificate that was renewed meanwhile", async (t) => {
  const [laptop, vps] = paired(t);
  certify(vps.cwd);
  const { url } = vps.run<{ url: string }>("serve", "--listen", "127.0.0.1:0", "--cert", "cert.pem", "--key", "key.pem");
  await workATask(url, certify(vps.cwd), laptop, vps);
});

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

test("through nginx, configured as docs/vps.md says", async (t) => {
  const [laptop, vps] = paired(t);
  const [trusting, port] = [certify(vps.cwd), await freePort()];
  const door = vps.run<{ url: string }>("serve", "--listen", "127.0.0.1:0", "--behind-proxy", "--name", "localhost");
  const page = readFileSync(new URL("../../../docs/vps.md", import.meta.url), "utf8");
  const location = /location \/ \{[^}]*\}/.exec(page)?.[0] ?? assert.fail("docs/vps.md has no location");
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path .;`);
  writeFileSync(
    join(vps.cwd, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
     http { access_log off; ${folders.join(" ")}
       server { listen 127.0.0.1:${port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
         ${location.replace("http://127.0.0.1:7457", door.url)} } }`,
  );
  const nginx = spawn("nginx", ["-p", vps.cwd, "-c", "nginx.conf", "-e", "stderr"], { stdio: "inherit" });
  t.after(() => nginx.kill());
  const url = `https://127.0.0.1:${port}`;
  while (!(await trusting(`${url}/api/health`).then((answer) => answer.ok, () => false))) {
    assert.equal(nginx.exitCode, null);
    await setTimeout(20);
  }
  await workATask(url, trusting, laptop, vps);
});
