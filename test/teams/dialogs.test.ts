import { expect, test } from "vitest";
import type { ChatHandler } from "../../src/channels/interaction.ts";
import type { Field, Form, Values } from "../../src/blocks/form.ts";
import { saying, startBot } from "./bot.ts";

const COLUMNS = ["id", "price, net", "100%2C"];
const TYPES = [
  { value: "", label: "Any" },
  { value: `volume,${"長".repeat(300)}`, label: "Volume" },
];

function monitorForm(values: Values = {}, error?: string): Form {
  const fields = [
    { kind: "select", id: "type", label: "Type", choices: TYPES, redraws: true },
    { kind: "search", id: "table", label: "Table", error },
    { kind: "search_many", id: "columns", label: "Columns" },
    { kind: "toggle", id: "cdc", label: "CDC" },
    { kind: "channel", id: "notify", label: "Channel" },
    { kind: "person", id: "owner", label: "Owner" },
    { kind: "text", id: "request", label: "Note" },
    ...(values.type ? [{ kind: "text", id: "threshold.min", label: "Minimum" }] : []),
  ];
  const preview = { kind: "buttons", buttons: [{ label: "Preview", action: "preview", target: "" }] } as const;
  const items = [...fields.map((field) => ({ ...field, value: values[field.id] }) as Field), preview];
  return { draftId: "draft 1", title: "New monitor", items, submits: [{ id: "save", label: "Save" }] };
}

function formHandler(gate: () => Promise<void> = () => Promise.resolve()): Partial<ChatHandler> {
  const load = () => gate().then(() => monitorForm());
  return {
    command: (_text, interaction) => interaction.openDialog(load),
    press: (action, _target, interaction) =>
      action === "command" ? interaction.openDialog(load) : interaction.tell(saying("12 rows")),
    change: (_draft, values) => Promise.resolve(monitorForm(values)),
    submit: (_draft, _id, values) =>
      gate().then(() => (values.table ? undefined : monitorForm(values, "Pick a table."))),
    search: (_draft, field, query) => {
      const found = (field === "table" ? ["orders"] : COLUMNS).filter((name) => name.includes(query));
      return Promise.resolve(found.map((value) => ({ value, label: value })));
    },
  };
}

/** Holds the handler's slow calls while it is shut. */
function createGate() {
  let passing = Promise.resolve();
  const gate = {
    pass: () => passing,
    open: () => {},
    shut: () => void (passing = new Promise((go) => (gate.open = go))),
  };
  return gate;
}

test("a form is filled, redrawn, corrected and saved by submits alone, and every value comes back exact", async () => {
  const { editor, member, handler, driver } = await startBot(formHandler());
  const dialog = await editor.openForm("create now");
  expect(handler.press).toHaveBeenCalledWith("command", "create now", expect.anything());
  expect(await dialog.search("Columns", "pri")).toEqual(["price, net"]);
  await dialog.fill("Columns", COLUMNS);
  await dialog.fill("CDC", true);
  await dialog.fill("Channel", driver.otherChannel);
  await dialog.fill("Owner", member.id);
  await dialog.fill("Note", "a, b %2C");
  await dialog.fill("Type", "Volume");
  await dialog.submit();
  expect(dialog.fields).toContainEqual({ label: "Table", value: "", error: "Pick a table." });
  expect(dialog.text).toMatch(/^Please check: Table/);

  await dialog.fill("Table", "orders");
  await dialog.submit("Save");
  expect(dialog.closed).toBe(true);
  const values = { type: TYPES[1]?.value, table: "orders", columns: COLUMNS, cdc: true, request: "a, b %2C" };
  expect(handler.submit).toHaveBeenLastCalledWith(
    "draft 1",
    "save",
    { ...values, notify: driver.otherChannel, owner: member.id, "threshold.min": "" },
    expect.objectContaining({ id: editor.id }),
  );
});

test("an untouched form sends every field blank", async () => {
  const { editor, handler } = await startBot(formHandler());
  await (await editor.openForm("create")).submit();
  const blank = { type: "", table: "", columns: [], cdc: false, notify: "", owner: "", request: "" };
  expect(handler.submit.mock.calls[0]?.[2]).toEqual(blank);
});

test("the channels on offer follow the team, and leave out chats", async () => {
  const { editor, standIn, idle } = await startBot(formHandler());
  await editor.chat("help").then(idle);
  const offered = async () => (await editor.openForm("create")).search("Channel", "");
  const change = (eventType: string, id: string) =>
    standIn.teamEvent({ type: "conversationUpdate", channelData: { eventType, channel: { id } } });
  standIn.channels.set("19:new@thread.tacv2", "new");
  await change("channelCreated", "19:new@thread.tacv2");
  await change("channelDeleted", "19:escalations@thread.tacv2");
  expect(await offered()).toEqual(["Data / data-alerts", "Data / General", "Data / new", "(none)"]);
});

test("many channels are searched, by members only, until the app is removed", async () => {
  const { editor, outsider, standIn } = await startBot(formHandler());
  for (let index = 0; index < 200; index++) standIn.channels.set(`19:${index}@thread.tacv2`, `room ${index}`);
  await standIn.teamEvent({ type: "installationUpdate", action: "add" });
  const dialog = await editor.openForm("create");
  expect(await dialog.search("Channel", "ROOM 199")).toEqual(["Data / room 199"]);
  expect(await (await outsider.openForm("create")).search("Channel", "")).toEqual([]);
  await standIn.teamEvent({ type: "installationUpdate", action: "remove" });
  expect(await dialog.search("Channel", "")).toEqual([]);
});

test("a button in a form shows its answer and keeps what was typed", async () => {
  const { editor } = await startBot(formHandler());
  const dialog = await editor.openForm("create");
  await dialog.fill("Note", "typed");
  await dialog.press("Preview");
  expect(dialog.text).toMatch(/^12 rows/);
  expect(dialog.fields).toContainEqual({ label: "Note", value: "typed" });
});

test("a dialog of blocks is private, and its buttons work", async () => {
  const share = { label: "Share", action: "share", target: "7", confirm: "Show this to the channel?" };
  const findings = { draftId: "", title: "Why", items: saying("country = DE", share).blocks, submits: [] };
  const { editor, post, handler, standIn } = await startBot({
    press: (action, _target, interaction) =>
      action === "share" ? Promise.resolve() : interaction.openDialog(() => Promise.resolve(findings)),
  });
  const { ref, message } = await post(
    saying("Stale", { label: "Investigate", action: "why", target: "7", opensDialog: true }),
  );
  const dialog = await editor.pressForDialog(message, "Investigate");
  expect(dialog).toMatchObject({ title: "Why", text: "country = DE", buttons: ["Share"] });
  await dialog.press("Share");
  expect(handler.press).toHaveBeenLastCalledWith("share", "7", expect.objectContaining({ threadRef: ref }));
  expect(dialog.closed).toBe(true);
  expect(standIn.posted).toHaveLength(1);
});

test("a slow load and a slow save run once each, lose nothing, and can be collected from another replica", async () => {
  const gate = createGate();
  const { editor, handler, standIn, idle, startReplica, notes } = await startBot(formHandler(gate.pass), 300);
  standIn.options.patient = false;
  async function collect() {
    standIn.options.patient = true;
    await dialog.press("Continue");
    standIn.options.patient = false;
    expect(dialog.title).toBe("New monitor");
  }
  gate.shut();
  const dialog = await editor.openForm("create");
  expect(dialog.title).toBe("Still working");
  gate.open();
  await collect();

  await dialog.fill("Note", "typed");
  gate.shut();
  await dialog.submit();
  await startReplica();
  await dialog.press("Continue");
  expect(dialog.title).toBe("Still working");
  gate.open();
  await idle();
  await collect();
  expect(dialog.fields).toContainEqual({ label: "Note", value: "typed" });
  expect(dialog.text).toContain("Pick a table.");
  expect([handler.press.mock.calls.length, handler.submit.mock.calls.length]).toEqual([1, 1]);
  expect([...notes.values()].join()).not.toContain("typed");
});

test("if a save never ends, the way back to the form keeps the input", async () => {
  const gate = createGate();
  const { editor, standIn } = await startBot(formHandler(gate.pass), 300);
  const dialog = await editor.openForm("create");
  await dialog.fill("Note", "typed");
  gate.shut();
  standIn.options.patient = false;
  await dialog.submit();
  standIn.options.patient = true;
  await dialog.press("Back to the form");
  gate.open();
  expect(dialog.fields).toContainEqual({ label: "Note", value: "typed" });
});

test("when Teams cannot say who is saving, nothing is saved, and trying again keeps the input", async () => {
  const { editor, handler, standIn } = await startBot(formHandler());
  const dialog = await editor.openForm("create");
  await dialog.fill("Note", "typed");
  standIn.fail("member", { status: 500 });
  await dialog.submit();
  expect(dialog.text).toMatch(/could not confirm/);
  expect(handler.submit).not.toHaveBeenCalled();
  await dialog.press("Try again");
  expect(handler.submit.mock.calls[0]?.[2]).toMatchObject({ request: "typed" });
});
