import { fileIn, parseAddress } from "./address.ts";
import { ENGINES, findEngine } from "./engines.ts";

/** What is wrong with a source's URL, in words that repeat none of it. */
export function checkSourceUrl(url: string): string | undefined {
  const engine = findEngine(url);
  if (!engine) return `The URL must start with one of ${ENGINES.map(({ schemes }) => `${schemes[0]}:`).join(", ")}`;
  const advice = `Write it as ${engine.form}`;
  if (engine.isFile) return ["", ":memory:"].includes(fileIn(url)) ? `The URL names no file. ${advice}` : undefined;

  if (!URL.canParse(url) || url.includes("#") || /^[^/]*\/\/[^/?@]*(\/[^?]*|\?[^=]*)@/.test(url)) {
    return `The URL cannot be read. ${advice}, and percent-encode any / ? or # in the password`;
  }
  const { host, path, options } = parseAddress(url);
  if (!host) return `The URL names no host. ${advice}`;
  const lacksOption = engine.needsOption?.every((name) => !options[name]);
  if (lacksOption || (engine.needsDatabase && !path.length)) return `The URL is incomplete. ${advice}`;
  for (const [name, value = ""] of Object.entries(options)) {
    const allowed = Object.hasOwn(engine.options, name) ? engine.options[name] : undefined;
    if (!allowed)
      return `The URL has an unknown option. ${engine.label} takes ${Object.keys(engine.options).join(", ")}`;
    if (allowed instanceof RegExp) {
      if (!allowed.test(value)) return `The URL's ${name} must be a whole number`;
    } else if (allowed !== "text" && !allowed.includes(value)) {
      return `The URL's ${name} must be one of ${allowed.join(", ")}`;
    }
  }
  return undefined;
}
