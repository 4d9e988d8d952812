import { stat } from "node:fs/promises";
import { LRUCache } from "lru-cache";
import type { DbtProject } from "./dbt.ts";

const projects = new LRUCache<string, { stamp?: string; project: Promise<DbtProject> }>({ max: 8 });

/** Changes each time that a file is written or replaced. Undefined while there is none. */
export async function stampOf(path: string): Promise<string | undefined> {
  const found = await stat(path).catch(() => undefined);
  return found && `${found.ino} ${found.size} ${found.mtimeMs}`;
}

/** Parsed once for each time that the file is written. */
export async function dbtProjectAt(path: string): Promise<DbtProject & { stamp?: string }> {
  const stamp = await stampOf(path);
  let known = projects.get(path);
  if (!known || known.stamp !== stamp) {
    known = { stamp, project: import("./dbt.ts").then(({ readDbtManifest }) => readDbtManifest(path)) };
    projects.set(path, known);
  }
  return { ...(await known.project), stamp };
}
