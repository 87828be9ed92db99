// Holds what its children have read from the API, for as long as it is drawn.

import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";

// Staple is often on this machine, so the browser's idea of being offline says nothing about it.
const defaultOptions = {
  queries: { networkMode: "always", retry: false },
  mutations: { networkMode: "always" },
} as const;

export function Cache({ children }: { children: ReactNode }) {
  const [client] = useState(() => new QueryClient({ defaultOptions }));
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}
