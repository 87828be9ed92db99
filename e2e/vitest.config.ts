// Time limits here only end a test that hangs, so they are generous enough for a busy machine.

import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/**/*.test.ts"],
    // A test often waits, so three keep two cores busy.
    maxWorkers: 3,
    // No test changes a module, and loading them anew for each file would add minutes.
    isolate: false,
    unstubEnvs: true,
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 50 } },
  },
});
