// All that the holder of a share link can open: one session.

import { useRoute } from "wouter";
import { SessionPage } from "../sessions/SessionPage";
import { NotShared } from "./NotShared";

export function GuestPages({ session }: { session: string }) {
  const [, route] = useRoute("/s/:id/:tab?");
  return route?.id === session ? (
    <SessionPage id={session} tab={route.tab} />
  ) : (
    <NotShared session={session} />
  );
}
