#!/usr/bin/env node
// Stands in for $BROWSER: it follows a sign-in's redirects, for as long as they stay on loopback.

import { get } from "node:http";

const LOOPBACK = ["127.0.0.1", "localhost"];

function open(url: URL): void {
  if (!LOOPBACK.includes(url.hostname)) return;
  get(url, (response) => {
    const { location } = response.resume().headers;
    if (location) open(new URL(location, url));
  });
}

open(new URL(process.argv[2]));
