import { expect, test } from "vitest";
import { hidesValues } from "../../src/config/hidden-values.ts";
import { loadConfig } from "../../src/config/load.ts";
import { createWorld } from "../support/world.ts";

async function load(hide, monitors = []) {
  const { path } = await createWorld({ config: { sources: { warehouse: { url: "sqlite:w.db", hide } }, monitors } });
  return loadConfig(path, {});
}

test.each([
  [true, true],
  [false, false],
  [undefined, false],
  [["EMAIL"], true],
  [["*mail*"], true],
  [["users.email"], true],
  [['"Crm".users.*'], true],
  [["shop.crm.users.email"], true],
  [["mail"], false],
  [["users"], false],
  [["orders.email", "other.users.email"], false],
])("hide: %j, for the column email of Crm.users: %s", (hide, hidden) => {
  expect(hidesValues(hide, '"Crm".users', "email")).toBe(hidden);
});

test.each([
  ["yes", true],
  ["email", ["email"]],
])("hide: %s is read as %j", async (hide, read) => {
  expect((await load(hide)).sources.warehouse.hide).toEqual(read);
});

test.each([
  [{ users: ["email"] }, /hide: Write true to hide every value, or list columns/],
  ["all", /hide: Write true to hide every value/],
  ["email, phone", /Write each entry as column, table.column/],
  [["email", "users."], /hide\[1\]: Write each entry as/],
  [["email", { users: "phone" }], /hide\[1\]: Expected text here/],
  [[" "], /hide\[0\]: This cannot be blank/],
  // Left out, it would show what someone meant to hide.
  [null, /hide has no value/],
])("hide: %j is refused", async (hide, message) => {
  await expect(load(hide)).rejects.toThrow(message);
});

test("a monitor cannot group by a hidden column", async () => {
  const monitors = [{ name: "m", type: "volume", table: "orders", group_by: "country" }];
  await expect(load(["orders.country"], monitors)).rejects.toThrow(/group_by: .* hides the values of country/);
});
