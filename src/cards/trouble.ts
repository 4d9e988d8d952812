import { isEmptiness, stopsSource, type Trouble } from "../incidents/trouble.ts";
import type { Monitor } from "../monitors/monitor.ts";
import { NO_ROWS, plural } from "../monitors/words.ts";
import type { Block, Card } from "../blocks/card.ts";
import { button, buttons, listOf, mentionLine, say, shorten, whereLine } from "./wording.ts";

function nameList(names: readonly string[]): string {
  const first = names.slice(0, 3).map((name) => shorten(name, 80));
  return first.join(", ") + (names.length > 3 ? " and others" : "");
}

/** Leaving `error` or `empty` says only that there is a verdict again: an anomaly has its own message. */
export function troubleOverNote(names: readonly string[], end?: { trouble: Trouble; recovered: boolean }): Card {
  if (end && !end.recovered) return say("Closed: its monitors now fail in another way, or were changed or deleted.");
  if (end && stopsSource(end.trouble.cause))
    return say(`Source ${end.trouble.source} can be read again. Its monitors are catching up.`);
  const sparse = end && isEmptiness(end.trouble.cause) ? " Short spells without rows now go unannounced." : "";
  return say(`Checked again, with a verdict: ${nameList(names)}.${sparse}`);
}

export function troubleCard(trouble: Trouble, monitors: readonly Monitor[], mentions: readonly string[] = []): Card {
  const [first] = monitors;
  const empty = isEmptiness(trouble.cause);
  const names = trouble.closedAt === null && first ? [first.spec.name] : trouble.names;
  const what = stopsSource(trouble.cause)
    ? `source ${trouble.source}`
    : monitors.length > 1
      ? plural(monitors.length, "monitor")
      : nameList(names);
  const title = `${empty ? "No rows to judge" : "Could not check"}: ${what}`;
  if (trouble.closedAt !== null || !first) {
    const line = ["From ", { time: trouble.openedAt }, " to ", { time: trouble.closedAt ?? trouble.openedAt }, "."];
    return { ...say(`Over. ${title}`, line), title: `Over. ${title}`, tone: "neutral" };
  }
  const reason = ({ state }: Monitor): string =>
    state.error ?? state.progress.detail ?? state.progress.notes?.at(-1) ?? NO_ROWS;
  const oneReason = monitors.every((monitor) => reason(monitor) === reason(first));
  const affected: Block[] =
    monitors.length === 1
      ? [{ kind: "note", line: [`${first.spec.name}, `, ...whereLine(first.spec)] }]
      : listOf(monitors, 10, (monitor) => [
          { bold: monitor.spec.name },
          oneReason ? "" : `: ${shorten(reason(monitor), 200)}`,
        ]);
  const unchecked = `${plural(monitors.length, "monitor has", "monitors have")} had no verdict since `;
  return {
    summary: `${title}. ${reason(first)}${stopsSource(trouble.cause) ? ` ${plural(monitors.length, "monitor")} affected.` : ""}`,
    title,
    tone: "warning",
    blocks: [
      ...(oneReason ? [{ kind: "text" as const, line: reason(first) }] : []),
      { kind: "text", line: [unchecked, { time: trouble.openedAt }, ". That is not the same as healthy."] },
      ...affected,
      ...mentionLine(mentions),
      ...buttons(button("Run now", "retry_trouble", trouble.id)),
    ],
  };
}
