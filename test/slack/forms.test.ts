import { expect, test } from "vitest";
import type { ChatHandler } from "../../src/channels/interaction.ts";
import type { Field, Form, Values } from "../../src/blocks/form.ts";
import { chart, eventually, gate, startAdapter, startBot } from "../support/slack-bot.ts";

const longName = (end: string) => `倉庫.${"とても長い名前".repeat(30)}.${end}`;
const tables = ["orders", "payments", longName("一"), longName("二")];
const choices = (values: string[]) => values.map((value, at) => ({ value, label: `Choice ${at}` }));
const submits = [
  { id: "save", label: "Save" },
  { id: "try", label: "Try it" },
];

/** A handler with one draft, in which choosing a table proposes its time column. */
function draftHandler(start: Values = {}) {
  let draft: Values = start;
  const submitted: [string, Values][] = [];
  const form = (errors: Record<string, string> = {}): Form => {
    const fields = [
      { kind: "search", id: "table", label: "Table", redraws: true },
      { kind: "text", id: "column", label: "Column" },
      { kind: "text", id: "schedule", label: "Schedule", redraws: true },
      { kind: "text", id: "query", label: "SQL", multiline: true },
      { kind: "select", id: "source", label: "Source", choices: choices(["", ...tables]) },
      { kind: "search_many", id: "also", label: "Also" },
      { kind: "toggle", id: "scan", label: "Scan" },
      { kind: "channel", id: "notify", label: "Channel" },
      { kind: "person", id: "owner", label: "Owner" },
    ].map((field) => ({ ...field, value: draft[field.id], error: errors[field.id] }) as Field);
    return { draftId: "draft", title: "New monitor", items: fields, submits };
  };
  const merge = (values: Values) => {
    const isNewTable = values.table && values.table !== draft.table;
    draft = { ...draft, ...values, ...(isNewTable && { column: `${String(values.table)}_at` }) };
    return form();
  };
  const handler = {
    command: (_, interaction) => interaction.openDialog(() => Promise.resolve(form())),
    change: (_, values) => Promise.resolve(merge(values)),
    search: (_, __, query) =>
      Promise.resolve(tables.filter((name) => name.includes(query)).map((value) => ({ value, label: value }))),
    submit(_, submitId, values) {
      submitted.push([submitId, values]);
      merge(values);
      return Promise.resolve(values.table ? undefined : form({ table: "Choose a table." }));
    },
  } satisfies Partial<ChatHandler>;
  return { handler, form, submitted };
}

const blank = {
  table: "",
  column: "",
  schedule: "",
  query: "",
  source: "",
  also: [],
  scan: false,
  notify: "",
  owner: "",
};
const shown = (dialog, label: string) => dialog.fields.find((field) => field.label === label);

test.each(["http", "socket"] as const)("over %s, every kind of field comes back as it was filled", async (mode) => {
  const { handler, submitted } = draftHandler();
  const bot = await startBot(handler, mode);
  const dialog = await bot.editor.openForm("create");
  expect(await dialog.search("Table", "pay")).toEqual(["payments"]);
  await dialog.fill("SQL", "SELECT 1 < 2");
  await dialog.fill("Source", "Choice 2");
  await dialog.fill("Also", ["orders", "payments"]);
  await dialog.fill("Scan", true);
  await dialog.fill("Channel", bot.otherChannel);
  await dialog.fill("Owner", bot.member.id);
  await dialog.fill("Table", "orders");
  await dialog.fill("Schedule", "@daily");
  await dialog.submit();
  expect(dialog.closed).toBe(true);
  const typed = {
    query: "SELECT 1 < 2",
    source: "payments",
    also: ["orders", "payments"],
    scan: true,
    schedule: "@daily",
  };
  expect(submitted).toEqual([
    ["save", { ...typed, table: "orders", column: "orders_at", notify: bot.otherChannel, owner: bot.member.id }],
  ]);
});

test("what is typed during a redraw survives it, while a value that the form changes shows", async () => {
  const { handler } = draftHandler();
  const slow = gate();
  const bot = await startBot({
    ...handler,
    change: (id, values) => slow.opened.then(() => handler.change(id, values)),
  });
  const dialog = await bot.editor.openForm("create");
  await dialog.fill("Column", "typed");
  const choosing = dialog.fill("Table", "orders");
  await eventually(() => expect(shown(dialog, "Table").value).toBe("orders"));
  await dialog.fill("SQL", "typed meanwhile");
  slow.open();
  await choosing;
  expect([shown(dialog, "Column").value, shown(dialog, "SQL").value]).toEqual(["orders_at", "typed meanwhile"]);
});

test("a second change on a stale hash is drawn too, on top of the defaults of the first", async () => {
  const { handler } = draftHandler();
  const slow = gate();
  const seen: Values[] = [];
  const bot = await startBot({
    ...handler,
    change: (id, values) => (seen.push(values), slow.opened.then(() => handler.change(id, values))),
  });
  const dialog = await bot.editor.openForm("create");
  const first = dialog.fill("Table", "orders");
  await eventually(() => expect(seen).toHaveLength(1));
  const second = dialog.fill("Schedule", "@daily");
  await eventually(() => expect(shown(dialog, "Schedule").value).toBe("@daily"));
  await bot.delivery.redeliver();
  slow.open();
  await Promise.all([first, second]);
  await bot.idle();
  expect(seen.slice(1)).toEqual([{ ...blank, table: "orders", column: "orders_at", schedule: "@daily" }]);
  expect(bot.callsTo("views.update")).toHaveLength(3);
  expect(shown(dialog, "Column").value).toBe("orders_at");
});

test("a slow answer from one replica does not overwrite a newer one from another", async () => {
  const { handler, form } = draftHandler();
  const [asked, slow] = [gate(), gate()];
  const bot = await startBot({
    ...handler,
    change: () => (asked.open(), slow.opened.then(() => ({ ...form(), title: "Older" }))),
  });
  const dialog = await bot.editor.openForm("create");
  const first = dialog.fill("Table", "orders");
  await asked.opened;
  await startAdapter(bot, handler);
  await dialog.fill("Table", "payments");
  slow.open();
  await Promise.all([first, bot.idle()]);
  expect([dialog.title, shown(dialog, "Column").value]).toEqual(["New monitor", "payments_at"]);
});

test("a quick refusal marks the field in the acknowledgement", async () => {
  const bot = await startBot(draftHandler().handler);
  const dialog = await bot.editor.openForm("create");
  await dialog.submit();
  expect(Object.values(dialog.view.errors)).toEqual(["Choose a table."]);
  expect(shown(dialog, "Table").error).toBe("Choose a table.");
});

test("a slow submit shows that it is checking, is not repeated by a second click, and loses no input", async () => {
  const { handler, submitted } = draftHandler();
  const slow = gate();
  const bot = await startBot({
    ...handler,
    submit: (...given) => slow.opened.then(() => handler.submit(given[0], given[1], given[2])),
  });
  const dialog = await bot.editor.openForm("create");
  await dialog.fill("SQL", "SELECT 1");
  await Promise.all([bot.editor.seat.submit(dialog.view), bot.editor.seat.submit(dialog.view)]);
  expect(dialog.text).toContain("Checking…");
  slow.open();
  await bot.idle();
  expect(submitted).toHaveLength(1);
  expect(dialog.text).not.toContain("Checking…");
  expect([shown(dialog, "Table").error, shown(dialog, "SQL").value]).toEqual(["Choose a table.", "SELECT 1"]);
});

test("the other submits send all values, and a next step shows its chart", async () => {
  const { handler, submitted } = draftHandler({ table: "orders" });
  const step: Form = { draftId: "draft", title: "Backtest", items: [chart("a")], submits };
  const bot = await startBot({
    ...handler,
    submit: async (id, submitId, values) => (submitId === "save" ? step : handler.submit(id, submitId, values)),
  });
  const dialog = await bot.editor.openForm("create");
  expect(dialog.buttons).toEqual(["Save", "Try it"]);
  await dialog.submit("Try it");
  expect([dialog.closed, submitted]).toEqual([true, [["try", { ...blank, table: "orders" }]]]);

  bot.workspace.fileProcessingMs = 500;
  const again = await bot.editor.openForm("create");
  await again.submit();
  expect([again.title, again.images.length]).toEqual(["Backtest", 1]);
});

test("long choices come back whole from a process that never saw them", async () => {
  const { handler, submitted } = draftHandler({ table: longName("no longer listed") });
  const bot = await startBot(handler);
  const dialog = await bot.editor.openForm("create");
  await dialog.fill("Source", "Choice 4");
  await dialog.fill("Also", [longName("一"), "orders"]);
  await startAdapter(bot, handler);
  await dialog.submit();
  expect(submitted[0]?.[1]).toMatchObject({
    table: longName("no longer listed"),
    source: longName("二"),
    also: [longName("一"), "orders"],
  });
});

test("values that Slack's inputs cannot hold survive an edit", async () => {
  const start = {
    table: "orders",
    query: "SELECT 1 -- 😀 \n".repeat(400),
    source: "no longer a choice",
    also: Array.from({ length: 250 }, (_, at) => `column_${at}`),
    notify: "teams:19:abc@thread.tacv2",
  };
  const { handler, submitted } = draftHandler(start);
  const bot = await startBot(handler);
  const dialog = await bot.editor.openForm("edit");
  await dialog.fill("Schedule", "@daily");
  await dialog.submit();
  expect(submitted[0]?.[1]).toEqual({ ...blank, ...start, schedule: "@daily" });
});

test("a failure while loading or submitting is said in the dialog, which keeps its input", async () => {
  const { handler } = draftHandler();
  const broken = () => Promise.reject(new Error("postgres://secret"));
  const bot = await startBot({
    ...handler,
    submit: broken,
    command: (text, interaction) => (text ? handler.command(text, interaction) : interaction.openDialog(broken)),
  });
  expect((await bot.editor.openForm("")).text).toMatch(/^⚠️ That did not work/);
  bot.faults.add("views.update", { kind: "server_error" });
  const dialog = await bot.editor.openForm("create");
  await dialog.fill("SQL", "SELECT 1");
  await dialog.submit();
  expect(dialog.text).toMatch(/^⚠️ That did not work/);
  expect(dialog.text).not.toContain("secret");
  expect(shown(dialog, "SQL").value).toBe("SELECT 1");
});
