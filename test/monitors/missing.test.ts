import { describe, expect, test } from "vitest";
import { parseSpec } from "../../src/monitors/spec.ts";
import { createSlackDriver } from "../support/slack-driver.ts";
import { createWorld } from "../support/world.ts";
import { daily, NOW, REAL_ENGINES, shop } from "./support.ts";

const emails = (keys = {}) => ({ type: "completeness", columns: ["email"], time_column: "created_at", ...keys });

describe.each(REAL_ENGINES.filter(({ isThere }) => isThere))("on $name", (engine) => {
  test("blank text is missing, placeholders can be too, and both can be turned off", async () => {
    const limits = { threshold: { min: 95 } };
    const specs = [{}, { placeholders: ["n/a"] }, { blank_is_missing: false }].map((keys) =>
      emails({ ...limits, ...keys }),
    );
    const { insert, runAll } = await shop(specs, { engine });
    await insert(
      [null, "", "  ", " N/A", "a@example.com"].flatMap((email) => daily("2027-01-11", "2027-01-12", 1, { email })),
    );
    expect((await runAll()).map(({ points }) => points[0].value)).toEqual([40, 20, 80]);
  });
});

test("a new placeholder keeps the learned series, and alerts only when there is more of it than usual", async () => {
  const { insert, run, watch } = await shop(emails());
  await insert(["a@example.com", "-"].flatMap((email) => daily("2026-12-01", "2027-01-13", 100, { email })));
  expect((await run()).points).toMatchObject([{ status: "ok", value: 100 }]);
  await watch([emails({ placeholders: ["-"] })]);
  expect((await run("2027-01-13T06:00Z")).points).toMatchObject([{ status: "ok", value: 50 }]);
  await insert(daily("2027-01-13", "2027-01-14", 200, { email: "-" }));
  expect((await run("2027-01-14T06:00Z")).points).toMatchObject([{ status: "anomaly", value: 0 }]);
});

test("placeholders are refused where only NULL is missing", () => {
  const { problems } = parseSpec(emails({ name: "m", table: "t", placeholders: "-", blank_is_missing: false }));
  expect(problems).toMatchObject([{ path: ["placeholders"], message: expect.stringContaining("only where blank") }]);
});

test("the form takes placeholders on one line, and shows them again in an edit", async () => {
  const chat = await createSlackDriver();
  const world = await createWorld({ at: NOW, chat });
  await world.warehouse.insert(
    ["a@example.com", "none"].flatMap((email) => daily("2027-01-11", "2027-01-12", 5, { email })),
  );
  await world.start();
  const { editor } = chat.people;
  const form = await editor.openForm("create orders");
  await form.fill("Type", "Completeness");
  await form.fill("Columns", ["email"]);
  await form.fill("Placeholders", "N/A, None,");
  await form.fill("Minimum % filled", "90");
  await form.submit();
  await world.settle();
  expect(chat.messages()[0].text).toContain("Share of email that is not NULL, N/A, None or blank: at least 90%");
  expect(chat.messages()[1].text).toContain("Expected at least 90% filled; saw 50%");
  const { fields } = await editor.openForm("edit orders-completeness");
  expect(fields.find(({ label }) => label === "Placeholders")?.value).toBe("N/A, None");
});
