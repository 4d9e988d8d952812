import type { ViewStateValue } from "@slack/bolt";
import type { InputBlock, KnownBlock, PlainTextOption } from "@slack/web-api";
import { LRUCache } from "lru-cache";
import { isField, type Form, type Values } from "../../blocks/form.ts";
import { UserError } from "../../errors.ts";
import type { Actor, ChatHandler } from "../interaction.ts";
import { fromToken, searchesFor, toToken } from "./render/choices.ts";
import { carriedValue, parseBlockId } from "./render/fields.ts";
import { inputsOf } from "./render/modal.ts";

export type ViewState = Record<string, Record<string, ViewStateValue> | undefined>;

interface Asker {
  draftId: string;
  actor: Actor;
}

function choiceValuesOf(form: Form): string[] {
  return form.items.filter(isField).flatMap((field) => {
    if (field.kind === "select") return [field.value ?? "", ...field.choices.map((choice) => choice.value)];
    return field.kind === "search" || field.kind === "search_many" ? (field.value ?? []) : [];
  });
}

/** Turns a view's state into values. */
export class ValueReader {
  readonly #handler: ChatHandler;
  /** Only saves a look-up: a replica that did not draw the form asks the handler for the choices again. */
  readonly #longValues = new LRUCache<string, string>({ max: 5000 });

  constructor(handler: ChatHandler) {
    this.#handler = handler;
  }

  remember(offered: Form | readonly string[]): void {
    for (const value of "draftId" in offered ? choiceValuesOf(offered) : offered) {
      const token = toToken(value);
      if (fromToken(token) === undefined) this.#longValues.set(token, value);
    }
  }

  async read(blocks: readonly KnownBlock[], state: ViewState, asker: Asker): Promise<Values> {
    const values = new Map<string, Values[string]>();
    for (const block of inputsOf(blocks)) {
      const { fieldId } = parseBlockId(block.block_id);
      const value = await this.#readInput(block, state[block.block_id ?? ""]?.[block.element.action_id ?? ""], asker);
      const start = values.get(fieldId);
      if (typeof start === "string" && typeof value === "string") values.set(fieldId, start + value);
      else if (typeof start === "object" && typeof value === "object") values.set(fieldId, [...start, ...value]);
      else values.set(fieldId, value);
    }
    return Object.fromEntries(values);
  }

  /** An input that the state does not mention has not been touched, and so holds its initial value. */
  async #readInput(block: InputBlock, entry: ViewStateValue | undefined, asker: Asker): Promise<Values[string]> {
    const { element } = block;
    const destination = (id: string | null | undefined): string =>
      id ? `slack:${id}` : carriedValue(element.action_id);
    switch (element.type) {
      case "plain_text_input":
        return (entry ? entry.value : element.initial_value) ?? "";
      case "static_select":
      case "external_select": {
        const option = entry ? entry.selected_option : element.initial_option;
        return option ? this.#valueOf(option, block, asker) : "";
      }
      case "multi_external_select": {
        const options = (entry ? entry.selected_options : element.initial_options) ?? [];
        return Promise.all(options.map((option) => this.#valueOf(option, block, asker)));
      }
      case "checkboxes":
        return Boolean((entry ? entry.selected_options : element.initial_options)?.length);
      case "conversations_select":
        return destination(entry ? entry.selected_conversation : element.initial_conversation);
      case "users_select":
        return destination(entry ? entry.selected_user : element.initial_user);
      default:
        return "";
    }
  }

  async #valueOf(option: PlainTextOption, block: InputBlock, { draftId, actor }: Asker): Promise<string> {
    const token = option.value ?? "=";
    const known = (): string | undefined => fromToken(token) ?? this.#longValues.get(token);
    for (const query of block.element.type === "static_select" ? [] : searchesFor(option)) {
      if (known() !== undefined) break;
      const choices = await this.#handler.search(draftId, parseBlockId(block.block_id).fieldId, query, actor);
      this.remember(choices.map((choice) => choice.value));
    }
    // A change of nothing gives the form as it stands.
    if (known() === undefined) this.remember(await this.#handler.change(draftId, {}, actor));
    const value = known();
    if (value === undefined) throw new UserError(`${block.label.text}: that choice is no longer there. Choose again.`);
    return value;
  }
}
