// Staple's own client passes every scored client scenario of the official conformance suite.

import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import {
  e2eFolder,
  entriesUnder,
  expect,
  nodeBinary,
  officialProgram,
  run,
  temporaryFolder,
  test,
  withBrowser,
} from "./rig/index.ts";

/** How many different checks pass in each scenario. One that ran none would pass too. */
const PASSES: Record<string, Record<string, number>> = {
  "2025-11-25": {
    "auth/basic-cimd": 10,
    "auth/metadata-default": 15,
    "auth/metadata-var1": 15,
    "auth/metadata-var2": 15,
    "auth/metadata-var3": 15,
    "auth/pre-registration": 10,
    "auth/scope-from-scopes-supported": 11,
    "auth/scope-from-www-authenticate": 11,
    "auth/scope-omitted-when-undefined": 11,
    "auth/scope-retry-limit": 10,
    "auth/scope-step-up": 12,
    "auth/token-endpoint-auth-basic": 16,
    "auth/token-endpoint-auth-none": 16,
    "auth/token-endpoint-auth-post": 16,
    "elicitation-sep1034-client-defaults": 5,
    initialize: 1,
    "sse-retry": 3,
    tools_call: 2,
  },
  "2026-07-28": {
    "auth/authorization-server-migration": 14,
    "auth/basic-cimd": 10,
    "auth/iss-normalized": 8,
    "auth/iss-not-advertised": 12,
    "auth/iss-supported": 12,
    "auth/iss-supported-missing": 8,
    "auth/iss-unexpected": 8,
    "auth/iss-wrong-issuer": 8,
    "auth/metadata-default": 16,
    "auth/metadata-issuer-mismatch": 3,
    "auth/metadata-var1": 16,
    "auth/metadata-var2": 16,
    "auth/metadata-var3": 16,
    "auth/offline-access-not-supported": 12,
    "auth/offline-access-scope": 13,
    "auth/pre-registration": 10,
    "auth/resource-mismatch": 2,
    "auth/scope-from-scopes-supported": 12,
    "auth/scope-from-www-authenticate": 12,
    "auth/scope-omitted-when-undefined": 12,
    "auth/scope-retry-limit": 11,
    "auth/scope-step-up": 14,
    "auth/token-endpoint-auth-basic": 17,
    "auth/token-endpoint-auth-none": 17,
    "auth/token-endpoint-auth-post": 17,
    "http-custom-headers": 18,
    "http-invalid-tool-headers": 12,
    "http-standard-headers": 9,
    "json-schema-ref-no-deref": 1,
    "request-metadata": 8,
    "sep-2322-client-request-state": 5,
    tools_call: 2,
  },
};

interface Check {
  id: string;
  name: string;
  status: "SUCCESS" | "FAILURE" | "WARNING" | "SKIPPED" | "INFO";
}

async function runSuite(revision: string) {
  const preload = pathToFileURL(join(import.meta.dirname, "rig/bind-loopback.ts")).href;
  // It starts all its scenarios at once, which would starve the test that runs beside this one.
  const suite = ["nice", nodeBinary, "--import", preload, officialProgram("conformance"), "client"];
  const output = temporaryFolder();
  const flags = ["--requirements", revision, "--timeout", "200000", "--output-dir", output];
  // The suite splits its command at spaces, which a path may hold.
  const options = { cwd: join(e2eFolder, "clients"), env: withBrowser };
  const { code } = await run(
    [...suite, ...flags, "--command", "node conformance-driver.ts"],
    options,
  );
  const files = entriesUnder(output).filter((entry) => entry.endsWith("checks.json"));
  const scenarioOf = (file: string) => relative(output, file).replace(/-\d{4}-\d\d-\d\dT.*/, "");
  const read = (file: string): Check[] => JSON.parse(readFileSync(file, "utf8"));
  return { code, scenarios: files.map((file) => [scenarioOf(file), read(file)] as const) };
}

/** A check comes again with each request that it fits, so the plain total would vary. */
function countPasses(checks: Check[]): number {
  const passed = checks.filter(({ status }) => status === "SUCCESS");
  return new Set(passed.map(({ id, name }) => `${id} ${name}`)).size;
}

test.for([
  ["2025-11-25", 18],
  ["2026-07-28", 32],
] as const)("%s: all %i scenarios pass", { timeout: 240_000 }, async ([revision, count]) => {
  const { code, scenarios } = await runSuite(revision);

  const scored = scenarios.filter(([name]) => name in PASSES[revision]);
  expect(scored).toHaveLength(count);
  const faults = scored.flatMap(([scenario, checks]) =>
    checks
      .filter(({ status }) => status === "FAILURE" || status === "WARNING")
      .map((check) => ({ scenario, ...check })),
  );
  expect(faults).toEqual([]);
  expect(Object.fromEntries(scored.map(([name, checks]) => [name, countPasses(checks)]))).toEqual(
    PASSES[revision],
  );
  expect(code, "the suite's own verdict").toBe(0);
});
