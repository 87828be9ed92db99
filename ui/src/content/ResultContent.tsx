// Draws what there is to see in the result of a tool, a prompt or a resource.

import type { Json } from "../payload/json/value";
import { Blocks, Contents, type Linking, Messages } from "./Blocks";
import { Card } from "./Card";
import { Structured } from "./Structured";

export function ResultContent({ result, ...linking }: Linking & { result: Json }) {
  const [content, structured, messages, contents] = [
    "content",
    "structuredContent",
    "messages",
    "contents",
  ].map((name) => result.get(name));
  const isEmpty = [content, structured, messages, contents].every(
    (each) => !each || (each.type === "array" && each.items.length === 0),
  );
  return (
    <div className="flex min-w-0 flex-col gap-2">
      {isEmpty && <p className="text-muted">The result has no content.</p>}
      {content && <Blocks content={content} {...linking} />}
      {messages && <Messages messages={messages} {...linking} />}
      {contents && <Contents contents={contents} />}
      {structured && (
        <Card name="structuredContent">
          <Structured value={structured} />
        </Card>
      )}
    </div>
  );
}
