// The addresses of the chat, of each conversation in it, and of its providers.

export const CHAT = "/ui/chat";
export const PROVIDERS = `${CHAT}/providers`;

/** `inspect` is the message whose exchanges with the model are open. */
export function addressOfConversation(id: string, inspect?: string): string {
  return `${CHAT}?${new URLSearchParams(inspect === undefined ? { id } : { id, inspect })}`;
}
