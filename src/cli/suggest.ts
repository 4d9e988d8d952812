import { largestText, suggestBillText, type Bill } from "../cards/bill.ts";
import { defaultSource, destinationsOf } from "../config/config.ts";
import { monitorEntry, toYaml } from "../config/write-yaml.ts";
import { acceptSuggestions, suggestMonitors } from "../definitions/suggest.ts";
import { UserError } from "../errors.ts";
import { plural } from "../monitors/words.ts";
import { needsConsent } from "../runs/estimate.ts";
import { withApp, type Options } from "./context.ts";
import { print, printJson, printTable, progress, warn } from "./output.ts";

interface SuggestOptions extends Options {
  source?: string;
  accept?: boolean;
  yes?: boolean;
}

/** Says what will be read, and stops the command if that is much and nobody agrees to it. */
async function requireConsent(bill: Bill, { yes }: SuggestOptions): Promise<true> {
  warn(`${suggestBillText(bill)} ${largestText(bill)}`.trim());
  if (yes || !needsConsent(bill)) return true;
  if (!process.stdin.isTTY || !process.stderr.isTTY)
    throw new UserError("No rows were read. Add --yes to go ahead, or name fewer tables.");
  const { confirm } = await import("@clack/prompts");
  // Standard output may be a file of suggestions.
  if ((await confirm({ message: "Read it?", initialValue: false, output: process.stderr })) === true) return true;
  throw new UserError("Stopped. No rows were read.");
}

export function suggest(schema: string | undefined, options: SuggestOptions): Promise<number> {
  return withApp(options, async (app) => {
    const { config } = app;
    const skipped: string[] = [];
    let bytes: { backtests: number; training: number } | undefined;
    const suggestions = await suggestMonitors(
      app,
      options.source ?? defaultSource(config),
      schema,
      (done, total) => progress(`Backtested ${done} of ${plural(total, "table")}`),
      (reason) => skipped.push(reason),
      (bill) => {
        bytes = { backtests: bill.backtestBytes, training: bill.trainingBytes };
        return requireConsent(bill, options);
      },
    ).finally(progress);
    const specs = suggestions.map(({ spec }) => spec);
    if (options.accept) await acceptSuggestions(app, specs, null);

    const entries = suggestions.map(({ spec, backtest }) => ({ monitor: monitorEntry(config, spec), backtest }));
    if (options.json)
      printJson({ suggestions: entries, skipped, created: options.accept ? specs.length : 0, estimated_bytes: bytes });
    else if (options.accept) {
      const rows = suggestions.map(({ spec, backtest }) => [spec.name, backtest]);
      if (rows.length) printTable(["MONITOR", "BACKTEST"], rows);
      print(`Created ${plural(specs.length, "monitor")}.`);
    } else {
      const items = entries.map(({ monitor, backtest }) => `# ${backtest.replace(/\s+/g, " ")}\n${toYaml([monitor])}`);
      const indented = items.join("").replace(/^(?=.)/gm, "  ");
      print(items.length ? `monitors:\n${indented.trimEnd()}` : "monitors: []");
    }
    for (const reason of skipped) warn(`Left out ${reason}`);
    if (!specs.length && !skipped.length) warn("Every table there is watched already.");
    if (specs.some((spec) => !destinationsOf(config, spec).length))
      warn("Nobody will hear of their incidents: the config file has no defaults.notify.");
    return 0;
  });
}
