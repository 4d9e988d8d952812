// Five days in the life of a release, which leave every kind of state in its store.
import assert from "node:assert";
import { dump } from "js-yaml";
import { until } from "../support/slack-surfaces.ts";
import { BAD, config, HEALTHY, manifest, numbered, tables } from "./project.ts";

export async function liveIn(release) {
  const { slack, hook, pager, settle } = release;
  const { editor, member } = slack.people;
  const { faults, workspace } = slack.standIn;
  const configure = (file) => release.write("tablewatch.yml", dump(file, { flowLevel: 2, noRefs: true }));

  async function at(dayAndTime) {
    release.setTime(`2026-12-${dayAndTime.replace(" ", "T")}:01Z`);
    await settle();
  }
  async function run(monitors, options?) {
    await release.request({ monitors, wait: true });
    await settle(options);
  }
  function set(names, amount, options?) {
    for (const name of names) release.sql(`UPDATE ${name.replace(/^twin_./, "twins")} SET amount = ${amount}`);
    return run(names, options);
  }
  function alertOf(name, channel?) {
    const found = slack.messages(channel).findLast(({ notification }) => notification.includes(`: ${name}.`));
    assert(found, `${name} has a message`);
    return found;
  }
  async function submit(dialog, fields = {}, label?) {
    for (const [field, value] of Object.entries(fields)) await dialog.fill(field, value);
    await (label ? dialog.press(label) : dialog.submit());
    await settle();
  }
  async function press(person, message, label) {
    await person.press(message, label);
    await settle();
  }

  for (const statement of tables) release.sql(statement);
  release.write("manifest.json", `${JSON.stringify(manifest, null, 2)}\n`);
  configure(config);
  release.setTime("2026-12-11T06:00:01Z");
  await release.start();

  // A monitor and a rule from chat. The monitor learns, its level doubles, and an editor accepts that.
  await submit(await editor.openForm("create signups"), { Type: "Volume", Schedule: "@daily" });
  const rule = await editor.openForm("rule stg_*");
  await submit(rule, { "Max staleness": "30d" });
  await submit(rule);
  for (const day of [12, 13, 14]) await at(`${day} 00:00`);
  await submit(await editor.pressForDialog(alertOf("signups-volume"), "Expected"), {}, "New normal");

  await at("14 07:00");
  await set(["digested"], BAD);
  await at("14 09:00");

  await at("14 10:00");
  await set([...numbered("ours", 9), ...numbered("theirs", 9)], BAD);

  // The first five get messages of their own before the sixth makes it a storm.
  await at("14 12:00");
  await set(numbered("slow", 5), BAD);
  await at("14 12:10");
  await set(["slow_6", "slow_7"], BAD);

  await at("14 14:00");
  await set(["untouched", "taken", "assigned", "deleted"], BAD);
  await press(member, alertOf("taken"), "Acknowledge");
  await press(editor, alertOf("assigned", slack.otherChannel), "Acknowledge");
  await submit(await editor.pressForDialog(alertOf("assigned", slack.otherChannel), "Assign"), { To: member.id });
  await release.stop();
  configure({ ...config, monitors: config.monitors.filter(({ name }) => name !== "deleted") });
  await release.start();

  await at("14 15:00");
  await set(["twin_1", "twin_2", "upstream", "recovered"], BAD);
  await set(["downstream"], BAD);

  await at("14 16:00");
  await set(["escalated"], BAD);
  await at("14 16:16");
  await at("14 16:32");

  // An hour without rows comes and goes.
  await at("14 18:00");
  await at("14 19:00");
  release.sql("ALTER TABLE broken RENAME COLUMN amount TO total");
  await run(["broken", "vacant"]);

  await at("15 10:00");
  await set(["undigested", "held"], BAD);
  hook.status = 410;
  await set(["refused"], BAD);
  hook.status = 200;

  await at("15 11:00");
  await set(["snoozed", "flapping"], BAD);
  await submit(await member.pressForDialog(alertOf("snoozed"), "Snooze"), { For: "4h" });
  await set(["flapping"], HEALTHY);
  await set(["flapping"], BAD);

  await at("15 12:00");
  await set(["urgent"], BAD);

  // Slack takes one last post but its reply is lost. Then Slack, the webhook and the pager are all down.
  await at("15 12:02");
  faults.add("chat.postMessage", { kind: "lose_reply" });
  await set(["unconfirmed"], BAD, { drain: false });
  faults.add("*", { kind: "server_error" }, Infinity);
  hook.status = pager.status = 500;
  await set(["unposted"], BAD, { drain: false });
  await set(["recovered"], HEALTHY, { drain: false });
  await until(() => assert.equal(hook.unanswered.size, 2));

  // The warehouse is locked, so the requested run is still waiting when the process dies.
  release.sql(`UPDATE requested SET amount = ${BAD}`);
  release.warehouse.exec("BEGIN EXCLUSIVE");
  await release.request({ monitors: ["requested"] });
  await release.stop("SIGKILL");
  release.warehouse.exec("ROLLBACK");

  // From here on only the store knows the old level.
  release.sql("DELETE FROM signups WHERE created_at < '2026-12-11'");
  assert.deepEqual(workspace.violations, []);
}
