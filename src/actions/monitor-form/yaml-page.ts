import { submitsOf } from "../../blocks/form.ts";
import { textBlock } from "../../cards/wording.ts";
import type { Spec } from "../../monitors/spec.ts";
import type { Caller, Page } from "../call.ts";

/** Slack shortens longer code, and a list that is pasted short would lose its end. */
const PART_CHARACTERS = 11_000;

function partsOf(text: string): string[] {
  const parts: string[] = [];
  for (const line of text.split(/(?<=\n)/)) {
    const isFull = (parts.at(-1)?.length ?? Infinity) + line.length > PART_CHARACTERS;
    parts.push(isFull ? line : `${parts.pop()}${line}`);
  }
  return parts;
}

export async function drawYaml({ app }: Caller, spec: Spec, turn = 0): Promise<Page> {
  const { monitorYaml } = await import("../../config/write-yaml.ts");
  const parts = partsOf(monitorYaml(app.config, spec));
  const index = turn % parts.length;
  const line =
    "The config file owns this monitor. Put this under monitors: there, in place of any entry of the same name, and run tablewatch apply.";
  const which =
    parts.length > 1 ? [{ bold: ` This is part ${index + 1} of ${parts.length}: paste them all, in order.` }] : [];
  return {
    title: "YAML to paste",
    items: [textBlock([line, ...which]), { kind: "code", text: parts[index] ?? "" }],
    submits: submitsOf({ ...(parts.length > 1 && { next_part: "Next part" }), back: "Back" }),
  };
}
