import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { UserError } from "../errors.ts";
import { readText } from "../files/text.ts";
import { loadForeignYaml } from "../files/yaml.ts";
import { distinctTables, tableName, type ImportedTable } from "./imported.ts";
import { optionalText, parseFile, yamlFilesIn } from "./project-files.ts";

// SQLMesh quotes names in the project's own dialect.
const PART = /"(?:[^"]|"")+"|`[^`]+`|\[[^\]]+\]|[^\s."`[\]]+/g;
const NAME = new RegExp(`^(?:${PART.source})(?:\\.(?:${PART.source})){0,2}$`);

const fileSchema = z
  .array(
    z.object({ name: z.string().trim().regex(NAME, "Expected a name like schema.table"), description: optionalText }),
  )
  .nullable();

function splitName(name: string): string[] {
  return (name.match(PART) ?? []).flatMap((part) => {
    // BigQuery allows one pair of backticks around the whole name.
    if (part.startsWith("`")) return part.slice(1, -1).split(".");
    return /^["[]/.test(part) ? part.slice(1, -1).replaceAll('""', '"') : part;
  });
}

/** The files that SQLMesh itself loads: `schema.yaml` is the former name, and counts only without the present one. */
async function projectFiles(folder: string): Promise<string[]> {
  const main = ["external_models.yaml", "schema.yaml"].map((name) => join(folder, name)).find(existsSync);
  const more = await yamlFilesIn(join(folder, "external_models"));
  if (main || more) return [main ?? [], more?.filter((file) => file.endsWith(".yaml")) ?? []].flat();
  throw new UserError(
    `${folder} is not a folder with external_models.yaml. Name a SQLMesh project, and run "sqlmesh create_external_models" in it.`,
  );
}

/** The external models of a SQLMesh project, or of one of its YAML files, for every gateway. */
export async function readSqlMeshExternals(projectFolderOrFile: string): Promise<ImportedTable[]> {
  const paths = /\.ya?ml$/i.test(projectFolderOrFile) ? [projectFolderOrFile] : await projectFiles(projectFolderOrFile);
  const tables: ImportedTable[] = [];
  for (const path of paths) {
    const text = await readText(path);
    const models = parseFile(path, "a list of SQLMesh external models", fileSchema, () => loadForeignYaml(text));
    for (const { name, description } of models ?? []) {
      const parts = splitName(name);
      tables.push({ table: tableName(...parts.slice(-2)), database: parts.at(-3), description });
    }
  }
  return distinctTables(tables);
}
