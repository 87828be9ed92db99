// Describes token use, for one round and for a whole conversation.

import type { ChatMessage } from "../../api/model";
import { formatNumber } from "../../format/quantities";

type Usage = NonNullable<ChatMessage["usage"]>;

export function describeUsage({ input_tokens, output_tokens }: Usage): string {
  return `${formatNumber(input_tokens)} tokens in, ${formatNumber(output_tokens)} out`;
}

export function TokenTotal({ messages }: { messages: ChatMessage[] }) {
  const rounds = messages.flatMap(({ usage }) => usage ?? []);
  const sum = (name: keyof Usage) => rounds.reduce((total, usage) => total + usage[name], 0);
  const total = { input_tokens: sum("input_tokens"), output_tokens: sum("output_tokens") };
  return (
    rounds.length > 0 && (
      <span className="ml-auto shrink-0 tabular-nums">In all, {describeUsage(total)}</span>
    )
  );
}
