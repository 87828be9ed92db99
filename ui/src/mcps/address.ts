// The addresses of the pages that set servers up, and of the Playground beside them.

export const MCPS = "/ui/mcps";
export const SERVERS = `${MCPS}/servers`;
export const IMPORT = `${MCPS}/import`;
export const EDIT = `${MCPS}/edit`;
export const PLAYGROUND = `${MCPS}/playground`;
export const SIGNED_IN = "/ui/signed-in";

/** `page`, opened on one MCP. */
export function addressFor(page: typeof EDIT | typeof PLAYGROUND, id: string): string {
  return `${page}?${new URLSearchParams({ id })}`;
}
