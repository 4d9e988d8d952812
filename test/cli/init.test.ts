import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { load } from "js-yaml";
import { loadConfig } from "../../src/config/load.ts";
import { tablewatch } from "../support/cli.ts";
import { createPostgresDatabase, postgresUrl } from "../support/servers.ts";
import { read, shopWith, STACK_TRACE } from "./support.ts";

const INIT = ["init", "--yes", "--url", "sqlite:shop.db"];
const configIn = (folder) => loadConfig(join(folder, "tablewatch.yml"), {});
const git = (folder, ...args) => execFileSync("git", args, { cwd: folder, encoding: "utf8", stdio: "pipe" });

test("flags become a config that loads, and the URL goes in a private .env", async () => {
  const folder = shopWith();
  const flags = ["--editor", " U0123456789", "--channel", "#data-alerts", "--timezone", "Europe/Berlin"];
  expect(await tablewatch(folder, [...INIT, ...flags])).toMatchObject({ code: 0 });
  expect(await configIn(folder)).toMatchObject({
    sources: { warehouse: { url: "sqlite:shop.db" } },
    channels: { alerts: { slack: "#data-alerts" } },
    access: { editors: ["slack:U0123456789"] },
    defaults: { timezone: "Europe/Berlin", notify: ["alerts"] },
  });
  expect(read(folder, "tablewatch.yml")).not.toContain("shop.db");
  expect(statSync(join(folder, ".env")).mode & 0o777).toBe(0o600);
  expect(read(folder, ".gitignore")).toBe(".env\n.tablewatch/\n");
});

test("the link carries manifest.yml", async () => {
  const { stdout } = await tablewatch(shopWith(), INIT);
  const link = new URL(/^https:\S+$/m.exec(stdout)?.[0] ?? "");
  expect(link.host).toBe("api.slack.com");
  expect(JSON.parse(link.searchParams.get("manifest_json") ?? "")).toEqual(load(readFileSync("manifest.yml", "utf8")));
});

test("with no terminal it asks nothing, takes WAREHOUSE_URL, and knows a Teams channel", async () => {
  const folder = shopWith();
  const args = ["init", "--channel", "19:abc@thread.tacv2"];
  expect(await tablewatch(folder, args, { WAREHOUSE_URL: "sqlite:shop.db" })).toMatchObject({ code: 0 });
  expect((await configIn(folder)).channels).toEqual({ alerts: { teams: "19:abc@thread.tacv2" } });
});

test("suggested monitors go in the file, and run", async () => {
  const folder = shopWith();
  expect(await tablewatch(folder, [...INIT, "--suggest", "main"])).toMatchObject({ code: 0 });
  const { results } = (await tablewatch(folder, ["run", "--json"])).json();
  expect(results.map(({ monitor }) => monitor)).toEqual(expect.arrayContaining(["orders-freshness", "orders-volume"]));
  expect(results.filter(({ status }) => status === "error")).toEqual([]);
});

test("a schema that is not there leaves a working config", async () => {
  const folder = shopWith();
  const { code, stderr } = await tablewatch(folder, [...INIT, "--suggest", "mian"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining('"mian"')]);
  expect((await configIn(folder)).monitors).toEqual([]);
});

test("an existing .env and .gitignore are added to", async () => {
  const folder = shopWith({ ".env": "OTHER=1", ".gitignore": "target/\r\n.env\r\n" });
  await tablewatch(folder, INIT);
  expect(read(folder, ".env")).toBe("OTHER=1\nWAREHOUSE_URL='sqlite:shop.db'\n");
  expect(read(folder, ".gitignore")).toBe("target/\r\n.env\r\n.tablewatch/\n");
  expect(statSync(join(folder, ".env")).mode & 0o777).toBe(0o600);
});

test.each([
  ["a config is there", { "tablewatch.yml": "# mine\n" }, INIT, /there already/],
  [".env names another warehouse", { ".env": "WAREHOUSE_URL=sqlite:other.db\n" }, INIT, /another warehouse/],
  ["the warehouse is not there", {}, ["init", "--url", "sqlite:typo.db"], /does not exist/],
  ["the URL is of no engine", {}, ["init", "--url", "oracle://a:hunter2@db/x"], /--url: .*postgres:/],
  ["there is no URL", {}, ["init"], /pass --url/],
  ["the zone is none", {}, [...INIT, "--timezone", "Berlin"], /--timezone: .*Europe\/Berlin/],
  ["the editor is a name", {}, [...INIT, "--editor", "@editor"], /--editor: .*U0123456789/],
])("nothing is written when %s", async (_, files, args, message) => {
  const folder = shopWith(files);
  const { code, stderr } = await tablewatch(folder, args);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(stderr).not.toMatch(STACK_TRACE);
  expect(stderr).not.toContain("hunter2");
  const left = readdirSync(folder).filter((name) => name !== "shop.db");
  expect(Object.fromEntries(left.map((name) => [name, read(folder, name)]))).toEqual(files);
});

test("a Python environment called .env is left as it is", async () => {
  const folder = shopWith({ ".env/pyvenv.cfg": "" });
  const { mode } = statSync(join(folder, ".env"));
  expect(await tablewatch(folder, INIT)).toMatchObject({ code: 2, stderr: expect.stringContaining("is a folder") });
  expect(statSync(join(folder, ".env")).mode).toBe(mode);
});

test("git ignores the .env, and one that git tracks gets no password", async () => {
  const [clean, tracked] = [shopWith(), shopWith({ ".env": "OTHER=1\n" })];
  for (const folder of [clean, tracked]) git(folder, "init");
  git(tracked, "add", "--force", ".env");
  await tablewatch(clean, INIT);
  expect(git(clean, "check-ignore", ".env")).toBe(".env\n");
  expect(await tablewatch(tracked, INIT)).toMatchObject({ code: 2, stderr: expect.stringContaining("git tracks") });
  expect(read(tracked, ".env")).toBe("OTHER=1\n");
});

describe.skipIf(!postgresUrl)("on PostgreSQL", () => {
  test("a URL with quotes and dollars comes back from .env unchanged, and is never printed", async () => {
    const database = await createPostgresDatabase();
    onTestFinished(async () => void (await database.drop()));
    const password = new URL(database.url).password || "it's${HOME}$ecret";
    const url = database.url.replace(/(:[^/@]*)?@/, () => `:${password}@`);
    const folder = shopWith();
    const { code, stdout, stderr } = await tablewatch(folder, ["init", "--url", url]);
    expect([code, stderr]).toEqual([0, expect.stringContaining("could write")]);
    expect(stdout + stderr).not.toContain(url);
    expect((await configIn(folder)).sources.warehouse?.url).toBe(url);
  });
});
