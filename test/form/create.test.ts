import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { daily } from "../monitors/support.ts";
import { until } from "../support/slack-surfaces.ts";
import { errorsOf, fill, fillBlind, labelsOf, office, PLATFORMS, SLACK, TEAMS } from "./support.ts";

const NO_COLUMN = "None: an expression, or all records";
const BY_BUCKET =
  "SELECT count(*) FROM orders WHERE created_at &gt;= :window_start AND created_at &lt; :window_end AND country = ‘DE’";

describe.each(PLATFORMS)("$name", (platform) => {
  test("a table and Save give a working monitor, with Run now in its thread", async () => {
    const { form, save, monitors, chat, orders, world, member } = await office(platform);
    await save(await form({ Table: orders }, "create"));
    expect(await monitors()).toMatchObject([
      { spec: { name: "orders-freshness", table: orders, time_column: "created_at" }, state: { status: "ok" } },
    ]);
    const [card] = chat.messages();
    await member.press(card.replies[0], "Run now");
    await world.settle();
    expect(card.replies.at(-1).text).toMatch(/ran it.*Healthy/);
  });

  test("a table is picked by its schema, and the zone suggests the public holidays", async () => {
    const { form, save, monitors, orders, world } = await office(platform);
    const opened = await form({}, "create");
    expect(await opened.search("Schema", world.warehouse.schema.slice(0, 3))).toEqual([world.warehouse.schema]);
    await fill(opened, { Schema: world.warehouse.schema, Table: orders, "Time zone": "Europe/Berlin" });
    await save(opened);
    expect(await monitors()).toMatchObject([{ spec: { table: orders, timezone: "Europe/Berlin", holidays: "DE" } }]);
  });

  test("every type is made in the form, and saving it again unchanged changes nothing", async () => {
    const { form, save, monitors, orders } = await office(platform);
    const forms = [
      [{ "Max staleness": " 1 Day ", "CDC mode": true }, { max_staleness: "1 day", cdc: true }, "ok"],
      [{ "Time column": NO_COLUMN }, { type: "freshness" }, "learning"],
      [{ Schedule: "on_demand", Lookback: "2d" }, { schedule: "on_demand", lookback: "2d" }, null],
      [{ Type: "Volume" }, { bucket: "1d", table: orders }, "ok"],
      [
        { Type: "Volume", "Largest change": "20 %", "Group by": "country", Filter: "amount &gt; 0" },
        { threshold: { change: 20 }, where: "amount > 0" },
        "ok",
      ],
      [
        { Type: "Completeness", Columns: ["email", "amount"], "Minimum % filled": "95%" },
        { threshold: { min: 95 } },
        "ok",
      ],
      [{ Type: "Schema", "Allow new columns": true, "Required types": "id: int\n" }, { types: { id: "int" } }, "ok"],
      [
        { Type: "Custom SQL", Query: BY_BUCKET, Bucket: "6h", Maximum: "3" },
        { bucket: "6h", query: expect.stringMatching(/>= .* < .*'DE'$/) },
        "ok",
      ],
      [{ Type: "Metric", Aggregate: "Sum", Column: "amount", Maximum: "29" }, { aggregate: "sum" }, "anomaly"],
      [{ Type: "Table stats", "Delay model": "DAILY" }, { delay_model: "DAILY" }, "learning"],
    ] as const;
    for (const [index, [fields]] of forms.entries()) await save(await form({ ...fields, Name: `m${index}` }));
    const byName = async () => (await monitors()).sort((a, b) => a.spec.name.localeCompare(b.spec.name));
    const made = await byName();
    expect(made).toMatchObject(forms.map(([, spec, status]) => ({ spec, state: { status } })));
    for (const { spec } of made) await save(await form({}, `edit ${spec.name}`));
    expect(await byName()).toEqual(made);
  }, 120_000);

  test("what is wrong shows at its field, and nothing is saved", async () => {
    const { form, monitors, world } = await office(platform);
    await world.warehouse.sql("CREATE VIEW recent AS SELECT id FROM orders");
    const cases = [
      [{ "Max staleness": "2" }, "Max staleness", /with a unit/],
      [{ Schedule: "61 * * * *" }, "Schedule", /not a schedule/],
      [{ "Time zone": "Mars/Olympus" }, "Time zone", /not a time zone/],
      [{ Filter: "gone = 1" }, "Filter", /cannot find a column/],
      [{ "Time column": NO_COLUMN, "Time expression": "amount" }, "Time expression", /time|epoch/],
      [{ Type: "Volume", "Group by": "id", "Public holidays": "XX" }, "Public holidays", /XX/],
      [{ Type: "Completeness" }, "Columns", /required/],
      [{ Type: "Metric", Column: "email" }, "Column", /needs numbers/],
      [{ Type: "Custom SQL", Query: "DELETE FROM orders" }, "Query", /SELECT/],
      [{ Type: "Custom SQL", Query: "SELECT 1 AS a, 2 AS b" }, "Query", /2 columns/],
      [{ Type: "Table stats", Table: `${world.warehouse.schema}.recent` }, "Table", /is a view/],
    ] as const;
    for (const [fields, label, message] of cases) {
      const one = await form(fields);
      await one.submit();
      expect(errorsOf(one), one.text).toEqual({ [label]: expect.stringMatching(message) });
      one.close();
    }
    expect(errorsOf(await form({}, "create nothing"))).toEqual({ Table: expect.stringMatching(/does not exist/) });
    expect(await monitors()).toEqual([]);
  }, 120_000);

  test("the schedule is shown in words, with its next runs, an offset to use and the time that it leaves unwatched", async () => {
    const { form } = await office(platform);
    const one = await form({ Type: "Volume" });
    expect(one.text).toMatch(/Blank: every 6 hours/);
    await fill(one, { Bucket: "1h", Schedule: "daily at 07:30", "Time zone": "Europe/Berlin" });
    expect(one.text).toMatch(/07:30 \(Europe\/Berlin\)/);
    expect(one.text.match(/ (judges|measures) /g)).toHaveLength(3);
    expect(one.text).toMatch(/At worst/);
    expect(one.text).toMatch(/17h 58m behind.*use 18h/);
    expect(one.text).not.toMatch(/Unwatched/);
    await fill(one, { "Continuous scan": false });
    expect(one.text).toMatch(/Unwatched time/);
    await fill(one, { "Time column": NO_COLUMN });
    expect(one.text).toMatch(/reads the whole table. That costs more/);
  });

  test("Validate counts groups, refuses more than 100, and shows what an expression gives", async () => {
    const { form, world, monitors } = await office(platform);
    await world.warehouse.insert(
      Array.from({ length: 100 }, (_, index) => ({ at: "2026-12-02T00:00Z", email: `${index}`, country: null })),
    );
    const one = await form({
      Type: "Volume",
      "Time column": NO_COLUMN,
      "Time expression": "coalesce(created_at, created_at)",
      "Group by": "country",
    });
    await one.submit("Validate");
    expect(one.text).toMatch(/country has 2 values[^]*The expression gives/);
    await fill(one, { "Group by": "email" });
    await one.submit();
    expect(errorsOf(one)).toEqual({ "Group by": expect.stringMatching(/more than 100/) });
    expect(await monitors()).toEqual([]);
  });

  test("Run once saves nothing, and Save and run answers in the monitor's thread", async () => {
    const { form, save, monitors, chat } = await office(platform);
    const one = await form({ Schedule: "on_demand", Lookback: "1h" });
    expect(labelsOf(one)).not.toContain("Max staleness");
    await one.submit("Run once");
    expect(one.text).toMatch(/saved nothing.*Anomaly/);
    expect([await monitors(), chat.messages()]).toEqual([[], []]);
    await fill(one, { Lookback: "1d" });
    await save(one, "Save and run");
    expect(chat.messages()[0].replies.at(-1).text).toMatch(/ran it.*Healthy/);
  });

  test("a table may have several monitors of one type, but a name only one", async () => {
    const { form, save, monitors } = await office(platform);
    await save(await form());
    const second = await form({ Name: " orders-freshness " });
    await second.submit();
    expect(errorsOf(second)).toEqual({ Name: expect.stringMatching(/already/) });
    await fill(second, { Name: "" });
    await save(second);
    expect((await monitors()).map(({ spec }) => spec.name).sort()).toEqual(["orders-freshness", "orders-freshness-2"]);
  });
});

describe("a Teams user who never refreshes", () => {
  test("keeps everything that was entered together with the type and the table", async () => {
    const { form, save, monitors, orders } = await office(TEAMS);
    const one = await form({}, "create");
    await fillBlind(one, {
      Type: "Completeness",
      Table: "ORDERS",
      Schedule: "Daily at 07:30",
      "Time zone": "europe/berlin",
    });
    await one.submit();
    expect(errorsOf(one)).toEqual({ Columns: "This is required." });
    await fillBlind(one, { Columns: ["email"], Bucket: "6h" });
    await save(one);
    expect((await monitors())[0].spec).toMatchObject({
      table: orders,
      time_column: "created_at",
      schedule: "Daily at 07:30",
      timezone: "Europe/Berlin",
      columns: ["email"],
      bucket: "6h",
    });
  });

  test("is told when an answer has no place in the monitor, and gets the new table's own time column", async () => {
    const { form, save, monitors, world } = await office(TEAMS);
    await world.warehouse.sql(
      "CREATE TABLE loads (loaded_at timestamp); INSERT INTO loads VALUES ('2027-01-11 10:00')",
    );
    const one = await form();
    await fillBlind(one, { Type: "Volume", Table: "loads", "Max staleness": "2h" });
    await one.submit();
    expect(one.text).toMatch(/no use for Max staleness/);
    await save(one);
    expect((await monitors())[0].spec).toMatchObject({ type: "volume", time_column: "loaded_at" });
  });

  test("is warned of a new series before it starts", async () => {
    const { form, save, monitors } = await office(TEAMS);
    await save(await form({ Type: "Volume" }));
    const one = await form({}, "edit orders-volume");
    await fillBlind(one, { Bucket: "6h" });
    await one.submit();
    expect([one.text, (await monitors())[0].spec.bucket]).toEqual([expect.stringMatching(/starts a new series/), "1d"]);
    await save(one);
    expect((await monitors())[0].spec.bucket).toBe("6h");
  });
});

test("Slack gets a loading form while the catalog is slow, and then the real one", async () => {
  const { world, editor, chat } = await office(SLACK);
  await world.warehouse.insert(daily("2027-01-11", "2027-01-12", 1));
  const writer = new Database(world.warehouse.url.replace("sqlite:", "")).exec("BEGIN EXCLUSIVE");
  const opening = editor.openForm("create orders");
  await until(() => expect(JSON.stringify(chat.standIn.workspace.modals[0]?.body)).toContain("⏳"));
  writer.close();
  expect(labelsOf(await opening)).toContain("Time column");
});
