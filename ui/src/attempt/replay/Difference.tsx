// How a replay differs from its original, place by place.

import type { AttemptDetail, Change } from "../../api/model";
import { ScrollArea } from "../../controls/ScrollArea";
import { contrast } from "./contrast";

const SIDES = {
  before: { Tag: "del", sign: "−", name: "Was", line: "bg-bad-wash", changed: "bg-bad/20" },
  after: { Tag: "ins", sign: "+", name: "Now", line: "bg-good-wash", changed: "bg-good/20" },
} as const;

export function Difference({ replay }: { replay: AttemptDetail }) {
  const { attempt, comparison } = replay;
  if (comparison === null) {
    const reason = attempt.supporting
      ? "The replay stopped before the call was sent."
      : "There is no original to compare this replay with.";
    return <p className="px-3 py-2 text-muted">{reason}</p>;
  }
  const pending = attempt.outcome === "pending";
  return (
    <ScrollArea
      label={`Difference of ${attempt.id} from the original`}
      className="max-h-72 px-3 py-2"
    >
      <div className="flex flex-col gap-2">
        <Changes title="Arguments" changes={comparison.arguments} />
        {!pending && <Changes title="Answer" changes={comparison.answer} />}
        {(pending || comparison.answer.length === 0) && (
          <p className="text-muted">{whyNoChanges(replay)}</p>
        )}
        {comparison.more && <p className="text-muted">There are more differences than these.</p>}
      </div>
    </ScrollArea>
  );
}

function whyNoChanges({ attempt, came_back }: AttemptDetail): string {
  if (attempt.outcome === "pending") {
    return "No answer yet.";
  }
  return came_back?.rpc_id == null
    ? "Neither call got a JSON-RPC answer to compare."
    : "The answer is the same as the original's.";
}

function Changes({ title, changes }: { title: string; changes: Change[] }) {
  if (changes.length === 0) {
    return null;
  }
  return (
    <div>
      <h3 className="text-xs/5 font-semibold">{title}</h3>
      <dl className="font-mono text-xs/5 wrap-anywhere">
        {changes.map(({ path, before, after }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: duplicate keys share a path.
          <div key={index} className="mb-1">
            <dt className="text-key">{path}</dt>
            {before !== null && <Side side="before" text={before} other={after} />}
            {after !== null && <Side side="after" text={after} other={before} />}
            {before === after && (
              <dd className="font-sans text-muted">
                The two values differ after the part that is shown.
              </dd>
            )}
          </div>
        ))}
      </dl>
    </div>
  );
}

function Side(props: { side: keyof typeof SIDES; text: string; other: string | null }) {
  const { Tag, sign, name, line, changed: highlight } = SIDES[props.side];
  const [start, changed, end] = contrast(props.text, props.other ?? props.text);
  return (
    <dd className={`flex gap-2 px-2 ${line}`}>
      <span role="img" aria-label={name} className="select-none">
        {sign}
      </span>
      <Tag className="min-w-0 whitespace-pre-wrap no-underline">
        {start}
        <span className={`rounded-xs ${highlight}`}>{changed}</span>
        {end}
      </Tag>
    </dd>
  );
}
