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
      "completeness 4b28dc60ccbe d4c49a003c57 landed late measuredAt missing pending rowsSince sights totals trainedMs watchedSince",
      "freshness 1f0065ab110c e9f1707ddaf0 rowsSince trainedMs writes",
      "freshness 2f0a486e60b0 f1fbc2b7853f routineRunsAt rowsSince stats wasScheduled watchedSince writes",
      "metric fc28eb721952 9c2bb40d927a landed late measuredAt pending rowsSince sights totals trainedMs watchedSince",
      "schema bb343aa2ff29 471129137742 columns",
      "sql 938fa7e088fc 9c2bb40d927a landed late pending sights trainedMs watchedSince",
      "table_stats 196c11bd55d7 e3e5a21b120a rowsSince stats watchedSince writes",
      "volume c7acf1692a27 9c2bb40d927a groups landed late measuredAt pending rowsSince sights totals trainedMs watchedSince",
    ]
  `);
});
