// The first step at which a client fell behind another, and what the two did differently there.

import { Link } from "wouter";
import type { Divergence } from "../api/model";
import { Icon } from "../controls/Icon";
import { addressOfAttempt } from "../timeline/address";

export function DivergenceCard({ client, divergence }: { client: string; divergence: Divergence }) {
  const { text, other, attempt, other_attempt, contrasts } = divergence;
  return (
    <section
      aria-label={`Where ${client} stalls`}
      className="shrink-0 overflow-hidden rounded-lg border border-line wrap-anywhere"
    >
      <h3 className="flex gap-2 bg-warn-wash px-3 py-2 font-medium text-warn">
        <Icon name="alert" className="mt-0.5 size-4" />
        {text}
      </h3>
      <table className="data-table table-fixed">
        <thead>
          <tr>
            <th scope="col" className="text-muted md:w-56">
              What differs
            </th>
            <Side client={client} attempt={attempt} />
            <Side client={other} attempt={other_attempt} />
          </tr>
        </thead>
        <tbody>
          {contrasts.map((contrast) => (
            <tr key={contrast.what}>
              <th scope="row" className="text-muted">
                {contrast.what}
              </th>
              <Value value={contrast.own} />
              <Value value={contrast.other} />
            </tr>
          ))}
          {contrasts.length === 0 && (
            <tr>
              <td colSpan={3} className="text-muted">
                The two clients have the same transport, versions, capabilities and relevant
                headers. The payloads of the two rows are the next place to look.
              </td>
            </tr>
          )}
        </tbody>
      </table>
    </section>
  );
}

function Side({ client, attempt }: { client: string; attempt: string | null }) {
  return (
    <th scope="col">
      <bdi className="mr-2 font-semibold">{client}</bdi>{" "}
      {attempt !== null && (
        <Link
          href={addressOfAttempt(attempt)}
          aria-label={`See the row of ${client}`}
          className="link text-xs whitespace-nowrap"
        >
          See the row
        </Link>
      )}
    </th>
  );
}

function Value({ value }: { value: string | null }) {
  return value === null ? (
    <td className="text-muted">None</td>
  ) : (
    <td className="font-mono text-xs/5">{value}</td>
  );
}
