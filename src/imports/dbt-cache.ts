import { stat } from "node:fs/promises";
import { LRUCache } from "lru-cache";
import type { DbtProject } from "./dbt.ts";

const projects = new LRUCache<string, Promise<DbtProject>>({ max: 8 });

/** Parsed once for each time that the file is written. */
export async function dbtProjectAt(path: string): Promise<DbtProject> {
  const key = `${path} ${(await stat(path).catch(() => undefined))?.mtimeMs}`;
  const project = projects.get(key) ?? import("./dbt.ts").then(({ readDbtManifest }) => readDbtManifest(path));
  projects.set(key, project);
  return project;
}
