import { constructFromEvents, EVENT_ID, parseEvents, SCALAR_STYLE, YAMLException } from "js-yaml";
import type { Event, LoadOptions } from "js-yaml";

/* Reads YAML, and takes a few things that people write and the parser alone refuses. */

export interface ParsedYaml {
  /** The text that the events' offsets are in. It has the same lines as the text that was given. */
  source: string;
  events: Event[];
}

const BLOCK_STYLES: number[] = [SCALAR_STYLE.LITERAL_BLOCK, SCALAR_STYLE.FOLDED_BLOCK];

// eslint-disable-next-line no-control-regex
const CONTROL_CHARACTERS = /[\x01-\x08\v\f\x0e-\x1f\x7f-\x9f\ufffe\uffff]/g;

/** The parser refuses control characters, and some tabs within a line. Events hold offsets, so values keep both. */
function eventsOf(text: string, options: LoadOptions): Event[] {
  const spaced = text.includes("\t") ? text.replace(/(?<=\S)[ \t]+/g, (gap) => " ".repeat(gap.length)) : text;
  return parseEvents(spaced.replace(CONTROL_CHARACTERS, "\ufffd"), options);
}

/** A closing bracket may be level with its key. Each that starts a line moves right, except in a `|` or `>` text. */
function indentClosingBrackets(text: string, options: LoadOptions): string {
  const indented = text.replace(/(?<=[\r\n])(?= *[\]}])/g, " ");
  let [source, copied] = ["", 0];
  for (const event of eventsOf(indented, options)) {
    if (event.type !== EVENT_ID.SCALAR || !BLOCK_STYLES.includes(event.style)) continue;
    source += indented.slice(copied, event.valueStart);
    source += indented.slice(event.valueStart, event.valueEnd).replace(/(?<=^|[\r\n]) (?= *[\]}])/g, "");
    copied = event.valueEnd;
  }
  return source + indented.slice(copied);
}

export function parseYaml(text: string, options: LoadOptions = {}): ParsedYaml {
  try {
    return { source: text, events: eventsOf(text, options) };
  } catch (error) {
    if (!(error instanceof YAMLException) || error.reason !== "deficient indentation") throw error;
    const source = indentClosingBrackets(text, options);
    return { source, events: eventsOf(source, options) };
  }
}

/** The one document of a text, or null if it has none. It throws a `YAMLException`, which may quote the text. */
export function loadYaml(text: string, options: LoadOptions = {}): unknown {
  const { source, events } = parseYaml(text, options);
  const [first = null, ...others] = constructFromEvents(events, { ...options, source });
  if (others.every((document) => document === null)) return first;
  const opening = /^(?:\s*(?:[#%].*|---.*)\n)*/.exec(source)?.[0].length ?? 0;
  const mark = source.slice(opening).search(/^(---|\.\.\.)/m);
  return YAMLException.throwAt(source, opening + mark, "expected a single document");
}

/** As `loadYaml`, for another tool's file: its error is one line, and quotes nothing around the mistake. */
export function loadForeignYaml(text: string): unknown {
  try {
    return loadYaml(text);
  } catch (cause) {
    if (!(cause instanceof YAMLException)) throw cause;
    throw new Error(`Invalid YAML at line ${(cause.mark?.line ?? 0) + 1}: ${cause.reason}`, { cause });
  }
}
