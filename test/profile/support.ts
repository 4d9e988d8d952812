import { backtest } from "../../src/runs/backtest.ts";
import { engineNamed, shop } from "../monitors/support.ts";

export const DAY = 86_400_000;
/** A Monday. Day 60 is the last that is over at `NOW`. */
export const START = Date.parse("2026-11-09T00:00Z");
export const dayAt = (day, hours = 0) => new Date(START + day * DAY + hours * 3_600_000).toISOString();
export const dayOf = ({ at }) => Math.floor((new Date(at).getTime() - START) / DAY);

/** Repeatable noise from 0 to 1, for each row and name. */
export const luck = (name, of = "id") => `(hash(${of}, '${name}') % 100000 / 100000.0)`;

export const COLUMNS = {
  id: "id",
  country: `CASE WHEN ${luck("country")} < 0.55 THEN 'US' WHEN ${luck("country")} < 0.85 THEN 'DE' ELSE 'FR' END`,
  email: `'user' || (hash(id) % 1000000000) || '@example.com'`,
  amount: `round(exp(2 + 2 * ${luck("a")} * ${luck("b")}), 2)::DOUBLE`,
};

/** A DuckDB table `t` whose columns are SQL over `id`, `day` (from 0) and `created_at`, under one profile. */
export async function watched(keys = {}, { columns = COLUMNS, days = 61, perDay = 400, source = {} }: any = {}) {
  const spec = { name: "p", type: "profile", table: "t", time_column: "created_at", ...keys };
  const site = await shop(spec, { engine: engineNamed("DuckDB"), source });
  const select = (from, until, changes = {}) => {
    const cells = Object.entries({ ...columns, ...changes }).map(([name, sql]) => `${sql} AS "${name}"`);
    return `SELECT created_at, ${cells.join(", ")} FROM (
      SELECT i AS id, i // ${perDay} AS day, epoch_ms(${START} + (i * ${DAY / perDay})::BIGINT) AS created_at
      FROM range(${Math.round(from * perDay)}, ${Math.round(until * perDay)}) r(i)) AS s`;
  };
  await site.sql(`CREATE TABLE t AS ${select(0, days)}`);
  return {
    ...site,
    spec,
    /** Adds the rows from one day, or part of one, to another. */
    load: (from, until, changes?) => site.sql(`INSERT INTO t BY NAME ${select(from, until, changes)}`),
    async backtest(day = days, stored?) {
      site.world.setTime(dayAt(day, 12));
      const app = await site.world.open();
      return (await backtest(app, stored?.spec ?? app.config.monitors[0], stored)).points;
    },
  };
}

export const flagged = (points) => points.filter(({ status }) => status === "anomaly");
export const during = (day) => `created_at >= '${dayAt(day)}' AND created_at < '${dayAt(day + 1)}'`;
