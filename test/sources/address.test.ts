import { expect, test } from "vitest";
import { parseAddress, tlsFor } from "../../src/sources/address.ts";
import { checkSourceUrl } from "../../src/sources/check-url.ts";
import { ENGINES } from "../../src/sources/engines.ts";
import { loadDriver } from "../../src/sources/failures.ts";
import { failureOf, open } from "./support.ts";

test.each([
  ...ENGINES.map(({ form }) => form),
  "postgresql://bot:p@ss@db.example.com/shop?sslmode=require&channel_binding=require",
  "postgres:///shop?host=/var/run/postgresql&user=bot@example.com",
  "mariadb://bot@[::1]/",
  "sqlite:///data/shop #1.db",
])("accepts %s", (url) => {
  expect(checkSourceUrl(url)).toBeUndefined();
});

test.each([
  ["oracle://bot:planted@db/shop", "must start with"],
  ["host=db password=planted", "must start with"],
  ["postgres://bot:planted#x@db/shop", "percent-encode"],
  ["postgres://bot:123/planted@db/shop", "percent-encode"],
  ["postgres://bot:123?planted@db/shop", "percent-encode"],
  ["postgres://db/shop?planted=1", "unknown option"],
  ["postgres://db/shop?sslmode=planted", "sslmode must be one of"],
  ["postgres:planted", "no host"],
  ["snowflake://bot:planted@account", "incomplete"],
  ["fabric://bot:planted@db/shop", "tenant="],
  ["bigquery://planted?key_file=k&max_bytes_billed=1GB", "whole number"],
  ["sqlite::memory:", "no file"],
])("says what is wrong with %s without repeating it", async (url, words) => {
  expect(checkSourceUrl(url)).toContain(words);
  expect((await failureOf(open(url).listTables())).message).not.toContain("planted");
});

test("reads passwords as people paste them", () => {
  const passwords = ["p%40ss", "p@ss", "100%", "a+b:c"].map(
    (typed) => parseAddress(`postgres://bot:${typed}@db/shop`).password,
  );
  expect(passwords).toEqual(["p@ss", "p@ss", "100%", "a+b:c"]);
});

test.each([
  ["db.example.com/shop", true],
  ["127.0.0.1.example.com/shop", true],
  ["localhost/shop?host=db.example.com", true],
  ["db.example.com/shop?sslmode=require", true],
  ["db.example.com/shop?sslmode=no-verify", false],
  ["db.example.com/shop?sslmode=disable", undefined],
  ["localhost/shop", undefined],
  ["[::1]/shop", undefined],
])("verifies the certificate of %s: %s", (address, verifies) => {
  expect(tlsFor({ url: `postgres://${address}` })?.rejectUnauthorized).toBe(verifies);
});

test("a driver that is not installed gives the command that installs it", async () => {
  const name = "tablewatch-absent-driver";
  expect(await failureOf(loadDriver(name, () => import(name)))).toMatchObject({
    code: "driver_missing",
    message: expect.stringContaining(`npm install ${name}`),
  });
});
