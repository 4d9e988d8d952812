import { onTestFinished } from "vitest";
import { typeOf } from "../../src/monitors/registry.ts";
import { timingOf } from "../../src/monitors/timing.ts";
import { answererFor } from "../../src/runs/problems.ts";
import { ENGINES } from "../sources/support.ts";
import { createWorld, ms } from "../support/world.ts";

/** The day that a run at `NOW` judges is `DAY`. */
export const [DAY, NOW] = ["2027-01-11", "2027-01-12T06:00:00Z"];

export const engineNamed = (name) => ENGINES.find((engine) => engine.name === name) as any;

const literal = (value) => (value === null ? "NULL" : typeof value === "string" ? `'${value}'` : String(value));
export const wall = (at) => new Date(at).toISOString().slice(0, 19).replace("T", " ");

/** Orders spread evenly over a day, as `[id, created_at, amount]`. */
export function orders(count, day = DAY, firstId = 1): any[][] {
  const stepMs = ms("1d") / count;
  return Array.from({ length: count }, (_, index) => [
    firstId + index,
    wall(Date.parse(day) + (index + 0.5) * stepMs),
    10.25,
  ]);
}

async function createSide(name, columns, letGo) {
  const engine = engineNamed(name);
  const database = await engine.create();
  onTestFinished(() => database.drop());
  const { id = "BIGINT", created_at = engine.types.timestamp, amount = "DECIMAL(20, 2)" } = columns ?? {};
  await database.run(`CREATE TABLE orders (id ${id}, created_at ${created_at}, amount ${amount})`);
  // A DuckDB file's lock keeps other processes out, but not this one, which would write behind the bot's back.
  const run = async (sql) => {
    if (name === "DuckDB") await letGo();
    return database.run(sql);
  };
  const insert = (rows) =>
    rows.length && run(`INSERT INTO orders VALUES ${rows.map((row) => `(${row.map(literal).join()})`).join()}`);
  return { ...database, run, insert };
}

/** The table `orders` in the sources `lake` and `shop`, and a monitor that compares the first with the second. */
export async function pair(
  keys = {} as any,
  { engines = ["SQLite", "SQLite"], columns = [] as any[], sources = {} as any, chat = undefined as any } = {},
) {
  const letGo = () => world.stop();
  const [copy, original] = [
    await createSide(engines[0], columns[0], letGo),
    await createSide(engines[1], columns[1], letGo),
  ];
  const monitor = {
    ...{
      name: "copy",
      type: "reconcile",
      source: "lake",
      table: "orders",
      time_column: "created_at",
      sums: ["amount"],
      key: "id",
    },
    ...keys,
    against: { source: "shop", table: "orders", ...keys.against },
  };
  const config = {
    sources: { lake: { url: copy.url, ...sources.lake }, shop: { url: original.url, ...sources.shop } },
    monitors: [monitor],
  };
  const world = await createWorld({ at: NOW, config, chat });
  return {
    world,
    config,
    copy,
    original,
    both: async (rows) => void (await Promise.all([copy.insert(rows), original.insert(rows)])),
    run: async (time?, request?) => (await world.run(time, request))[0],
    /** What Show rows would display for a point of `run --json`. */
    failingRows: async ({ at, until, ...name }) => {
      const { app } = world;
      const [spec] = app.config.monitors;
      const table = (await app.sources.get("lake").describe([spec.table])).get(spec.table);
      const point = { ...name, at: Date.parse(at), until: until && Date.parse(until) } as any;
      const steps = typeOf(spec).failingRows?.(spec, point, { table, timing: timingOf(spec), now: world.now() });
      return answererFor(app, "lake")<any[]>("test", steps as any);
    },
    /** Calls back after each answer of a source to a comparison. */
    onCompare: async (name, listener) => {
      const source = (await world.open()).sources.get(name);
      const { compare } = source;
      source.compare = async (request, asker) => {
        const answer = await compare(request, asker);
        await listener(request, answer);
        return answer;
      };
    },
  };
}

/** Those that people are told of. */
export const anomalies = ({ points }) =>
  points.filter(({ status, explained, isExplained }) => status === "anomaly" && !explained && !isExplained);
/** Each point's status and value, by what it measures. */
export const verdicts = ({ points }) =>
  Object.fromEntries(points.map(({ statistic, status, value }) => [statistic, [status, value]]));
