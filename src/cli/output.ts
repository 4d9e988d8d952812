import { styleText } from "node:util";
import { escapeUnseen } from "../cards/cell.ts";
import type { Finding } from "../doctor/finding.ts";
import type { Status } from "../series/point.ts";

/* Results go to standard output, and everything else to standard error. */

/** Names and values from a warehouse must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, " ");
}

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

let hasPrintedJson = false;

/** Standard output holds one document, so a failure that follows the results adds no second one. */
export function printJson(document: object): void {
  if (hasPrintedJson) return;
  hasPrintedJson = true;
  print(escapeUnseen(JSON.stringify(document, undefined, process.stdout.isTTY ? 2 : undefined)));
}

export function warn(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

type Colour = "red" | "yellow" | "green" | "dim" | "bold";

export function paint(colour: Colour, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(colour, text) : text;
}

const STATUS_COLOURS: Record<string, Colour | undefined> = {
  error: "red",
  anomaly: "red",
  empty: "yellow",
  learning: "dim",
  pending: "dim",
  ok: "green",
  warning: "yellow",
  unchecked: "dim",
} satisfies Record<Status | Finding["status"], Colour>;

const WIDEST_COLUMN = 60;
const NARROWEST_WRAP = 30;

/** On a terminal, text that starts `indent` columns in is folded so as to stay there. A pipe gets one line a row. */
function fold(text: string, indent: number): string {
  const room = process.stdout.isTTY ? process.stdout.columns - indent : 0;
  if (room < NARROWEST_WRAP || text.length <= room) return text;
  return text.replace(new RegExp(`(.{1,${room}}|\\S+)(?: +|$)`, "gu"), `$1\n${" ".repeat(indent)}`).trimEnd();
}

/** Aligned columns under a heading. A cell that is a status gets its colour. */
export function printTable(heading: readonly string[], rows: readonly (readonly string[])[]): void {
  const cells = [heading, ...rows].map((row) => row.map((cell) => printable(cell).replaceAll("\n", " ")));
  const widths = heading.map((_, column) =>
    cells.reduce((most, row) => Math.min(WIDEST_COLUMN, Math.max(most, row[column]?.length ?? 0)), 0),
  );
  const indent = widths.slice(0, -1).reduce((sum, width) => sum + width + 2, 0);
  const lines = cells.map((row, index) =>
    row
      .map((cell, column) => {
        const colour = index === 0 ? "bold" : Object.hasOwn(STATUS_COLOURS, cell) ? STATUS_COLOURS[cell] : undefined;
        const padded = column === row.length - 1 ? fold(cell, indent) : cell.padEnd(widths[column] ?? 0);
        return colour ? paint(colour, padded) : padded;
      })
      .join("  ")
      .trimEnd(),
  );
  print(lines.join("\n"));
}

/** One line that rewrites itself, on a terminal only. Call it with no text to clear it. */
export function progress(text = ""): void {
  const { isTTY, columns } = process.stderr;
  if (isTTY && process.env.TERM !== "dumb")
    process.stderr.write(`\r\u001b[K${printable(text).slice(0, (columns || 80) - 1)}`);
}
