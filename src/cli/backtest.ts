import { backtestCaveat, backtestText } from "../cards/backtest.ts";
import { UserError } from "../errors.ts";
import { pointJson } from "../series/point-json.ts";
import type { Point } from "../series/point.ts";
import { toIso } from "../time/instants.ts";
import { backtestCsv, type CsvOptions } from "./backtest-csv.ts";
import type { Options } from "./context.ts";
import { print, printJson, printTable, warn } from "./output.ts";

type BacktestOptions = Options & CsvOptions;

async function backtestMonitor(name: string, options: BacktestOptions): Promise<Point[]> {
  const [{ withApp }, { plannedMonitor }, { backtest }, { settleSpec }] = await Promise.all([
    import("./context.ts"),
    import("./planned.ts"),
    import("../runs/backtest.ts"),
    import("../config/config.ts"),
  ]);
  return withApp(options, async (app) => {
    const { timezone, holidays, sensitivity, bucket } = options;
    const given = Object.entries({ timezone, holidays, sensitivity, bucket }).filter(([, set]) => set !== undefined);
    const monitor = await plannedMonitor(app, name);
    const { value: spec, problems } = settleSpec(app.config, { ...monitor.spec, ...Object.fromEntries(given) });
    if (!spec) throw new UserError(problems.map(({ path, message }) => `--${path.join(".")}: ${message}`).join("\n"));
    const caveat = backtestCaveat(spec);
    if (caveat) warn(caveat);
    return (await backtest(app, spec, monitor)).points;
  });
}

export async function backtest(name: string | undefined, options: BacktestOptions): Promise<number> {
  if ((name === undefined) === (options.csv === undefined))
    throw new UserError("Name a monitor, or give --csv FILE: one of the two.");
  const points = name === undefined ? await backtestCsv(options) : await backtestMonitor(name, options);
  if (options.json) printJson({ points: points.map(pointJson) });
  else {
    // A silence is flagged at every step until it ends, and its first step says it all.
    const anomalies = points.filter(({ status, silence }, index) => {
      const before = points[index - 1];
      const goesOn = silence && before?.status === "anomaly" && before.silence?.lastWriteAt === silence.lastWriteAt;
      return status === "anomaly" && !goesOn;
    });
    const rows = anomalies.map(({ at, group, column, detail }) => {
      const parts = [group, column, detail].filter((part) => part !== undefined);
      return [toIso(at), parts.map(String).join(": ")];
    });
    if (rows.length) printTable(["AT", "ANOMALY"], rows);
    const last = points.at(-1);
    print(backtestText(points, last?.until ?? last?.at ?? 0, Infinity));
  }
  return 0;
}
