// Runs the tests in this folder, which need programs that the suite does not fetch.

import { defineConfig } from "vitest/config";
import suite from "../vitest.config.ts";

export default defineConfig({
  root: `${import.meta.dirname}/..`,
  test: { ...suite.test, include: ["live/*.test.ts"], reporters: ["verbose"] },
});
