// Draws data from the API, or a placeholder while the read is loading or has failed.

import type { ReactNode } from "react";
import type { Reading } from "../api/reading";
import { ConnectionBanner } from "./Banner";
import { Failure, Loading } from "./Placeholder";

interface Props<Data> {
  /** Completes "Loading…" and "Could not load…". */
  what: string;
  reading: Reading<Data>;
  children: (data: Data) => ReactNode;
}

/** What was read before stays in sight, under a banner, while it cannot be read again. */
export function Loaded<Data>({ what, reading: { data, error, retry }, children }: Props<Data>) {
  if (data === undefined) {
    return error ? (
      <Failure title={`Could not load ${what}`} error={error} onRetry={retry} />
    ) : (
      <Loading what={`Loading ${what}`} />
    );
  }
  return (
    <>
      {error && <ConnectionBanner error={error} />}
      {children(data)}
    </>
  );
}
