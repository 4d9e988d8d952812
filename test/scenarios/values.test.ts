// Who gets to see a value from the warehouse.
import { expect, onTestFinished, test } from "vitest";
import { tablewatch } from "../support/cli.ts";
import { startSmtpServer } from "../support/smtp.ts";
import { ENGINES } from "../support/world.ts";
import { loading, profile, renamed, together } from "./columns.ts";
import { everywhere } from "./leaks.ts";
import { lastOf, onBothPlatforms } from "./stage.ts";

const SECRET = /planted/i;

const hiding = (hide) => (stage) => stage.configure({ sources: { warehouse: { url: stage.warehouse.url, hide } } });

onBothPlatforms((stage) => {
  test("a planted value reaches the editor who asks, and no channel, webhook, pager, mail, log or store", async () => {
    const smtp = await startSmtpServer();
    onTestFinished(smtp.stop);
    const config = {
      smtp: { url: smtp.url, from: "bot@example.test" },
      channels: { mail: { email: "team@example.test" } },
      monitors: [profile({ notify: ["chat", "hook", "pager", "mail"] })],
    };
    // One is too rare to be named, and the other is common in a column of many values.
    const planting = together(
      (_, luck) => (luck < 0.09 ? { country: "planted-land" } : {}),
      (_, luck) => (luck > 0.5 ? { email: "planted@example.com" } : {}),
    );
    const staged = await stage(config, loading(planting));
    const { chat, world, editor, member, act, ask } = staged;
    world.app.log.level = "trace";
    const [incident] = chat.messages();
    expect(incident.text).toMatch(/email[^]*country|country[^]*email/);
    expect((await member.pressForDialog(incident, "Values")).text).toMatch(/^Only editors/);

    const first = await editor.pressForDialog(incident, "Values");
    const texts = [first.text];
    texts.push(
      (
        await editor.pressForDialog(
          first,
          first.buttons.find((label) => label.startsWith("Values of")),
        )
      ).text,
    );
    expect(texts.join()).toMatch(/flagged bucket[^]*planted-land: \d[^]*usual bucket/);
    expect(texts.join()).toMatch(/flagged bucket[^]*planted@example.com: \d\d% \(\d+ rows\)[^]*usual bucket/);
    for (const text of texts) expect(text.split("A usual bucket")[1]).not.toMatch(SECRET);

    const investigation = await editor.pressForDialog(incident, "Investigate");
    await act(investigation.submit("Share"));
    for (const label of ["Rerun", "Catch up"]) await act(member.press(incident, label));
    for (const command of ["backtest columns", "show columns", "incidents"]) await ask(editor, command);
    expect((await ask(member, "history columns")).text).toMatch(/Editor looked at the values of/);
    const printed = [await world.run(), await tablewatch(world.folder, ["backtest", "columns", "--json"])];

    expect([smtp.mails.length, staged.pager.events.length]).toEqual([1, 1]);
    expect(everywhere(staged) + JSON.stringify([printed, smtp.mails])).not.toMatch(SECRET);
  });

  test("Values looks inside the failing group, and shows text as it is", async () => {
    const odd = ["", " ", "<!channel>\n*x*", "NULL", null];
    const change = ({ country }, luck) => (country === "FR" ? { email: odd[Math.floor(luck * odd.length)] } : {});
    const options = { ...loading(change), store: ENGINES.at(-1) };
    const { chat, editor } = await stage({ monitors: [profile({ group_by: "country" })] }, options);
    const [flagged, usual] = (await editor.pressForDialog(chat.messages()[0], "Values")).text.split("A usual bucket");
    for (const shown of ['""', '" "', String.raw`"<!channel>\n*x*"`, '"NULL"', "NULL"])
      expect(flagged).toContain(`${shown}: `);
    expect([flagged, usual].map((text) => text.includes("example.com"))).toEqual([false, true]);
  });

  test.each([[true], [["orders.country"]]])(
    "with hide: %j, not even a common category is named, to anyone",
    async (hide) => {
      const { prepare } = loading(renamed("planted-land"));
      const staged = await stage(
        { monitors: [profile()] },
        { prepare: (own) => Promise.all([prepare(own), hiding(hide)(own)]) },
      );
      const { chat, world, editor } = staged;
      const [incident] = chat.messages();
      expect(incident.text).toContain("country");
      const statements: string[] = [];
      world.app.events.on("spent", (_, { sql }) => statements.push(sql));

      const values = await editor.pressForDialog(incident, "Values");
      expect(values.text).toContain('Source "warehouse" hides the values of country from everyone.');
      const investigation = await editor.pressForDialog(incident, "Investigate");
      expect(statements.join()).not.toContain("country");
      expect(everywhere(staged) + values.text + investigation.text).not.toMatch(SECRET);
    },
  );

  test.each([
    ["a common category is named", 0.3, /country = planted-land/],
    ["a rare one is not", 0.08, /one value of country/],
  ])("when an investigation is shared, %s", async (_, share, shared) => {
    const monitors = [profile({ type: "completeness", columns: ["email"], threshold: { min: 99 } })];
    const change = (_, luck) => (luck < share ? { country: "planted-land", email: "" } : {});
    const staged = await stage({ monitors }, loading(change));
    const { chat, editor, act } = staged;
    const [incident] = chat.messages();
    const dialog = await editor.pressForDialog(incident, "Investigate");
    expect(dialog.text).toContain("All of the drop is country = planted-land: 0% filled");
    await act(dialog.submit("Share"));
    expect(lastOf(incident.replies)).toMatch(shared);
    expect(SECRET.test(everywhere(staged))).toBe(share > 0.1);
  });
});
