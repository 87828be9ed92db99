import { expect, test } from "vitest";
import { destinationOf } from "./destination";

test.for([
  ["https://app.example/callback?from=bank.example", "site", "app.example"],
  ["https://bank.example@app.example/", "site", "app.example"],
  ["https://localhost.app.example/", "site", "localhost.app.example"],
  ["https://127.0.0.1.app.example/", "site", "127.0.0.1.app.example"],
  ["https://\u0430pp.example/", "site", "xn--pp-6kc.example"],
  ["http://127.0.0.1:8123/callback", "loopback", "127.0.0.1:8123"],
  ["http://[::1]/callback", "loopback", "[::1]"],
  ["http://localhost:8123/", "loopback", "localhost:8123"],
  ["editor://bank.example/callback", "scheme", "editor:"],
])("%s leads to the %s %s", ([address, kind, name]) => {
  expect(destinationOf(address)).toEqual({ kind, name });
});
