// What a release left in its store carries on after an upgrade. story.ts says how each monitor got into its state.
import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/world.ts";
import { BAD, HEALTHY, numbered } from "./project.ts";
import { upgradeFrom } from "./restore.ts";

const NOTHING = { posts: [], replies: [], events: [], pages: [] };
const [OURS, THEIRS, SLOW] = [numbered("ours", 9), numbered("theirs", 9), numbered("slow", 7)];

const alertOf = (name) => new RegExp(`^\\w+: ${name}\\. `);
const each = (type, names) => names.map((name) => `${type} ${name}`).sort();
const saying = (messages, words) => messages.filter(({ text }) => words.test(text));
const threadsOf = (replies) => replies.map(({ stored }) => stored.threadTs);
/** Each message as its channel and the first of the names that it shows. */
const placed = (messages, names) =>
  messages.map(({ stored, text }) => `${stored.channel} ${names.find((name) => text.includes(name)) ?? text}`).sort();

describe.each(ENGINES)("from 0.1.0, on %s", (engine) => {
  const upgrade = () => upgradeFrom("0.1.0", engine);

  test("what was queued arrives once, and nothing is announced again", async () => {
    const { world, recorded, old, oldKey, news } = await upgrade();
    const { posts, replies, events, pages } = news();
    expect(placed(posts, ["unposted", "requested"])).toEqual(["C0ALERTS requested", "C0ALERTS unposted"]);
    expect(events).toEqual(["incident.opened requested", "incident.opened unposted", "incident.resolved recovered"]);
    expect(world.hook.requests.map(({ headers }) => headers["webhook-id"])).toEqual(
      expect.arrayContaining(recorded.unansweredWebhookIds),
    );
    expect(pages).toEqual([`resolve ${oldKey(alertOf("recovered"))}`, expect.stringMatching(/^trigger/)]);

    const [recovered, unconfirmed] = [old(alertOf("recovered")), old(alertOf("unconfirmed"))];
    expect(recovered.text).toMatch(/resolved/i);
    expect(saying(recovered.replies, /resolved|healthy/i)).toHaveLength(1);
    const threads = [recovered, unconfirmed, ...posts].map(({ stored }) => stored.ts);
    expect(threadsOf(replies).sort()).toEqual(threads.sort());

    await world.stop();
    await world.start();
    await world.advance("5m");
    expect(news()).toEqual(NOTHING);
  });

  test("failing again is no news, and incidents keep their ids, states and owners", async () => {
    const { world, recorded, member, editor, old, news, press, ask, run } = await upgrade();
    news();
    const open = [...OURS, ...THEIRS, ...SLOW, "twin_1", "twin_2", "upstream", "downstream", "untouched", "flapping"];
    const quiet = ["snoozed", "digested", "undigested", "escalated", "urgent", "unconfirmed"];
    await world.advance("1m");
    const results = await run(...open, ...quiet, "taken", "assigned", "held", "refused", "broken", "vacant");
    expect(news()).toEqual(NOTHING);

    for (const name of [...open, ...quiet, "taken", "assigned"]) {
      const { id } = recorded.webhook.findLast(({ data }) => data.monitor === name).data.incident;
      const state = ["taken", "assigned"].includes(name) ? "acknowledged" : "open";
      expect(results[name], name).toMatchObject({ status: "anomaly", incident: { id, state } });
    }
    expect([results.broken.status, results.vacant.status]).toEqual(["error", "empty"]);
    expect((await ask(member, "incidents mine")).text).toMatch(/^(?=[^]*main\.taken)(?=[^]*main\.assigned)/);
    expect((await ask(editor, "incidents mine")).text).not.toMatch(/taken|assigned/);
    expect((await ask(member, "history assigned")).text).toMatch(/Editor assigned[^]*Editor acknowledged/);

    await press(member, old(/^About deleted/), "Run now");
    expect(member.answers().at(-1).text).toMatch(/deleted/);
    expect(news()).toEqual(NOTHING);
  });

  test("the buttons of old alerts work, and update those messages", async () => {
    const { chat, world, member, old, oldKey, news, press } = await upgrade();
    news();
    for (const name of ["untouched", "flapping"]) {
      await press(member, old(alertOf(name)), "Acknowledge");
      expect(old(alertOf(name)).text).toMatch(/acknowledged.*On-call/i);
      expect(news()).toMatchObject({
        events: [`incident.acknowledged ${name}`],
        pages: [`acknowledge ${oldKey(alertOf(name))}`],
      });
    }
    for (const name of ["twin_2", "slow_1", "upstream", "unconfirmed"]) {
      await press(member, old(alertOf(name)), "Acknowledge");
      expect(old(alertOf(name)).text).toMatch(/acknowledged.*On-call/i);
    }
    await press(member, old(/Not acknowledged yet: escalated/), "Acknowledge");
    for (const channel of [chat.channel, chat.otherChannel])
      expect(old(alertOf("escalated"), channel).text).toMatch(/acknowledged.*On-call/i);

    const snooze = await member.pressForDialog(old(alertOf("urgent")).original, "Snooze");
    await snooze.fill("For", "1h");
    await snooze.submit();
    await world.settle();
    expect(old(alertOf("urgent")).text).toMatch(/snoozed/i);

    await world.warehouse.sql(`UPDATE taken SET amount = ${HEALTHY}`);
    await press(member, old(alertOf("taken")), "Rerun");
    expect(old(alertOf("taken")).text).toMatch(/resolved/i);

    await world.warehouse.sql("ALTER TABLE broken RENAME COLUMN total TO amount");
    const broken = old(/Could not check: broken/);
    await press(member, broken, "Run now");
    expect(broken.buttons).not.toContain("Run now");
    const { posts, events, pages } = news();
    expect(posts).toEqual([]);
    expect(events).toContain("monitor.recovered broken");
    expect(pages).toContain(`resolve ${oldKey(/Could not check: broken/)}`);
  });

  test("an old summary shows and acts on its own channel's incidents only", async () => {
    const { chat, member, old, oldKey, news, press, run } = await upgrade();
    const [here, there] = [chat.channel, chat.otherChannel].map((channel) => old(/9 incidents/, channel));
    news();
    await press(member, here, "List all");
    const listed = member.answers().at(-1).text;
    expect(listed.match(/(ours|theirs|slow)_\d/g)?.sort()).toEqual(expect.arrayContaining(OURS));
    expect(listed).not.toMatch(/theirs/);

    await press(member, here, "Acknowledge all");
    const { posts, replies, events, pages } = news();
    expect([posts, events]).toEqual([[], each("incident.acknowledged", OURS)]);
    expect(pages).toEqual([`acknowledge ${oldKey(/9 incidents/)}`]);
    expect(new Set(threadsOf(replies))).toEqual(new Set([here.stored.ts]));
    expect(here.text).toMatch(/acknowledged/i);
    expect(here.text).not.toMatch(/theirs/);
    expect(there.text).not.toMatch(/acknowledged|ours_/i);
    expect((await run("theirs_1")).theirs_1.incident.state).toBe("open");

    await press(member, there, "Acknowledge all");
    expect(news()).toMatchObject({ events: each("incident.acknowledged", THEIRS), pages: [] });
    await press(member, old(/7 incidents/), "Acknowledge all");
    expect(news().events).toEqual(each("incident.acknowledged", SLOW));
    expect(old(alertOf("slow_1")).text).toMatch(/acknowledged/i);
    await press(member, old(/Daily digest/), "Acknowledge all");
    expect(news().events).toEqual(["incident.acknowledged digested"]);
  });

  test("a reminder, an escalation, the ends of maintenance and a snooze, and a digest each come once", async () => {
    const { world, old, news } = await upgrade();
    const [urgent, snoozed] = ["urgent", "snoozed"].map((name) => old(alertOf(name)).stored.ts);
    news();
    /** What happens at a time, given that nothing does until just before it. */
    async function newsAt(time) {
      await world.advance(Date.parse(time) - 60_000);
      expect(news(), `before ${time}`).toEqual(NOTHING);
      await world.advance(Date.parse(time) + 60_000);
      return news();
    }

    const reminded = await newsAt("2026-12-15T12:15Z");
    expect({ ...reminded, replies: threadsOf(reminded.replies) }).toEqual({ ...NOTHING, replies: [urgent] });

    const escalated = await newsAt("2026-12-15T12:30Z");
    expect(placed(escalated.posts, ["urgent"])).toEqual(["C0OTHER urgent"]);
    expect(escalated.pages).toEqual([expect.stringMatching(/^trigger/)]);

    const released = await newsAt("2026-12-15T13:30Z");
    expect(placed(released.posts, ["held"])).toEqual(["C0ALERTS held"]);
    expect(released.events).toEqual(["incident.opened held"]);

    const woken = await newsAt("2026-12-15T15:00Z");
    expect([woken.posts, threadsOf(woken.replies)]).toEqual([[], [snoozed]]);

    const digest = await newsAt("2026-12-16T09:00Z");
    expect(placed(digest.posts, ["undigested"])).toEqual(["C0ALERTS undigested"]);
    expect(digest.posts[0].text).not.toMatch(/\bdigested/);
    expect(await newsAt("2026-12-17T09:00Z")).toEqual(NOTHING);
  });

  test("recoveries update the old messages, and end every alert that the release had opened", async () => {
    const { chat, world, old, news, run, openAlerts } = await upgrade();
    const alone = ["untouched", "taken", "upstream", "flapping", "snoozed", "escalated", "urgent", "unconfirmed"];
    const tables = [...alone, ...OURS, ...THEIRS, ...SLOW, "assigned", "downstream", "digested", "unposted"];
    const updates = [...tables, "twins"].map((table) => `UPDATE ${table} SET amount = ${HEALTHY}`);
    await world.warehouse.sql(`BEGIN; ${updates.join(";")}; COMMIT`);
    await world.warehouse.sql("ALTER TABLE broken RENAME COLUMN total TO amount; INSERT INTO vacant VALUES (1)");
    news();
    expect(openAlerts()).toHaveLength(16);
    await run(...tables, "twin_1", "twin_2", "broken", "vacant");

    const { posts, events, pages } = news();
    expect([posts, openAlerts()]).toEqual([[], []]);
    expect(pages.filter((page) => !page.startsWith("resolve"))).toEqual([]);
    expect(events).toEqual([
      ...each("incident.resolved", [...tables, "twin_1", "twin_2"]),
      ...each("monitor.recovered", ["broken"]),
    ]);
    const messages = [
      ...[...alone, "twin_1", "twin_2", ...SLOW.slice(0, 5)].map((name) => old(alertOf(name))),
      ...[/9 incidents/, /7 incidents/, /Daily digest/].map((words) => old(words)),
      ...[/9 incidents/, alertOf("assigned"), alertOf("escalated")].map((words) => old(words, chat.otherChannel)),
    ];
    for (const { text, buttons } of messages) {
      expect(text).toMatch(/resolved/i);
      expect(buttons.join(), text).not.toMatch(/Acknowledge|Snooze/);
    }
    expect(old(/Could not check: broken/).buttons).not.toContain("Run now");
    // The empty table has rows now, and its alert stands until its monitor has learned enough to judge them.
    expect(old(/No rows to judge: vacant/).text).toMatch(/No verdict yet: vacant[^]*Still learning/);
  });

  test("a series, its override, gaps and unrepaired buckets are intact", async () => {
    const { world, member, editor, old, press, ask, run } = await upgrade();
    expect((await run("gappy")).gappy.gaps.slice(0, 4)).toEqual([
      { at: "2026-12-11T06:00:00Z", until: "2026-12-11T23:00:00Z" },
      { at: "2026-12-12T00:00:00Z", until: "2026-12-12T23:00:00Z" },
      { at: "2026-12-13T00:00:00Z", until: "2026-12-13T23:00:00Z" },
      { at: "2026-12-14T00:00:00Z", until: "2026-12-15T09:00:00Z" },
    ]);

    expect((await ask(member, "incidents unrepaired")).text).toMatch(/unrepaired[^]*17:00/);
    await world.warehouse.sql("INSERT INTO unrepaired VALUES ('2026-12-14 17:30:00')");
    await press(member, old(alertOf("unrepaired")), "Rerun");
    expect(old(alertOf("unrepaired")).text).not.toMatch(/never repaired/);
    expect((await ask(member, "incidents unrepaired")).text).not.toMatch(/17:00/);

    // The table has only its last days, at 200 rows each. That it used to have 100 is known to the store alone.
    const latest = async () => (await run("signups-volume"))["signups-volume"].points.at(-1);
    expect(await latest()).toMatchObject({ status: "ok", low: expect.toSatisfy((low) => low > 110) });
    await press(editor, old(/made this the new normal/), "Undo");
    await world.advance("2026-12-16T00:01Z");
    expect(await latest()).toMatchObject({ status: "anomaly", high: expect.toSatisfy((high) => high < 190) });
  });

  test("monitors and rules from chat, a rule's warning and the Teams directory are kept", async () => {
    const { world, teams, editor, old, news, press, ask, run } = await upgrade();
    const card = old(/^signups-volume: /);
    await press(editor, card, "Pause");
    expect(card.text).toMatch(/paused/i);

    news();
    await world.warehouse.sql(
      ["stg_b", "raw_b", "lake_a"].map((name) => `CREATE TABLE ${name} AS SELECT 1 AS id`).join(";"),
    );
    await world.advance("16m");
    expect(saying(news().posts, /"lake"/)).toHaveLength(1);
    expect((await ask(editor, "list stg")).text).toMatch(/stg_a[^]*stg_b/);
    expect((await ask(editor, "list raw")).text).toMatch(/raw_a[^]*raw_b/);

    await world.warehouse.sql(`UPDATE in_teams SET amount = ${BAD}`);
    await run("in_teams");
    expect(teams.messages().map(({ text }) => text)).toEqual([expect.stringContaining("in_teams")]);
  });

  test("what was given up on is sent once when someone asks", async () => {
    const { chat, world, editor, old, news, press, ask } = await upgrade();
    expect((await ask(editor, "outbox")).text).toMatch(/archived/i);
    news();
    chat.standIn.workspace.channels.archived.is_archived = false;
    await press(editor, old(/could not be delivered/, "slack:D0ADMIN"), "Send again");
    await world.advance("1m");
    const { posts, events } = news();
    expect([placed(posts, ["refused"]), events]).toEqual([["C0ARCHIVED refused"], ["incident.opened refused"]]);
  });
});
