import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // A zone with a quarter-hour offset and its own clock changes exposes any use of the host's zone.
    env: { TZ: "Pacific/Chatham" },
    // Most files start databases or child processes of their own, so more workers than this only contend.
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
