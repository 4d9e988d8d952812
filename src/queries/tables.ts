import { createHash } from "node:crypto";

/** A table as its source's catalog names it, however a monitor, rule, window, manifest or request spelled it. */
export interface KnownTable {
  id: string;
  source: string;
  name: string;
  database: string | null;
}

/** The id comes from the catalog's spelling alone, so every process and every listing arrives at the same one. */
export function identify(source: string, { name, database }: { name: string; database?: string }): KnownTable {
  const id = createHash("sha256").update(`${source}\0${name}`).digest("hex").slice(0, 24);
  return { id, source, name, database: database ?? null };
}
