// Traffic for the pages to show.

import { bulkOrder, smallOrder } from "../../harness/index.ts";

export const goodCall = { name: "place_order", arguments: smallOrder };
export const badCall = { name: "place_order", arguments: bulkOrder };

/** Sends exactly these bytes, which no SDK would. */
export async function post(url: string, body: string) {
  const response = await fetch(url, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
    body,
  });
  await response.arrayBuffer();
}
