// Devices made of the built binary, which MALOTE_BIN names.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const binary: string = process.env.MALOTE_BIN ?? assert.fail("MALOTE_BIN is not set");

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- results are checked by the assertions on them
export type Json = any;

export class Device {
  constructor(
    readonly name: string,
    readonly home: string,
    readonly folder: string,
  ) {}

  text(args: string[], input = "", env: Record<string, string> = {}): string {
    const own = { MALOTE_HOME: this.home, MALOTE_DEVICE: this.name, MALOTE_NETWORK: "loopback" };
    const options = { cwd: this.folder, env: { PATH: process.env.PATH, ...own, ...env }, input };
    return execFileSync(binary, args, { ...options, stdio: "pipe", encoding: "utf8" });
  }

  run(...args: string[]): Json {
    return JSON.parse(this.text(["--json", ...args]));
  }

  call(operation: string, args: object = {}, agent = "operator"): Json {
    return JSON.parse(this.text(["--json", "--agent", agent, "call", operation, "-"], JSON.stringify(args)));
  }

  /** The newest record of a kind that has some words in it. */
  find(kind: string, words = "", more: object = {}): Json {
    const all: Json[] = this.call("list_records", { kind, ...more }).items;
    return all.find((record) => JSON.stringify(record).includes(words)) ?? assert.fail(`no ${kind} has ${words}`);
  }

  git(...args: string[]): void {
    const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    execFileSync("git", [...identity, ...args], { cwd: this.folder, env: { PATH: process.env.PATH }, stdio: "pipe" });
  }
}

/** A scratch folder, with the devices that a test has made in it. */
export class World {
  readonly folder = mkdtempSync(join(tmpdir(), "malote-browser-"));
  private readonly devices: Device[] = [];

  device(name: string): Device {
    const folder = mkdtempSync(join(this.folder, "device-"));
    mkdirSync(join(folder, "shop"));
    this.devices.push(new Device(name, join(folder, "data"), join(folder, "shop")));
    return this.devices[this.devices.length - 1];
  }

  /** The laptop and the VPS of `malote demo --keep`, connected. */
  demo(): [Device, Device] {
    const told = new Device("demo", join(this.folder, "unused"), this.folder).text(["--json", "demo", "--keep"], "", { TMPDIR: this.folder });
    const [laptop, vps] = JSON.parse(told).devices.map((it: Json) => new Device(it.name, it.home, it.checkout));
    this.devices.push(laptop, vps);
    vps.run("node", "start");
    laptop.run("sync");
    return [laptop, vps];
  }

  end(): void {
    for (const device of this.devices) device.run("node", "stop");
    rmSync(this.folder, { recursive: true });
  }
}
