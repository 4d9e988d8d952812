// The stand-ins refuse what Slack and Teams refuse, and every stage ends by checking that they refused nothing.
import { expect, test } from "vitest";
import { every } from "../support/world.ts";
import { BAD, gauge, hourlyVolume, lastOf, names, onBothPlatforms } from "./stage.ts";

const long = (name, length = 290) => `${name} ${"注文<&>😀".repeat(60)}`.slice(0, length).toWellFormed().trim();
const longSql = (start) => `${start}${" AND 1 = 1".repeat(500)}`.slice(0, 4990).replace(/ AND?[ 1=]*$| A?N?$/, "");
const HANDLING = ["Acknowledge", "Rerun", "Catch up", "Snooze", "Resolve", "Assign", "Investigate", "Pause monitor"];

onBothPlatforms((stage) => {
  test("an incident of 100 long groups, with 5,000 characters of SQL, keeps its buttons, and so do its forms", async () => {
    const name = long("volume");
    const keys = { name, group_by: "country", where: longSql("1 = 1"), description: long("about").repeat(6) };
    const groups = names(100, "g").map((group) => long(group));
    const { chat, world, editor, act, ask } = await stage(
      ({ platform }) => ({
        monitors: [hourlyVolume({ ...keys, owners: names(20, platform === "slack" ? "U0OWNER" : "teams:tag:t") })],
      }),
      {
        prepare: ({ warehouse }) =>
          warehouse.insert(
            every("1h", "2027-01-12T08:00Z", "2027-01-12T12:00Z").flatMap((at) =>
              groups.map((country) => ({ at, country })),
            ),
          ),
      },
    );
    await world.advance("3h");
    const [incident] = chat.messages();
    expect(incident.text).toMatch(/400 anomalies[^]*and 395 more/);
    expect(incident.notification).toMatch(/Expected at least 10 rows; saw 0.*orders on warehouse/);
    expect(incident.buttons).toEqual(expect.arrayContaining(HANDLING));
    expect(incident.replies[0].buttons).toEqual(["Run now"]);

    for (const label of ["Snooze", "Resolve", "Assign"]) {
      const dialog = await editor.pressForDialog(incident, label);
      expect(dialog.buttons).toContain(label);
      dialog.close();
    }
    const investigation = await editor.pressForDialog(incident, "Investigate");
    expect(investigation.text.replaceAll("\n", "")).toContain(keys.where);
    await act(investigation.submit("Share"));
    expect(lastOf(incident.replies)).toMatch(/shared an investigation/);
    for (const label of ["Rerun", "Catch up"]) await act(editor.press(incident, label));
    expect((await ask(editor, `history ${name}`)).text).toMatch(/Incidents[^]*Who did what[^]*Edits[^]*Runs/);
    expect((await ask(editor, `show ${name}`)).buttons).toContain("Run now");
    expect((await editor.openForm(`edit ${name}`)).buttons).toContain("Run once");
  });

  test("300 incidents with long names fit the summary, its list, Home and the message of a source's errors", async () => {
    const all = names(300).map((name) => long(name));
    const { chat, world, warehouse, editor, set, act, ask } = await stage({
      defaults: { notify: ["chat"] },
      monitors: all.map((name) => gauge(name)),
    });
    await set(all, BAD);
    const [summary] = chat.messages();
    expect(summary.notification).toMatch(/300 incidents on warehouse.*saw 12/);
    expect(summary.buttons.filter((label) => label.endsWith(" all"))).toHaveLength(6);
    await act(editor.press(summary, "Acknowledge all"));
    const page = await ask(editor, "incidents");
    expect(page.buttons).toEqual([...Array(12).fill("Open"), "Next"]);
    const home = await (chat.platform === "slack" ? editor.openHome() : ask(editor, "home"));
    expect(home.text).toMatch(/Mine \(300\)[^]*Open incidents \(300\)[^]*300 monitors on 300 tables/);
    expect(home.buttons).toContain("Create monitor");

    await warehouse.sql("DROP TABLE orders");
    await world.run(world.now() + 60_000);
    expect(lastOf(chat.messages())).toMatch(/Could not check: 300 monitors/);
    expect(chat.messages().at(-1).buttons).toEqual(["Run now"]);
  });
});
