/** What a button or a mention acts on. A `message` stands for all that it shows. */
export interface Target {
  kind: "incident" | "message" | "monitor";
  id: string;
}

/** As a button carries it. */
export function encodeTarget({ kind, id }: Target): string {
  return `${kind}:${id}`;
}

export const incidentTarget = ({ id }: { id: string }): string => encodeTarget({ kind: "incident", id });

export function decodeTarget(text: string): Target | undefined {
  const [, kind, id] = /^(incident|message|monitor):(.+)$/s.exec(text) ?? [];
  return id === undefined ? undefined : { kind: kind as Target["kind"], id };
}
