// Runs `freeze.test.ts` alone, which is no part of the suite.

import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["releases/freeze.test.ts"], testTimeout: 120_000 },
});
