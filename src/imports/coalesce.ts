import { join } from "node:path";
import * as z from "zod";
import { UserError } from "../errors.ts";
import { readText } from "../files/text.ts";
import { loadForeignYaml } from "../files/yaml.ts";
import { distinctTables, tableName, type ImportedTable } from "./imported.ts";
import { optionalText, parseFile, yamlFilesIn } from "./project-files.ts";

// The format: https://docs.coalesce.io/docs/git-integration/what-gets-committed
const environmentSchema = z.object({
  name: z.coerce.string(),
  mappingDefinitions: z.record(z.string(), z.object({ database: optionalText, schema: optionalText })).nullish(),
});
type Environment = z.output<typeof environmentSchema> & { path: string };

const nodeSchema = z.object({
  name: z.string().min(1),
  operation: z.object({ type: z.string(), locationName: z.string(), description: optionalText }),
});

async function readEnvironment(project: string, wanted: string | undefined): Promise<Environment> {
  const all: Environment[] = [];
  for (const path of (await yamlFilesIn(join(project, "environments"))) ?? []) {
    const text = await readText(path);
    all.push({ path, ...parseFile(path, "a Coalesce environment", environmentSchema, () => loadForeignYaml(text)) });
  }
  if (all.length === 0) {
    throw new UserError(
      `${project} has no files in environments/, which give each storage location its schema. Create an environment in Coalesce and commit it.`,
    );
  }
  const [chosen, rival] = all.filter(({ name }) =>
    wanted === undefined ? all.length === 1 || /^prod/i.test(name) : name.toLowerCase() === wanted.toLowerCase(),
  );
  if (chosen && !rival) return chosen;
  const problem = wanted === undefined ? "has several environments" : `has no single environment named "${wanted}"`;
  throw new UserError(`${project} ${problem}. Name one of: ${all.map(({ name }) => name).join(", ")}.`);
}

/**
 * The source nodes of a Coalesce project, where `environment` maps their storage locations. The default is the only
 * environment, or else the only one whose name starts with "prod".
 */
export async function readCoalesceSources(projectFolder: string, environment?: string): Promise<ImportedTable[]> {
  const paths = await yamlFilesIn(join(projectFolder, "nodes"));
  if (!paths) throw new UserError(`${projectFolder} is not a Coalesce project: it has no nodes/ folder.`);
  const mappings = await readEnvironment(projectFolder, environment);
  const tables: ImportedTable[] = [];
  for (const path of paths) {
    const text = await readText(path);
    // Most nodes are not sources, and parsing their hundreds of lines is nearly all of the cost.
    if (!text.includes("sourceInput")) continue;
    const { name, operation } = parseFile(path, "a Coalesce node", nodeSchema, () => loadForeignYaml(text));
    if (operation.type !== "sourceInput") continue;
    const { database, schema } = mappings.mappingDefinitions?.[operation.locationName] ?? {};
    if (!schema) {
      throw new UserError(
        `${path} is in the storage location ${operation.locationName}, which has no schema in ${mappings.path}. Map it in Coalesce and commit.`,
      );
    }
    tables.push({ table: tableName(schema, name), database, description: operation.description });
  }
  return distinctTables(tables);
}
