// The form for a validity monitor, in Slack and in Teams.
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { parseSpec } from "../../src/monitors/spec.ts";
import { errorsOf, fill, fillBlind, labelsOf, office, PLATFORMS, TEAMS } from "../form/support.ts";

const PICKER = "Add or change a check";
const checksOf = (form) => labelsOf(form).filter((label) => /^\d+\. /.test(label));
const valueOf = (form, wanted) => form.fields.find(({ label }) => label === wanted)?.value;

async function add(form, fields) {
  await form.fill(PICKER, "Add a check");
  await fill(form, fields);
  await form.submit("Done");
}

describe.each(PLATFORMS)("$name", (platform) => {
  test("a table gets proposals, of which a person drops one, and the card lists the rest", async () => {
    const { form, save, monitors, chat } = await office(platform);
    const opened = await form({ Type: "Validity" });
    expect(opened.text).toContain("8 checks are proposed, which all 126 rows of the table pass.");
    expect(checksOf(opened).slice(0, 4)).toEqual([
      "1. id is unique",
      "2. email matches ^[^@ ]+@[^@ ]+[.][^@ ]+$",
      "3. amount is at least 0",
      "4. id is never NULL",
    ]);
    await opened.fill("3. amount is at least 0", false);
    await opened.submit("Run once");
    expect(opened.text).toMatch(/Ran once, and saved nothing.*Healthy. All 7 checks pass/);
    await opened.submit("Backtest");
    expect(opened.text).toContain("Would have alerted 0 times");
    await save(opened);
    const [{ spec, state }] = await monitors();
    expect([spec.checks.length, spec.checks[0], state.status]).toEqual([7, { column: "id", unique: true }, "ok"]);
    expect(chat.messages()[0].text).toMatch(/7 checks[^]*id is unique[^]*email is never NULL/);
    expect(chat.messages()[0].text).not.toContain("at least 0");
  });

  test("every kind of check is added by hand, and opening it again changes nothing", async () => {
    const { form, save, monitors, orders, editor } = await office(platform);
    const opened = await form({ Type: "Validity" });
    for (const label of checksOf(opened)) await opened.fill(label, false);
    const kinds = [
      [
        { Column: "email", Filter: "amount > 0", Tolerate: "1%", Severity: "high", Name: "mail" },
        { column: "email", not_null: true, where: "amount > 0", tolerate: "1%", severity: "high", name: "mail" },
      ],
      [
        { Column: "country", Test: "Is one of some values", Values: 'DE\n 01 \n\n"a, b"\n""' },
        { column: "country", in: ["DE", "01", "a, b", ""] },
      ],
      [
        { Column: "id", Test: "Is none of some values", Values: "-1" },
        { column: "id", not_in: ["-1"] },
      ],
      [
        { Column: "email", Test: "Matches a pattern", Pattern: "\\w@" },
        { column: "email", matches: "\\w@" },
      ],
      [
        { Column: "amount", Test: "Is within limits", Above: "0", "At most": "1e3" },
        { column: "amount", above: 0, max: 1000 },
      ],
      [{ Column: "id", Test: "Is unique", "Together with": ["country"] }, { unique: ["id", "country"] }],
      [
        { Column: "id", Test: "Is found in another table", "Found in": `${orders}.id` },
        { column: "id", references: `${orders}.id` },
      ],
      [{ Test: "A SQL condition holds", Condition: "amount < 99" }, { holds: "amount < 99" }],
      [
        { Test: "A query returns no rows", Query: "SELECT id FROM orders\nWHERE id < 0" },
        { query: "SELECT id FROM orders\nWHERE id < 0" },
      ],
    ];
    for (const [fields] of kinds) {
      await add(opened, fields);
      expect(errorsOf(opened)).toEqual({});
    }
    await save(opened);
    const [saved] = await monitors();
    expect(saved.spec.checks).toEqual(kinds.map(([, check]) => check));

    const again = await editor.openForm("edit orders-validity");
    for (const label of checksOf(again)) {
      await again.fill(PICKER, `Change ${label}`);
      await again.submit("Done");
    }
    await save(again);
    expect(await monitors()).toMatchObject([{ spec: saved.spec, revision: 1 }]);
  });

  test("bad input is refused at its field, and stays there", async () => {
    const { form, orders } = await office(platform);
    const opened = await form({ Type: "Validity", Name: "mine" });
    const onlyForEngine = platform.engine === "sqlite" ? "[[:digit:]]" : "a{99999}";
    const cases: [object, string, RegExp][] = [
      [{ Column: "email", Test: "Matches a pattern", Pattern: "(a" }, "Pattern", /not a regular expression/],
      [{ Column: "email", Test: "Matches a pattern", Pattern: onlyForEngine }, "Pattern", /attern/],
      [{ Column: "id", Test: "Is found in another table", "Found in": "nowhere.id" }, "Found in", /does not exist/],
      [{ Column: "id", Test: "Is found in another table", "Found in": `${orders}.no` }, "Found in", /no column "no"/],
      [{ Column: "id", Test: "Is one of some values", Values: "one" }, "Values", /cannot hold "one"/],
      [{ Column: "country", Test: "Is one of some values", Values: "DE, FR" }, "Values", /line of its own/],
      [{ Column: "created_at", Test: "Is within limits", "At most": "5" }, "At most", /limits are numbers/],
      [{ Column: "amount", Test: "Is within limits", Below: "2027-01-01" }, "Below", /limits are dates/],
      [{ Test: "A SQL condition holds", Condition: "nope > 1" }, "Condition", /nope/],
      [{ Test: "A query returns no rows", Query: "DELETE FROM orders" }, "Query", /read-only/],
      [{ Column: "id", Filter: "nope > 1" }, "Filter", /nope/],
      [{ Column: "id", Tolerate: "some" }, "Tolerate", /whole number/],
    ];
    for (const [fields, label, message] of cases) {
      await add(opened, fields);
      expect(errorsOf(opened), label).toEqual({ [label]: expect.stringMatching(message) });
      expect(valueOf(opened, label)).toBe(fields[label]);
      await opened.submit("Back");
    }
    expect([checksOf(opened).length, valueOf(opened, "Name")]).toEqual([8, "mine"]);
  });

  test("Save opens the check whose column has gone, or that fails only on rows", async () => {
    const { form, save, monitors, world } = await office(platform);
    const opened = await form({ Type: "Validity" });
    const failsOnRows = platform.engine === "sqlite" ? "json(country) IS NULL" : "CAST(country AS int) > 0";
    await add(opened, { Test: "A SQL condition holds", Condition: failsOnRows });
    await world.warehouse.sql("ALTER TABLE orders DROP COLUMN amount");
    for (const label of ["Column", "Column", "Condition"]) {
      await opened.submit("Save");
      expect(Object.keys(errorsOf(opened)), opened.text).toEqual([label]);
      await opened.submit("Remove");
    }
    await save(opened);
    expect((await monitors())[0].spec.checks).toHaveLength(6);
  });

  test("an edit of one among 100 checks keeps the others as they were, in the YAML too", async () => {
    const checks = Array.from({ length: 100 }, (_, index) => ({
      name: `rule number ${index}`,
      column: "country",
      not_in: [`value ${index}`, true, " padded "],
      where: `amount > ${index} AND email IS NOT NULL`,
      tolerate: index,
    }));
    const monitor = { name: "many", type: "validity", table: "orders", checks };
    const { editor } = await office(platform, { monitors: [monitor] });
    const opened = await editor.openForm("edit many");
    await opened.fill(checksOf(opened)[0], false);
    await opened.fill("Show checks", "81 to 100");
    await opened.fill(PICKER, (await opened.search(PICKER, "")).at(-1));
    await opened.fill("Tolerate", "2%");
    await opened.submit("Done");
    await opened.submit("Show YAML");
    const yaml = () => opened.text.split("in order.\n")[1].replace(/\n*(Back)?$/, "\n");
    expect(opened.text).toContain("part 1 of 2");
    const first = yaml();
    await opened.submit("Next part");
    const [entry] = load(first + yaml()) as any;
    expect((parseSpec(entry).value as any).checks).toEqual([...checks.slice(1, 99), { ...checks[99], tolerate: "2%" }]);
  });
});

test("in Teams every step works by submit alone", async () => {
  const { form, save, monitors, orders } = await office(TEAMS);
  const opened = await form({}, "create");
  await fillBlind(opened, { Type: "Validity", Table: orders });
  await opened.submit("Save");
  expect(opened.text).toContain("Look over the checks for this table");
  await fillBlind(opened, { [PICKER]: "Add a check" });
  await opened.submit("Save");
  await fillBlind(opened, { Column: "country", Test: "Is one of some values", Name: "market" });
  await opened.submit("Done");
  expect(errorsOf(opened)).toEqual({ Values: "This is required." });
  await opened.fill("Values", "DE");
  await opened.submit("Done");
  await save(opened);
  expect((await monitors())[0].spec.checks.at(-1)).toEqual({ name: "market", column: "country", in: ["DE"] });
});

test("another table replaces the proposals, and another type loses no check that was typed", async () => {
  const { form, world } = await office(TEAMS);
  await world.warehouse.createTable("empty");
  const opened = await form({ Type: "Validity" });
  await add(opened, { Test: "A SQL condition holds", Condition: "amount < 99" });
  await fill(opened, { Type: "Volume", Table: `${world.warehouse.schema}.empty` });
  await fill(opened, { Type: "Validity" });
  expect(checksOf(opened)).toEqual(["1. amount < 99 holds"]);
  expect(opened.text).toContain("The table has 0 rows, which is too few");
});
