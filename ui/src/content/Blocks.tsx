// Draws MCP content blocks. Whatever they hold stays text or a picture, and nothing is fetched.

import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { Button } from "../controls/Button";
import { formatNumber } from "../format/quantities";
import type { Json } from "../payload/json/value";
import { Card } from "./Card";
import { LongText } from "./LongText";
import { Media } from "./Media";

const AT_A_TIME = 50;

export interface Linking {
  /** Where a linked resource can be read. Without it, a link is only described. */
  addressOfResource?: (uri: string) => string;
}

/** `content` is an array of blocks, or a single one. */
export function Blocks({ content, ...linking }: Linking & { content: Json }) {
  const blocks = content.type === "array" ? content.items : [content];
  return <Series items={blocks}>{(block) => <Block block={block} {...linking} />}</Series>;
}

/** The messages of a prompt, or of a request for sampling. */
export function Messages({ messages, ...linking }: Linking & { messages: Json }) {
  return (
    <Series items={messages.items}>
      {(message) => (
        <div className="border-l-2 border-line pl-3">
          <p className="text-xs font-medium text-muted">{message.get("role")?.plain}</p>
          <Blocks content={message.get("content") ?? message} {...linking} />
        </div>
      )}
    </Series>
  );
}

/** Draws the contents of a resource that was read. */
export function Contents({ contents }: { contents: Json }) {
  return <Series items={contents.items}>{(resource) => <Resource resource={resource} />}</Series>;
}

function Series(props: { items: readonly Json[]; children: (item: Json) => ReactNode }) {
  const { items, children } = props;
  const [shown, setShown] = useState(AT_A_TIME);
  return (
    <div className="flex min-w-0 flex-col gap-2">
      {items.slice(0, shown).map((item, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the blocks of a message never move.
        <div key={index}>{children(item)}</div>
      ))}
      {items.length > shown && (
        <Button onClick={() => setShown(shown + AT_A_TIME)}>
          Show more of the {formatNumber(items.length)}
        </Button>
      )}
    </div>
  );
}

function Block({ block, addressOfResource }: Linking & { block: Json }) {
  const string = (name: string) => block.get(name)?.string;
  const [type, text, data, uri] = ["type", "text", "data", "uri"].map(string);
  const resource = block.get("resource");

  if (type === "text" && text !== undefined) {
    return <LongText text={text} />;
  }
  if ((type === "image" || type === "audio") && data !== undefined) {
    return <Media mimeType={string("mimeType")} base64={data} />;
  }
  if (type === "resource" && resource) {
    return <Resource resource={resource} />;
  }
  if (type === "resource_link" && uri !== undefined) {
    const link = addressOfResource && (
      <Link href={addressOfResource(uri)} aria-label={`Read ${uri}`} className="link">
        Read
      </Link>
    );
    return (
      <Card name={uri} remark={string("mimeType")} action={link}>
        <p className="font-medium">{string("title") ?? string("name")}</p>
        <p className="text-muted">{string("description")}</p>
      </Card>
    );
  }
  return <Unknown value={block} />;
}

function Resource({ resource }: { resource: Json }) {
  const [uri, mimeType, text, blob] = ["uri", "mimeType", "text", "blob"].map(
    (name) => resource.get(name)?.string,
  );
  if (text === undefined && blob === undefined) {
    return <Unknown value={resource} />;
  }
  return (
    <Card name={uri ?? "Resource"} remark={mimeType}>
      {text !== undefined && <LongText text={text} mono />}
      {blob !== undefined && <Media mimeType={mimeType} base64={blob} name={uri} />}
    </Card>
  );
}

/** A kind of block that is newer than Staple, or a malformed one. */
function Unknown({ value }: { value: Json }) {
  return (
    <Card name={value.get("type")?.plain ?? "Content"} remark="shown as JSON">
      <LongText text={value.indented} mono />
    </Card>
  );
}
