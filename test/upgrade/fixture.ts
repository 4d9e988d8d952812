// Where a recorded release is kept.
import { fileURLToPath } from "node:url";

export const fixtureFile = (version, name) => fileURLToPath(new URL(`fixtures/${version}/${name}`, import.meta.url));

/** Stands for the Teams stand-in's address, which has a new port each time. */
export const TEAMS_SERVICE_URL = "{{TEAMS_SERVICE_URL}}";

/** The files that a release ran with, the same for both stores. */
export const PROJECT_FILES = ["tablewatch.yml", "manifest.json"];
