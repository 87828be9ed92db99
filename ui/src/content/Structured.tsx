// Lays a tool's structured content out for reading: an object as a list, records as a table.

import { Fragment } from "react";
import { TableFrame } from "../controls/TableFrame";
import type { Json } from "../payload/json/value";
import { Payload } from "../payload/Payload";

/** Longer content goes to the payload viewer, which draws only the rows in sight. */
const MAX_LENGTH = 20_000;
const MAX_COLUMNS = 12;
const MAX_DEPTH = 3;

export function Structured({ value }: { value: Json }) {
  return value.text.length > MAX_LENGTH ? (
    <Payload name="Structured content" text={value.text} />
  ) : (
    <Value name="Structured content" value={value} depth={0} />
  );
}

function Value({ name, value, depth }: { name: string; value: Json; depth: number }) {
  const { members, items } = value;
  if (members.size > 0 && depth < MAX_DEPTH) {
    return (
      <dl className="grid grid-cols-[fit-content(40%)_minmax(0,1fr)] gap-x-4 gap-y-1">
        {Array.from(members, ([key, member]) => (
          <Fragment key={key}>
            <dt className="text-muted">{key}</dt>
            <dd>
              <Value name={key} value={member} depth={depth + 1} />
            </dd>
          </Fragment>
        ))}
      </dl>
    );
  }
  const columns = [...new Set(items.flatMap((item) => [...item.members.keys()]))];
  const areRecords = items.every(({ type }) => type === "object");
  if (!areRecords || columns.length === 0 || columns.length > MAX_COLUMNS) {
    return <Cell value={value} />;
  }
  return (
    <TableFrame label={name}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column} className="text-muted wrap-normal">
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {items.map((item, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the rows of a result never move.
          <tr key={index}>
            {columns.map((column) => (
              <td key={column} className="wrap-normal">
                <Cell value={item.get(column)} />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </TableFrame>
  );
}

function Cell({ value }: { value: Json | undefined }) {
  return value?.string ? (
    <bdi className="whitespace-pre-wrap">{value.string}</bdi>
  ) : (
    <code className="text-xs text-number">{value?.compact}</code>
  );
}
