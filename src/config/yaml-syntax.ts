import { EVENT_ID, getScalarValue, type Event, type YAMLException } from "js-yaml";
import { parseYaml } from "../files/yaml.ts";
import { TOO_LARGE } from "./fill-in.ts";

/* Where in a file something is, and what to do about a mistake in its YAML. */

const INDENT = "Check that this line is indented like its neighbours, and has a space after its colon.";
const BRACKETS =
  "Look for a missing comma, quote or bracket. Inside { } or [ ], a value with ${…}, # or a comma needs quotes.";

/** The first that fits the parser's reason, the line up to the mistake, and the line from there on. */
const FIXES: { reason?: RegExp; before?: RegExp; from?: RegExp; fix: string }[] = [
  { reason: /maxDepth|maxTotalMergeKeys|merge sequence size/, fix: TOO_LARGE },
  { reason: /cannot merge/, fix: "A << key needs an alias of keys and values: <<: *name." },
  { reason: /duplicated/, fix: "This key is given twice. Keep one, or start a new item with a dash." },
  {
    reason: /single document/,
    fix: "A file holds one document. Remove this ---, or move the rest to a file under include.",
  },
  { reason: /^tab /, fix: "Indent with spaces, not tabs." },
  { reason: /escape|hexadecimal/, fix: "A backslash inside double quotes starts an escape. Use single quotes." },
  { before: /\bmatches: +[^'"\s]/, fix: "A pattern needs single quotes: matches: '^[0-9]{3}$'." },
  { reason: /\btag\b/, fix: "A value that starts with ! needs quotes. For an environment variable, write ${NAME}." },
  { from: /^```/, fix: "Remove the ``` lines, which are Markdown's." },
  { from: /^[@%`]/, fix: 'A value that starts with @, % or ` needs quotes: "@daily".' },
  {
    before: /(^\s*-|[:[,])\s+\*\S*\s*$|\[\*$/,
    fix: 'A value that starts with * needs quotes: "*/15 * * * *", "*.orders".',
  },
  { reason: /multiline key/, fix: INDENT },
  { reason: /bad indentation/, from: /^:/, fix: `A value with ": " in it needs quotes. ${INDENT}` },
  { reason: /bad indentation/, before: /^\s*$/, fix: INDENT },
];

const LINES_LOOKED_BACK = 10;

function parses(lines: readonly string[]): boolean {
  try {
    return Boolean(parseYaml(lines.join("\n")));
  } catch {
    return false;
  }
}

/** A missing colon, quote or bracket is noticed only on a later line. The file is sound up to the line that lacks it. */
function lineLeftOpen(lines: readonly string[], lookBack: number): number {
  const filled = lines.slice(0, -1).flatMap((text, index) => (/^\s*[^\s#]/.test(text) ? index : []));
  const open = [...filled.slice(-lookBack), lines.length - 1].findLast((index) => parses(lines.slice(0, index)));
  return open === undefined ? lines.length : open + 1;
}

/** Its words are all ours, since the parser's may quote a password. */
export function describeMistake({ reason, mark }: YAMLException): { line: number; message: string } {
  const { buffer = "", position = 0 } = mark ?? {};
  const lines = buffer.slice(0, position).split(/\r\n?|\n/);
  const found = FIXES.find(
    (one) =>
      (one.reason?.test(reason) ?? true) &&
      (one.before?.test(lines.at(-1)?.slice(-200) ?? "") ?? true) &&
      (one.from?.test(buffer.slice(position)) ?? true),
  );
  const line = /multiline key|deficient|quoted scalar|end of the stream/.test(reason)
    ? lineLeftOpen(lines, /deficient/.test(reason) ? 1 : LINES_LOOKED_BACK)
    : lines.length;
  // An item without its colon is valid as a text, which the next line seems to continue.
  if (buffer[position] === ":" && /^\s*- +\w+(:\S| [^:]*$)/.test(lines.at(-2) ?? ""))
    return { line: lines.length - 1, message: INDENT };
  return { line, message: found?.fix ?? `This is not valid YAML. ${BRACKETS} ${INDENT}` };
}

function offsetOf(event: Event | undefined): number {
  if (event?.type === EVENT_ID.SCALAR) return event.valueStart;
  if (event?.type === EVENT_ID.ALIAS) return event.anchorStart;
  return event && "start" in event ? event.start : -1;
}

/** Finds the line where a path's key or item starts, or the nearest thing around it that exists. */
export function lineFinder(text: string): (path: readonly PropertyKey[]) => number {
  const { source, events } = parseYaml(text);
  const children = new Map<Event | undefined, Event[]>();
  const open: Event[] = [];
  for (const event of events) {
    if (event.type === EVENT_ID.POP) open.pop();
    else if (!children.get(open.at(-1))?.push(event)) children.set(open.at(-1), [event]);
    if (event.type === EVENT_ID.DOCUMENT || "start" in event) open.push(event);
  }
  return (path) => {
    let node = events[1];
    let offset = 0;
    for (const step of path) {
      const items = (node && children.get(node)) ?? [];
      const isKey = (item: Event, at: number): boolean =>
        at % 2 === 0 && item.type === EVENT_ID.SCALAR && getScalarValue(source, item) === step;
      const isMap = node?.type === EVENT_ID.MAPPING;
      const index = isMap ? items.findIndex(isKey) : typeof step === "number" ? step : -1;
      if (!items[index]) break;
      offset = Math.max(offset, offsetOf(items[index]));
      node = items[isMap ? index + 1 : index];
    }
    return source.slice(0, offset).split("\n").length;
  };
}
