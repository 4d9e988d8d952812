import type { InputBlock, InputBlockElement, PlainTextOption } from "@slack/web-api";
import type { Field } from "../../../blocks/form.ts";
import { chunks } from "../../../lists.ts";
import { isChannelId, isUserId, slackPart } from "../ids.ts";
import { toOption, toOptions, toToken } from "./choices.ts";
import { plain, split } from "./text.ts";

export const fieldPrefix = "field:";
export const errorMark = "⚠️ ";

/** Slack keeps what was entered for as long as a block's id stays the same, whatever its initial value says. */
function blockIdOf(fieldId: string, edition: string, part: number): string {
  return `${edition}:${part}:${fieldId}`;
}

export function parseBlockId(blockId = ""): { edition: string; fieldId: string } {
  const [edition = "", , ...rest] = blockId.split(":");
  return { edition, fieldId: rest.join(":") };
}

/** A value that the picker cannot show, such as a Teams channel, is carried in the action id until replaced. */
export function carriedValue(actionId = ""): string {
  return actionId.split(":").slice(2).join(":");
}

const named = (value: string): PlainTextOption => toOption({ value, label: value });

/** Usually one element. A value that is too long for one input runs on into more, which are joined when read. */
function elementsOf(field: Field): InputBlockElement[] {
  const action_id = `${fieldPrefix}${field.kind}`;
  switch (field.kind) {
    case "text":
      // Slack may trim an input, so no part begins or ends in a space.
      return split(field.value ?? "", 3000, (before, after) => !/\s/.test(before + after)).map((text) => ({
        type: "plain_text_input",
        action_id,
        multiline: field.multiline ?? false,
        ...(text && { initial_value: text }),
        ...(field.placeholder && { placeholder: plain(field.placeholder, 150) }),
        ...(field.redraws && { dispatch_action_config: { trigger_actions_on: ["on_enter_pressed"] } }),
      }));
    case "select": {
      const { value = "", choices } = field;
      let options = toOptions(choices);
      let chosen = options.find((option) => option.value === toToken(value));
      if (value && !chosen) {
        chosen = toOption(choices.find((choice) => choice.value === value) ?? { value, label: value });
        options = [chosen, ...options.slice(0, 99)];
      }
      if (options.length === 0) options = [toOption({ value: "", label: "Nothing to choose from" })];
      return [{ type: "static_select", action_id, options, ...(chosen && { initial_option: chosen }) }];
    }
    case "search":
    case "search_many": {
      const picker = { action_id, min_query_length: 0, placeholder: plain("Type to search", 150) };
      if (field.kind === "search") {
        return [{ type: "external_select", ...picker, ...(field.value && { initial_option: named(field.value) }) }];
      }
      const parts = chunks([...new Set(field.value)].map(named), 100);
      if (parts.length === 0) return [{ type: "multi_external_select", ...picker }];
      return parts.map((initial_options) => ({ type: "multi_external_select", ...picker, initial_options }));
    }
    case "toggle": {
      const options = [toOption({ value: "on", label: "Yes" })];
      return [{ type: "checkboxes", action_id, options, ...(field.value && { initial_options: options }) }];
    }
    case "channel":
    case "person": {
      const { value = "" } = field;
      const id = slackPart(value);
      const isShown = field.kind === "channel" ? isChannelId(id) : isUserId(id);
      const picker =
        value && !isShown
          ? { action_id: `${action_id}:${value}`.slice(0, 255), placeholder: plain(id || value, 150) }
          : { action_id };
      if (field.kind === "person") return [{ type: "users_select", ...picker, ...(isShown && { initial_user: id }) }];
      return [
        {
          type: "conversations_select",
          ...picker,
          filter: { include: ["public", "private"] },
          ...(isShown && { initial_conversation: id }),
        },
      ];
    }
  }
}

export function renderField(field: Field, edition: string): InputBlock[] {
  const error = field.error && errorMark + field.error.replace(/\s+/g, " ");
  const hint = [error, field.hint].filter(Boolean).join("\n");
  return elementsOf(field).map((element, part) => ({
    type: "input",
    block_id: blockIdOf(field.id, edition, part),
    label: plain(part === 0 ? field.label : `${field.label} (continued)`, 2000),
    optional: true,
    dispatch_action: field.redraws ?? false,
    element,
    ...(hint && part === 0 && { hint: plain(hint, 2000) }),
  }));
}
