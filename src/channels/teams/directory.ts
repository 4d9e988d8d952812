import type { Block, Line } from "../../blocks/card.ts";
import type { Choice } from "../../blocks/form.ts";
import type { TeamsRecordKind, TeamsRecords } from "../channel.ts";
import { piecesOf } from "./lines.ts";
import { isChannel } from "./refs.ts";

/** A channel or a chat. */
export interface Place {
  serviceUrl: string;
  name: string;
  team?: { id: string; name?: string };
}

interface Person {
  name: string;
  /** The id that Teams gives this person for this bot: unlike the object id, it opens a chat with any team member. */
  userId: string;
}

/** What Teams has told the bot about its surroundings. It cannot be asked for most of it again. */
export class Directory {
  readonly #records: TeamsRecords;

  constructor(records: TeamsRecords) {
    this.#records = records;
  }

  place(id: string): Promise<Place | undefined> {
    return this.#read("place", id);
  }

  /** Undefined forgets it. */
  setPlace(id: string, place: Place | undefined): Promise<void> {
    return this.#write("place", id, place);
  }

  async places(): Promise<Map<string, Place>> {
    return new Map([...(await this.#records.list("place"))].map(([id, json]) => [id, JSON.parse(json) as Place]));
  }

  /** Channels, by name. Other people's chats with the bot are not on offer. */
  async channelChoices(): Promise<Choice[]> {
    return [...(await this.places())]
      .filter(([id]) => isChannel(id))
      .map(([id, place]) => ({ value: `teams:${id}`, label: placeLabel(place) }))
      .sort((a, b) => a.label.localeCompare(b.label));
  }

  person(objectId: string): Promise<Person | undefined> {
    return this.#read("person", objectId.toLowerCase());
  }

  setPerson(objectId: string, person: Person): Promise<void> {
    return this.#write("person", objectId.toLowerCase(), person);
  }

  /** The place's own service URL, or else the latest that this tenant used. */
  async serviceUrl(placeId: string): Promise<string | undefined> {
    return (await this.place(placeId))?.serviceUrl ?? (await this.#read<string>("service-url", ""));
  }

  setServiceUrl(serviceUrl: string): Promise<void> {
    return this.#write("service-url", "", serviceUrl);
  }

  /** Names for the people and channels that these lines and blocks refer to, and for further `ids`. */
  async names(content: readonly (Line | Block)[], ids: readonly string[] = []): Promise<Map<string, string>> {
    const wanted = new Set(ids);
    for (const piece of content.flatMap(piecesOf)) {
      if (typeof piece === "string") continue;
      if ("channel" in piece) wanted.add(piece.channel);
      if ("person" in piece && piece.name === undefined) wanted.add(piece.person);
    }
    const names = new Map<string, string>();
    for (const id of wanted) {
      if (!id.startsWith("teams:")) continue;
      const address = id.slice("teams:".length);
      const place = await this.place(address);
      const name = place ? placeLabel(place) : (await this.person(address))?.name;
      if (name) names.set(id, name);
    }
    return names;
  }

  async #read<T>(kind: TeamsRecordKind, key: string): Promise<T | undefined> {
    const json = await this.#records.get(kind, key);
    return json ? (JSON.parse(json) as T) : undefined;
  }

  /** Nearly every request repeats what is known, and a read is cheaper than a write. */
  async #write(kind: TeamsRecordKind, key: string, value: unknown): Promise<void> {
    const json = value === undefined ? undefined : JSON.stringify(value);
    if (json !== (await this.#records.get(kind, key))) await this.#records.set(kind, key, json);
  }
}

function placeLabel({ name, team }: Place): string {
  return team?.name ? `${team.name} / ${name}` : name;
}
