import { setTimeout as sleep } from "node:timers/promises";
import type { WebClient } from "@slack/web-api";
import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import type { Block } from "../../blocks/card.ts";
import type { Field } from "../../blocks/form.ts";
import { messageOf } from "../../errors.ts";
import { within } from "../../tasks.ts";
import { refusalOf } from "./client.ts";

type Image = Extract<Block, { kind: "image" }>;

/** Slack's file ids, by image key. */
type Files = ReadonlyMap<string, string>;

const uploadWaitMs = 2000;
/** Slack processes an upload for about a second, and until then refuses any block that shows it. */
const processingWaitsMs = [500, 1000];
const blockRefusals = new Set(["invalid_blocks", "invalid_arguments"]);

export function imagesIn(items: readonly (Field | Block)[]): Image[] {
  return items.filter((item) => item.kind === "image");
}

export class Images {
  readonly #client: WebClient;
  readonly #log: Logger;
  readonly #uploads = new LRUCache<string, Promise<string | undefined>>({ max: 5000 });

  constructor(client: WebClient, log: Logger) {
    this.#client = client;
    this.#log = log;
  }

  /** Calls `send` with the images that could be uploaded in time, and without them if Slack will not show them. */
  async show<T>(items: readonly (Field | Block)[], send: (files: Files) => Promise<T>): Promise<T> {
    const files = new Map<string, string>();
    await Promise.all(
      imagesIn(items).map(async (image) => {
        const id = await within(uploadWaitMs, this.#uploadOnce(image));
        if (id) files.set(image.key, id);
      }),
    );
    if (files.size === 0) return send(files);

    for (const waitMs of [0, ...processingWaitsMs]) {
      if (waitMs > 0) await sleep(waitMs);
      try {
        return await send(files);
      } catch (error) {
        if (!blockRefusals.has(refusalOf(error) ?? "")) throw error;
      }
    }
    this.#log.warn("Slack would not show a chart, so it is left out");
    // The file may have been deleted since, in which case only a new upload helps.
    for (const key of files.keys()) this.#uploads.delete(key);
    return send(new Map());
  }

  #uploadOnce(image: Image): Promise<string | undefined> {
    const upload =
      this.#uploads.get(image.key) ??
      this.#client
        .filesUploadV2({ file: Buffer.from(image.png), filename: "chart.png", title: "Chart" })
        .then((result) => result.files[0]?.files?.[0]?.id)
        .catch((error: unknown) => {
          this.#log.warn({ reason: messageOf(error) }, "A chart could not be uploaded to Slack");
          this.#uploads.delete(image.key);
          return undefined;
        });
    this.#uploads.set(image.key, upload);
    return upload;
  }
}
