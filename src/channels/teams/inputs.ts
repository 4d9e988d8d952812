import type { Choice, Field, Values } from "../../blocks/form.ts";
import { label, type Element, type Names } from "./lines.ts";
import type { Draft } from "./requests.ts";
import { isGuid } from "./settings.ts";

/** Searched by the bot itself, among the channels that it knows. */
export const CHANNEL_DATASET = "channels";
/** Teams' own people picker, which gives back an object id. */
const PEOPLE_DATASET = "graph.microsoft.com/users";
/** A plain list is easier on a phone; more than this many are searched. */
const CHANNELS_LISTED = 50;
/** A choice must have a value, a choice set must have a choice, and there is no other way to clear one. */
const BLANK = "%";
const NONE = { value: "", label: "(none)" };

interface InputOptions {
  draftId: string;
  channels: readonly Choice[];
  names: Names;
  labelLimit: number;
}

/** Several choices come back joined by commas. */
export function toChoice({ value, label: title }: Choice, labelLimit = 100): Element {
  return { title: label(title, labelLimit).trim() || "(blank)", value: encode(value) };
}

function encode(value: string): string {
  return value.replace(/[%,]/g, encodeURIComponent) || BLANK;
}

function decode(value: string): string {
  return value === BLANK ? "" : value.replace(/%25|%2C/g, decodeURIComponent);
}

/** Prefixed, since inputs come back in one object with the button's data. */
function inputId(fieldId: string): string {
  return `field:${fieldId}`;
}

const SHAPES = {
  text: "text",
  toggle: "toggle",
  select: "one",
  search: "one",
  channel: "one",
  person: "person",
  search_many: "many",
} as const;

export function describeFields(id: string, fields: readonly Field[]): Draft {
  return { id, fields: Object.fromEntries(fields.map((field) => [field.id, SHAPES[field.kind]])) };
}

export function readValues(draft: Draft, data: Record<string, unknown>): Values {
  const entries = Object.entries(draft.fields).map(([id, shape]): [string, Values[string]] => {
    const sent = data[inputId(id)];
    const text = typeof sent === "string" ? sent : "";
    if (shape === "text") return [id, text];
    if (shape === "toggle") return [id, text === "true"];
    if (shape === "many") return [id, text.split(",").map(decode).filter(Boolean)];
    // The people picker gives a bare object id.
    const isObjectId = shape === "person" && isGuid(text);
    return [id, isObjectId ? `teams:${text.toLowerCase()}` : decode(text)];
  });
  return Object.fromEntries(entries);
}

export function renderInput(field: Field, { draftId, channels, names, labelLimit }: InputOptions): Element {
  const id = inputId(field.id);
  const title = label(field.label, 150);

  /** The present value stays on offer, whatever else is: a client drops one that is not. */
  function choiceSet(offered: readonly Choice[], picked: string | readonly string[] | undefined, dataset?: string) {
    const values = [picked ?? []].flat().filter((value) => value !== "" || offered.some((one) => one.value === ""));
    const extra = values
      .filter((value) => !offered.some((choice) => choice.value === value))
      .map((value) => ({ value, label: names.get(value) ?? value }));
    const choices = [...extra, ...offered];
    return {
      type: "Input.ChoiceSet",
      id,
      label: title,
      choices: (choices.length > 0 ? choices : [NONE]).map((choice) => toChoice(choice, labelLimit)),
      ...(values.some(Boolean) || !dataset ? { value: values.map(encode).join(",") || undefined } : {}),
      ...(dataset && {
        style: "filtered",
        placeholder: "Type to search",
        "choices.data": { type: "Data.Query", dataset },
      }),
    };
  }

  switch (field.kind) {
    case "text": {
      const placeholder = field.placeholder && label(field.placeholder, 150);
      return { type: "Input.Text", id, label: title, value: field.value, placeholder, isMultiline: field.multiline };
    }
    case "toggle":
      return { type: "Input.Toggle", id, title, value: String(field.value ?? false), wrap: true };
    case "select":
      return choiceSet(field.choices, field.value);
    case "search":
      return choiceSet([NONE], field.value, JSON.stringify([draftId, field.id]));
    case "search_many":
      return { ...choiceSet([], field.value, JSON.stringify([draftId, field.id])), isMultiSelect: true };
    case "channel":
      return channels.length > CHANNELS_LISTED
        ? choiceSet([NONE], field.value, CHANNEL_DATASET)
        : choiceSet([...channels, NONE], field.value || undefined);
    case "person":
      return choiceSet([NONE], field.value, PEOPLE_DATASET);
  }
}
