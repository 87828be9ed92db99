// A strip across a page, for a condition that lasts until the user or the network changes it.

import type { ReactNode } from "react";
import { ApiError } from "../api/failure";
import { Icon } from "./Icon";

export function Banner({ children }: { children: ReactNode }) {
  return (
    <div
      role="alert"
      className="flex shrink-0 gap-2 border-b border-line bg-warn-wash px-3 py-1.5 text-warn md:px-4"
    >
      <Icon name="alert" className="mt-0.5 size-4" />
      <p className="min-w-0 wrap-anywhere">{children}</p>
    </div>
  );
}

/** Says why a live view has stopped changing. */
export function ConnectionBanner({ error }: { error: Error }) {
  return (
    <Banner>
      {error instanceof ApiError
        ? `${error.message} This page keeps trying.`
        : "Lost the connection to Staple. Once it runs again, this page will catch up by itself."}
    </Banner>
  );
}
