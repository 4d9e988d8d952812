import type { Block } from "../../../blocks/card.ts";
import type { Field, Values } from "../../../blocks/form.ts";
import { bucketFields, formHasRowTime, rowTimeFields } from "../../fields.ts";
import type { FormContext } from "../../monitor-type.ts";
import type { Spec } from "./spec.ts";

const IF_OTHER = "Only where the original's name differs.";

function originalFields(context: FormContext): Field[] {
  const timeFields: Field[] = [
    { kind: "search", id: "against.time_column", label: "Original's time column", hint: IF_OTHER },
    { kind: "text", id: "against.expression", label: "Original's time expression", hint: "In place of a time column." },
  ];
  return [
    ...(formHasRowTime(context) ? timeFields : []),
    { kind: "search_many", id: "against.key", label: "Original's key", hint: IF_OTHER },
    {
      kind: "search_many",
      id: "against.sums",
      label: "Original's sums",
      hint: `${IF_OTHER} List all, in the same order.`,
    },
    {
      kind: "text",
      id: "against.where",
      label: "Original's filter",
      hint: "Blank: the filter above. Write 1 = 1 for none.",
    },
  ];
}

export function fields(context: FormContext): (Field | Block)[] {
  const { advanced, values } = context;
  const filter: Field = {
    kind: "text",
    id: "where",
    label: "Filter",
    placeholder: "status <> 'test'",
    hint: "A SQL condition, for both tables.",
  };
  const hasOwn = originalFields(context).some(({ id }) => String(values[id] ?? ""));
  return [
    {
      kind: "search",
      id: "against.source",
      label: "Original's source",
      hint: "Blank: the same source.",
      redraws: true,
    },
    {
      kind: "search",
      id: "against.table",
      label: "Original table",
      hint: "The table that it should match.",
      redraws: true,
    },
    ...rowTimeFields(context).filter((item) => !("id" in item && item.id === "loading")),
    ...(formHasRowTime(context) ? bucketFields(context) : []),
    { kind: "search_many", id: "key", label: "Key", hint: "Optional: finds the rows that are missing on either side." },
    { kind: "search_many", id: "sums", label: "Sums", hint: "Optional: columns whose sums must be equal." },
    {
      kind: "text",
      id: "tolerate",
      label: "Tolerate",
      placeholder: "0",
      hint: "Rows that may differ, like 10 or 0.1%.",
    },
    ...(advanced || hasOwn ? [filter, ...originalFields(context)] : []),
  ];
}

export function formValues({ against, tolerate }: Spec): Values {
  const own = Object.entries(against).flatMap(([key, value]) =>
    value === undefined ? [] : [[`against.${key}`, value]],
  );
  return { ...(Object.fromEntries(own) as Values), tolerate: String(tolerate ?? "") };
}
