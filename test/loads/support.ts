import { every, iso, ms } from "../support/world.ts";
import { dayAt, instant } from "../learning/support.ts";

export * from "../learning/support.ts";

/** An instant, as hours into a day. Day 0 is a Monday. */
export const hoursInto = (day, hours) => instant(dayAt(day)) + hours * ms("1h");

/** A row every 15 minutes of row time, over whole days. */
export const dense = (from, until) => every("15m", hoursInto(from, 0), hoursInto(until, 0));

/**
 * Runs at these hours of each day, and calls `load(day)` at `loadHour`. Gives each run's status by its time, such as
 * "31 06" for 06:00 on day 31.
 */
export async function play(run, { from, until, hours, loadHour = 3, load }) {
  const results = {} as Record<string, any>;
  for (let day = from; day < until; day++) {
    const at = typeof loadHour === "function" ? loadHour(day) : loadHour;
    const runAt = async (hour) =>
      (results[`${day} ${iso(hoursInto(day, hour)).slice(11, 13)}`] = await run(hoursInto(day, hour)));
    for (const hour of hours.filter((one) => one < at)) await runAt(hour);
    await load(day);
    for (const hour of hours.filter((one) => one >= at)) await runAt(hour);
  }
  return results;
}

export const timesOf = (results, status) => Object.keys(results).filter((time) => results[time].status === status);

/** Gives `orders` a column `loaded_at`, and a function that inserts rows with it. */
export async function withStamp(warehouse, column = "loaded_at") {
  await warehouse.sql(
    `ALTER TABLE orders ADD COLUMN ${column} ${warehouse.schema === "public" ? "timestamptz" : "timestamp"}`,
  );
  return async (rows, at) => {
    await warehouse.insert(rows);
    await warehouse.sql(`UPDATE orders SET ${column} = '${new Date(at).toISOString()}' WHERE ${column} IS NULL`);
  };
}
