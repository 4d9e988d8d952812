// What the store holds of a monitor's progress. If these values change, existing stores start again or are refitted.
import { expect, test } from "vitest";
import { monitorsNamed } from "../../src/store/monitors.ts";
import { daily, shop } from "./support.ts";

const timed = { time_column: "created_at" };
const SPECS = [
  { type: "freshness", ...timed },
  { type: "freshness", max_staleness: "2h" },
  { type: "volume", ...timed, group_by: "country" },
  { type: "completeness", ...timed, columns: ["email"] },
  { type: "metric", ...timed, aggregate: "normalised_avg", column: "amount" },
  { type: "sql", query: "SELECT count(*) FROM orders WHERE created_at >= :window_start AND created_at < :window_end" },
  { type: "schema" },
  { type: "table_stats", delay_model: "DAILY", max_staleness: "3h" },
];

test("each type keeps its measure, its model key and the keys of its memory", async () => {
  const { insert, runAll, world } = await shop(SPECS);
  await insert(daily("2026-11-01", "2027-01-12", 5));
  const names = (await runAll()).map(({ monitor }) => monitor);
  const stored = (await monitorsNamed(world.app.store.db, names)).map(({ spec, state: { progress } }) =>
    [spec.type, progress.measure, progress.modelKey, ...Object.keys(progress.memory).sort()].join(" "),
  );
  expect(stored.sort()).toMatchInlineSnapshot(`
    [
      "completeness 4b28dc60ccbe 893d11085a9a landed late measuredAt missing pending rowsSince totals trainedMs watchedSince",
      "freshness 1f0065ab110c 26a68b411810 rowsSince trainedMs writes",
      "freshness 2f0a486e60b0 9ec41c514a7b routineRunsAt rowsSince stats wasScheduled watchedSince writes",
      "metric fc28eb721952 3731c7196c64 landed late measuredAt pending rowsSince totals trainedMs watchedSince",
      "schema bb343aa2ff29 8daadd25429b columns",
      "sql 938fa7e088fc 3731c7196c64 landed late pending trainedMs watchedSince",
      "table_stats 196c11bd55d7 0348a0692c11 rowsSince stats watchedSince writes",
      "volume c7acf1692a27 3731c7196c64 groups landed late measuredAt pending rowsSince totals trainedMs watchedSince",
    ]
  `);
});
