// An address that a server wants the user to visit, shown in full and opened only by a click.

import { CodeLine } from "../controls/Code";
import { Icon } from "../controls/Icon";
import type { Json } from "../payload/json/value";

/** `request` has a `message` and a `url`. */
export function OutsideLink({ request }: { request: Json | undefined }) {
  const given = request?.get("url")?.plain ?? "";
  const url = URL.canParse(given) ? new URL(given) : undefined;
  const opens = url?.protocol === "https:" || url?.protocol === "http:";
  return (
    <div className="flex flex-col items-start gap-2">
      <p className="whitespace-pre-wrap">{request?.get("message")?.plain}</p>
      <CodeLine copyAs="the address">{opens ? url.href : given}</CodeLine>
      {opens ? (
        <a
          href={url.href}
          target="_blank"
          rel="noreferrer"
          className="link flex items-center gap-1"
        >
          <span>
            Open <strong>{url.host}</strong> in a new tab
          </span>
          <Icon name="outside" />
        </a>
      ) : (
        <p className="text-warn">Staple opens only http and https addresses.</p>
      )}
      {opens && /(?:^|\.)xn--/.test(url.hostname) && (
        <p className="text-warn">This host's name has letters that can pass for others.</p>
      )}
    </div>
  );
}
