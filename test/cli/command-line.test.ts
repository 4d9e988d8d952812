import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { WriteStream } from "node:tty";
import { promisify } from "node:util";
import { strFromU8, unzipSync } from "fflate";
import { expect, onTestFinished, test, vi } from "vitest";
import { paint, printTable } from "../../src/cli/output.ts";
import { folderWith } from "../files/scratch.ts";
import { MAIN, tablewatch } from "../support/cli.ts";
import { createReceiver } from "../support/world.ts";
import { STACK_TRACE } from "./support.ts";

const APP_ID = "7c9e6679-7425-40de-944b-e07fc1f90ae7";

test("--version is the package's", async () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(await tablewatch(".", ["--version"])).toMatchObject({ code: 0, stdout: `${version}\n` });
});

test("the bin starts Node, as an installed command must", () => {
  const { bin } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(readFileSync(bin.tablewatch, "utf8").split("\n")[0]).toBe("#!/usr/bin/env node");
});

test("every command has examples, and every command and option is in docs/cli.md", async () => {
  const manual = readFileSync("docs/cli.md", "utf8");
  const seen: string[] = [];
  async function interaction(path: string[]) {
    const { code, stdout } = await tablewatch(".", [...path, "--help"]);
    expect(code).toBe(0);
    const [usage = "", commands] = stdout.split("Commands:");
    for (const option of usage.match(/--[a-z-]+/g) ?? []) expect(manual).toContain(option);
    if (commands) {
      for (const name of commands.split("\n\n")[0]?.match(/(?<=^ {2})(?!help)[a-z-]+/gm) ?? [])
        await interaction([...path, name]);
    } else {
      seen.push(path.join(" "));
      expect(stdout).toContain(`Examples:\n  tablewatch ${path.join(" ")}`);
      expect(manual).toContain(`\`${path.join(" ")}`);
    }
  }
  await interaction([]);
  expect(seen).toEqual(expect.arrayContaining(["init", "run", "store backup"]));
});

test.each([
  [["rnu"], /Did you mean run/],
  [["run", "--jsn"], /unknown option/],
  [["run"], /tablewatch init/],
  [["timeline"], /missing required argument/],
  [["demo", "--port", "http"], /whole number/],
  [["teams-package", "https://bot.example.com"], /--app-id/],
  [["teams-package", "http://bot.example.com", "--app-id", APP_ID], /https:/],
  [["teams-package", "https://bot.example.com", "--app-id", APP_ID, "--out", "no/such.zip"], /no such file/],
])("%j is a mistake: exit code 2, a message and no stack trace", async (args, message) => {
  const { code, stdout, stderr } = await tablewatch(folderWith({}), args);
  expect([code, stdout, stderr]).toEqual([2, "", expect.stringMatching(message)]);
  expect(stderr).not.toMatch(STACK_TRACE);
});

test("a port that is taken is named", async () => {
  const { port } = new URL((await createReceiver()).url);
  const { code, stderr } = await tablewatch(folderWith({}), ["demo", "--port", port]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(port)]);
  expect(stderr).not.toMatch(STACK_TRACE);
});

test.each([[["run", "--json"]], [["run", "--json", "--nope"]]])("%j fails as one JSON document", async (args) => {
  const { code, json } = await tablewatch(folderWith({}), args);
  expect([code, json()]).toEqual([2, { error: expect.any(String) }]);
});

function pipeLongJsonInto(reader) {
  const rows = Array.from({ length: 4000 }, (_, hour) => `${new Date(hour * 3_600_000).toISOString()},100`);
  const cwd = folderWith({ "rows.csv": `timestamp,value\n${rows.join("\n")}` });
  const script = `set -o pipefail; "$0" "$1" backtest --csv rows.csv --type volume --bucket 1h --json | ${reader}`;
  return promisify(execFile)("bash", ["-c", script, process.execPath, MAIN], { cwd });
}

test("JSON far larger than a pipe arrives whole at a slow reader", async () => {
  const { stdout } = await pipeLongJsonInto("dd bs=4");
  expect(stdout.length).toBeGreaterThan(300_000);
  expect(JSON.parse(stdout).points).toHaveLength(4000);
});

test("a reader that leaves early is no failure", async () => {
  expect(await pipeLongJsonInto("head -c 1")).toEqual({ stdout: "{", stderr: "" });
});

test("teams-package takes the app id from .env", async () => {
  const folder = folderWith({ ".env": `MicrosoftAppId=${APP_ID}` });
  const { code, stdout } = await tablewatch(folder, ["teams-package", "https://bot.example.com/"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("https://bot.example.com/api/messages")]);
  const files = unzipSync(readFileSync(join(folder, "tablewatch-teams.zip")));
  expect(JSON.parse(strFromU8(files["manifest.json"] ?? new Uint8Array())).bots[0].botId).toBe(APP_ID);
});

/** Stands a terminal in for standard output, and gives what was written to it. */
function terminal(columns) {
  const written: string[] = [];
  const own = { isTTY: true, columns, write: (chunk) => written.push(chunk) };
  const fake = Object.create(WriteStream.prototype, Object.getOwnPropertyDescriptors(own));
  vi.spyOn(process, "stdout", "get").mockReturnValue(fake);
  for (const name of ["CI", "NO_COLOR", "FORCE_COLOR", "NODE_DISABLE_COLORS"]) vi.stubEnv(name, undefined);
  vi.stubEnv("TERM", "xterm-256color");
  onTestFinished(() => void vi.restoreAllMocks().unstubAllEnvs());
  return written;
}

test("a terminal gets colour, unless NO_COLOR is set", () => {
  terminal(80);
  expect(paint("red", "error")).toContain("\u001b[31m");
  vi.stubEnv("NO_COLOR", "1");
  expect(paint("red", "error")).toBe("error");
});

test("a table fits its terminal, and a warehouse's text cannot steer it", () => {
  const written = terminal(40);
  vi.stubEnv("NO_COLOR", "1");
  printTable(["NAME", "DETAIL"], [["a\u001b[2J", "one two three four five six seven eight nine"]]);
  expect(written.join("")).toBe("NAME   DETAIL\na [2J  one two three four five six seven\n       eight nine\n");
});
