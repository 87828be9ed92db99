// For as long as it is drawn, asks before a link, Back, Forward or a reload leaves the view.

import { useEffect, useEffectEvent, useRef, useState } from "react";
import { navigate, useLocationProperty } from "wouter/use-browser-location";
import { DiscardDialog } from "./DiscardDialog";

/** A link's address, or the entry of the history that the user was on the way to. */
type Destination = { kind: "link"; address: string } | { kind: "history" };

const addressOf = ({ pathname, search }: Location | HTMLAnchorElement): string => pathname + search;

/** The router redraws as soon as the history changes, so this target must get the event first. */
const beforeRouter = new EventTarget();
addEventListener("popstate", () => beforeRouter.dispatchEvent(new Event("popstate")));

/** A call of `navigate` is let through, as that is how a form moves on once it has saved. */
export function AskBeforeLeaving() {
  const here = useLocationProperty(() => addressOf(location));
  const [destination, setDestination] = useState<Destination | null>(null);
  const mayGoBack = useRef(false);

  const onClick = useEffectEvent((event: MouseEvent) => {
    const link = linkFollowedBy(event);
    if (link && addressOf(link) !== here) {
      event.preventDefault();
      setDestination({ kind: "link", address: addressOf(link) });
    }
  });

  // A move in the history cannot be refused, so this view is put back before the router sees it.
  const onPopState = useEffectEvent(() => {
    if (mayGoBack.current) {
      mayGoBack.current = false;
    } else if (addressOf(location) !== here) {
      navigate(here);
      setDestination({ kind: "history" });
    }
  });

  useEffect(() => {
    const listening = new AbortController();
    const options = { capture: true, signal: listening.signal };
    document.addEventListener("click", onClick, options);
    beforeRouter.addEventListener("popstate", onPopState, options);
    addEventListener("beforeunload", (event) => event.preventDefault(), options);
    return () => listening.abort();
  }, []);

  function leave(to: Destination): void {
    setDestination(null);
    if (to.kind === "link") {
      navigate(to.address);
    } else {
      mayGoBack.current = true;
      history.back();
    }
  }

  return (
    destination && (
      <DiscardDialog onDiscard={() => leave(destination)} onKeep={() => setDestination(null)} />
    )
  );
}

/** The link to another of the pages that a click opens in this tab, if there is one. */
function linkFollowedBy(event: MouseEvent): HTMLAnchorElement | null {
  const { target, ctrlKey, metaKey, shiftKey, altKey } = event;
  if (!(target instanceof Element) || ctrlKey || metaKey || shiftKey || altKey) {
    return null;
  }
  const link = target.closest<HTMLAnchorElement>("a[href]:not([target], [download])");
  return link?.origin === location.origin ? link : null;
}
