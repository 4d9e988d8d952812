import { defaultSource, destinationsOf } from "../config/config.ts";
import { monitorEntry, toYaml } from "../config/write-yaml.ts";
import { acceptSuggestions, suggestMonitors } from "../definitions/suggest.ts";
import { plural } from "../monitors/words.ts";
import { withApp, type Options } from "./context.ts";
import { print, printJson, printTable, progress, warn } from "./output.ts";

interface SuggestOptions extends Options {
  source?: string;
  accept?: boolean;
}

export function suggest(schema: string | undefined, options: SuggestOptions): Promise<number> {
  return withApp(options, async (app) => {
    const { config } = app;
    const skipped: string[] = [];
    const suggestions = await suggestMonitors(
      app,
      options.source ?? defaultSource(config),
      schema,
      (done, total) => progress(`Backtested ${done} of ${plural(total, "table")}`),
      (reason) => skipped.push(reason),
    ).finally(progress);
    const specs = suggestions.map(({ spec }) => spec);
    if (options.accept) await acceptSuggestions(app, specs, null);

    const entries = suggestions.map(({ spec, backtest }) => ({ monitor: monitorEntry(config, spec), backtest }));
    if (options.json) printJson({ suggestions: entries, skipped, created: options.accept ? specs.length : 0 });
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
