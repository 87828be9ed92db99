// The frame that the user's own account shares with the administrators' page.

import { type SiblingProps, TabbedPage } from "../shell/TabbedPage";
import { useManages } from "../sign-in/me";
import { ACCOUNT, USERS } from "./address";

const OWN = { name: "Your account", href: ACCOUNT };
const EVERYONE = { name: "Users", href: USERS };

export function AccountFrame({ title, children }: SiblingProps) {
  return (
    <TabbedPage title={title} group="Accounts" tabs={useManages() ? [OWN, EVERYONE] : [OWN]}>
      <div className="mx-auto flex w-full max-w-5xl flex-1 flex-col px-3 md:px-6">{children}</div>
    </TabbedPage>
  );
}
