import { expect, test } from "vitest";
import { ENGINES, every } from "../support/world.ts";
import { hourlyVolume, lastOf, matching, onBothPlatforms } from "./stage.ts";

/** Each hour has 12 rows for each country, with an address of its own. `change` alters or drops today's from 11:00. */
function loading(change) {
  const rows = every("5m", "2027-01-09T00:00Z", "2027-01-12T12:00Z").flatMap((at) =>
    ["DE", "FR", "US"].map((country) => ({ at, country, email: `${country}${at}@example.com`, amount: 10 })),
  );
  const changed = rows.flatMap((row) => (row.at < Date.parse("2027-01-12T11:00Z") ? row : change(row)));
  return { prepare: ({ warehouse }) => warehouse.insert(changed) };
}

onBothPlatforms((stage) => {
  test("Investigate names the value behind a drop, privately, with nearby changes and SQL that runs; Share posts it", async () => {
    const { chat, world, warehouse, editor, member, act, ask } = await stage(
      { monitors: [hourlyVolume({ threshold: { min: 30 } }), { name: "shape", type: "schema", table: "orders" }] },
      { ...loading((row) => (row.country === "DE" ? [] : row)), store: ENGINES.at(-1) },
    );
    await warehouse.sql("ALTER TABLE orders ADD COLUMN region text");
    await world.run(world.now() + 60_000, { names: ["shape"] });
    const [incident] = matching(chat.messages(), /orders-volume/);
    expect((await member.pressForDialog(incident, "Investigate")).text).toMatch(/^Only editors/);

    const statements: string[] = [];
    world.app.events.on("spent", (_, { sql = "" }) => statements.push(sql));
    const dialog = await editor.pressForDialog(incident, "Investigate");
    expect(dialog.text).toMatch(/All of the drop is country = DE: 0 rows, usually about 12\./);
    expect(dialog.text).toMatch(/Schema changes\s+\W*shape \(same table, open\).*region/);
    expect(dialog.text).not.toMatch(/example\.com/);
    // Seven to find comparable buckets and useful columns, and four for the one such column.
    const counting = statements.filter((sql) => sql.includes("count(*)"));
    expect(counting).toHaveLength(11);
    for (const sql of counting) expect(sql).toMatch(/WHERE.*created_at/s);
    await warehouse.sql(/SELECT.*LIMIT \d+/s.exec(dialog.text)?.[0]);
    expect(matching([incident, ...incident.replies], /country = DE/)).toEqual([]);

    await act(dialog.submit("Share"));
    expect(lastOf(incident.replies)).toMatch(/Editor shared an investigation[^]*one value of country: 0 rows/);
    expect((await ask(member, "history orders-volume")).text).toMatch(/shared an investigation[^]*investigated/);
  });

  test.each([
    [
      "a drop across the board",
      { threshold: { min: 30 } },
      (row) => (row.at % 600_000 ? [] : row),
      /No few values explain it\. Looked at: country/,
    ],
    [
      "missing values",
      { type: "completeness", columns: ["email"], threshold: { min: 95 } },
      (row) => (row.country === "FR" ? { ...row, email: null } : row),
      /All of the drop is country = FR: 0% filled, usually about 100%/,
    ],
    [
      "a changed average",
      { type: "metric", aggregate: "avg", column: "amount", threshold: { max: 20 } },
      (row) => (row.country === "US" ? { ...row, amount: 1000 } : row),
      /All of the rise is country = US: an average of 1,000, usually about 10/,
    ],
  ])("Investigate explains %s", async (_, keys, change, finding) => {
    const { chat, editor } = await stage({ monitors: [hourlyVolume(keys)] }, loading(change));
    const { text } = await editor.pressForDialog(chat.messages()[0], "Investigate");
    expect(text).toMatch(finding);
    expect(text).toMatch(/no schema monitor watches this table/);
  });

  test("for freshness it says which values stopped first, and says so when the warehouse cannot be asked", async () => {
    const monitor = { name: "fresh", type: "freshness", table: "orders", time_column: "created_at" };
    const { chat, world, warehouse, editor } = await stage(
      { monitors: [{ ...monitor, max_staleness: "2h" }] },
      loading((row) => row),
    );
    await warehouse.sql("DELETE FROM orders WHERE country = 'US' AND created_at >= '2027-01-12T06:00:00.000Z'");
    await world.advance("3h");
    const dialog = await editor.pressForDialog(chat.messages()[0], "Investigate");
    expect(dialog.text).toMatch(/stopped writing before the rest:\s+\W*country = US: last row 2027-01-12 05:55/);
    dialog.close();
    await warehouse.sql("DROP TABLE orders");
    const { text } = await editor.pressForDialog(chat.messages()[0], "Investigate");
    expect(text).toMatch(/could not be asked: Table orders does not exist[^]*Other incidents/);
  });
});
