import { DRAWING_KEY, timelineText } from "../cards/timeline.ts";
import { rangeJson } from "../incidents/run-result.ts";
import { isActive } from "../monitors/monitor.ts";
import { timingOf } from "../monitors/timing.ts";
import { parseInstant, toIso } from "../time/instants.ts";
import { ON_DEMAND } from "../time/schedule.ts";
import { simulateRuns } from "../time/timeline.ts";
import { withApp, type Options } from "./context.ts";
import { paint, print, printJson, warn } from "./output.ts";
import { plannedMonitor } from "./planned.ts";

const RUNS_SHOWN = 8;

export function timeline(name: string, options: Options & { at?: string }): Promise<number> {
  return withApp(options, async (app) => {
    const monitor = await plannedMonitor(app, name);
    const { spec, state } = monitor;
    if (!isActive(monitor))
      warn(`${spec.name} is ${monitor.paused ? "paused" : "disabled"}, so these runs will not start.`);
    const { schedule, scanning, zone } = timingOf(spec);
    const now = options.at === undefined ? app.now() : parseInstant(options.at, zone);
    const { coverage } = state.progress;
    const text = timelineText(spec, coverage, now, RUNS_SHOWN);
    if (options.json) {
      const planned =
        scanning && schedule !== ON_DEMAND
          ? simulateRuns(schedule, scanning, coverage, now).runs.slice(0, RUNS_SHOWN)
          : [];
      const windows = planned.map(({ runAt, judges, newBuckets, skips }) => ({
        run_at: toIso(runAt),
        judges: rangeJson(judges),
        new_buckets: newBuckets,
        skips: skips && rangeJson(skips),
      }));
      printJson({
        monitor: spec.name,
        schedule: text.schedule,
        runs: text.runs,
        windows,
        worst_case: text.worstCase,
        warning: text.warning,
      });
      return 0;
    }
    print(`${text.schedule}\n`);
    text.runs.forEach((line, index) => print(`${text.drawing[index] ?? ""}  ${line}`));
    if (text.drawing.length) print(paint("dim", DRAWING_KEY));
    if (text.worstCase) print(`\n${text.worstCase}`);
    if (text.warning) print(paint("yellow", `Warning: ${text.warning}`));
    return 0;
  });
}
