// `staple init` is not misled by what else is in a folder's files.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, folderWith, settingsIn, test } from "./rig/folders.ts";

test("init takes no other number for the port, and writes no path of this machine's", async ({
  staple,
}) => {
  const http = folderWith({
    "server.js": "// An MCP server\nexport const TIMEOUT_MS = 5000;\napp.listen(3100);",
  });
  await staple.run(["init"], { cwd: http });
  expect.soft(settingsIn(http)).toContain("target = 3100");

  const stdio = folderWith({ "server.py": "from mcp import server\nserver.run()" });
  const notes = { command: "uv", args: ["--directory", stdio, "run", "server.py"] };
  writeFileSync(join(stdio, ".mcp.json"), JSON.stringify({ mcpServers: { notes } }));
  await staple.run(["init"], { cwd: stdio });
  expect.soft(settingsIn(stdio).join()).not.toContain(stdio);
});
