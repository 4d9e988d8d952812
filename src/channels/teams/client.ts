import type { Logger } from "pino";
import type { Card } from "../../blocks/card.ts";
import type { TeamsRecords } from "../channel.ts";
import { createConnector, type Connector, type Outgoing } from "./connector.ts";
import { createCredentials, type Credentials } from "./credentials.ts";
import { Directory } from "./directory.ts";
import { Refusal } from "./failures.ts";
import { contentOf, isMention, piecesOf } from "./lines.ts";
import { renderMessage } from "./render-message.ts";
import type { TeamsSettings } from "./settings.ts";

/** Sends to Teams, for alerts and answers alike. */
export class TeamsClient {
  readonly settings: TeamsSettings;
  readonly credentials: Credentials;
  readonly directory: Directory;
  readonly log: Logger;
  readonly #connectors = new Map<string, Connector>();

  constructor(settings: TeamsSettings, records: TeamsRecords, log: Logger) {
    this.settings = settings;
    this.credentials = createCredentials(settings);
    this.directory = new Directory(records);
    this.log = log;
  }

  connector(serviceUrl: string): Connector {
    const connector = this.#connectors.get(serviceUrl) ?? createConnector(serviceUrl, this.settings, this.credentials);
    this.#connectors.set(serviceUrl, connector);
    return connector;
  }

  /** Renders and sends. What Teams refuses outright goes again without the part at fault: a chart, or a stale tag. */
  async deliver<T>(card: Card, send: (message: Outgoing) => Promise<T>, answerTo?: string): Promise<T> {
    const content = contentOf(card);
    const names = await this.directory.names(content);
    let lean = false;
    let silent = !content.flatMap(piecesOf).some(isMention);
    for (;;) {
      try {
        return await send(renderMessage(card, { names, answerTo, lean, silent }));
      } catch (error) {
        const status = error instanceof Refusal ? error.status : undefined;
        if (status === 400 && !silent) silent = true;
        else if ((status === 400 || status === 413) && !lean) lean = true;
        else throw error;
        this.log.warn({ status }, `Teams refused a card; sending it ${lean ? "shortened" : "without its mentions"}`);
      }
    }
  }
}
