// The page at /ui/account: the user's password and tokens, and the way to sign out.

import type { User } from "../api/model";
import { Badge } from "../controls/Badge";
import { Button } from "../controls/Button";
import { AccountFrame } from "./AccountFrame";
import { PasswordSection } from "./PasswordSection";
import { useSignOut } from "./queries";
import { Tokens } from "./Tokens";

export function AccountPage({ account }: { account: User }) {
  const signOut = useSignOut();
  return (
    <AccountFrame title="Your account">
      <div className="flex items-center gap-3 py-4 md:py-6">
        <div className="flex min-w-0 flex-1 flex-wrap items-center gap-x-2">
          <h2 className="text-base font-semibold wrap-anywhere">{account.name}</h2>
          {account.admin && <Badge tone="accent">Administrator</Badge>}
        </div>
        <Button icon={signOut.isPending ? "spinner" : undefined} onClick={() => signOut.mutate()}>
          Sign out
        </Button>
      </div>
      <Tokens />
      <PasswordSection account={account} />
    </AccountFrame>
  );
}
