import { boolCoreTag, FAILSAFE_SCHEMA, legacyMapTag, mergeTag, nullCoreTag, YAMLException } from "js-yaml";
import { UserError } from "../errors.ts";
import { readText } from "../files/text.ts";
import { loadYaml } from "../files/yaml.ts";
import { fillIn, MAX_DEPTH, TOO_LARGE, type FileProblem, type Filled } from "./fill-in.ts";
import { describeMistake, lineFinder } from "./yaml-syntax.ts";

const MAX_BYTES = 20 * 1024 * 1024;
const SPARE_VALUES = 500_000;
const MAX_PROBLEMS_SHOWN = 20;

// Numbers stay text until a key's own type reads them, so that a name like 007 or 1.10 keeps its spelling.
// The legacy map takes {{ a_template }} for a key, which can then be reported at its line.
const SCHEMA = FAILSAFE_SCHEMA.withTags(nullCoreTag, boolCoreTag, mergeTag, legacyMapTag);

export interface YamlFile {
  /** With `${NAME}` filled in, and without keys that have no value. Null for a file with nothing in it. */
  content: unknown;
  /** Each problem as `file:line: path: message`, with no secret in it. */
  describe(problems: readonly FileProblem[]): string[];
}

export function refuse(problems: readonly string[]): UserError {
  const more = problems.length - MAX_PROBLEMS_SHOWN;
  return new UserError(
    [...problems.slice(0, MAX_PROBLEMS_SHOWN), ...(more > 0 ? [`… and ${more} more.`] : [])].join("\n"),
  );
}

function parse(text: string, shownAs: string, env: NodeJS.ProcessEnv): Filled {
  const maxValues = SPARE_VALUES + text.length;
  try {
    const parsed = loadYaml(text, { schema: SCHEMA, maxDepth: MAX_DEPTH, maxTotalMergeKeys: maxValues });
    return fillIn(parsed, env, maxValues);
  } catch (error) {
    if (error instanceof RangeError) throw refuse([`${shownAs}: ${TOO_LARGE}`]);
    if (!(error instanceof YAMLException)) throw error;
    const { line, message } = describeMistake(error);
    throw refuse([`${shownAs}:${line}: ${message}`]);
  }
}

function withoutSecrets(message: string, secrets: ReadonlyMap<string, string>): string {
  let shown = message;
  for (const [secret, standIn] of secrets) {
    shown = shown.replaceAll(JSON.stringify(secret), () => `"${standIn}"`);
    // A short value, such as UTC, may be a word of the message itself.
    if (secret.length >= 8) shown = shown.replaceAll(secret, () => standIn);
  }
  return shown;
}

export async function readYamlFile(path: string, shownAs: string, env: NodeJS.ProcessEnv): Promise<YamlFile> {
  // YAML copied from a web page or a chat has no-break spaces in its indents and after its keys.
  const text = (await readText(path, MAX_BYTES)).replace(/(?<=^|\n|[a-z]:) *\u00a0[ \u00a0]*/g, (gap) =>
    " ".repeat(gap.length),
  );
  const { content, problems, secrets } = parse(text, shownAs, env);

  function describe(found: readonly FileProblem[]): string[] {
    if (!found.length) return [];
    const lineOf = lineFinder(text);
    return found.map(({ path: steps, key, message }, index) => {
      if (index >= MAX_PROBLEMS_SHOWN) return "";
      const name = steps.map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`)).join("");
      const words = withoutSecrets(`${name ? `${name.replace(/^\./, "")}: ` : ""}${message}`, secrets);
      return `${shownAs}:${lineOf(key === undefined ? steps : [...steps, key])}: ${words}`;
    });
  }
  if (problems.length) throw refuse(describe(problems));
  return { content, describe };
}
