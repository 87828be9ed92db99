// The plug button, and its list of the MCPs whose tools the model may be given.

import { Link } from "wouter";
import { Icon } from "../../controls/Icon";
import { Loaded } from "../../controls/Loaded";
import { Popover } from "../../controls/Popover";
import { formatCount, formatNumber } from "../../format/quantities";
import { MCPS } from "../../mcps/address";
import { OfferRow } from "./OfferRow";
import { countEnabled } from "./offers";
import { useOffers } from "./useOffers";

export function McpsPopover() {
  const offers = useOffers();
  const enabled = countEnabled(offers.data ?? []);
  return (
    <Popover
      title="MCPs"
      aside={
        <Link href={MCPS} className="link">
          Manage MCPs
        </Link>
      }
      label={enabled > 0 ? `MCPs, ${formatCount(enabled, "tool")} enabled` : "MCPs"}
      face={
        <>
          <Icon name="plug" className={`size-4 ${enabled > 0 ? "text-accent" : ""}`} />
          {enabled > 0 && (
            <span className="-ml-1 min-w-4 rounded-full bg-accent px-1 text-xs/4 font-semibold text-page tabular-nums">
              {formatNumber(enabled)}
            </span>
          )}
        </>
      }
    >
      <Loaded what="your MCPs" reading={offers}>
        {(all) =>
          all.length === 0 ? (
            <p className="p-3 text-muted">You have no MCP yet. Add one to give the model tools.</p>
          ) : (
            <ul className="max-h-96 overflow-y-auto p-1">
              {all.map((offer) => (
                <OfferRow key={offer.mcp.id} {...offer} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Popover>
  );
}
