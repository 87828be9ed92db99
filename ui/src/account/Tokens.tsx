// Lists the user's API tokens and signed-in browsers, and revokes them.

import { useState } from "react";
import type { Token } from "../api/model";
import { Badge } from "../controls/Badge";
import { Button } from "../controls/Button";
import { Code } from "../controls/Code";
import { FormDialog } from "../controls/FormDialog";
import { Item, ItemList } from "../controls/ItemList";
import { Loaded } from "../controls/Loaded";
import { Section } from "../controls/Section";
import { CalendarTime } from "../format/Time";
import { NewTokenDialog } from "./NewTokenDialog";
import { useRevokeToken, useTokens } from "./queries";

export function Tokens() {
  return (
    <Loaded what="your tokens" reading={useTokens()}>
      {({ tokens }) => (
        <>
          <ApiTokens tokens={tokens.filter(({ name }) => name !== null)} />
          <Section title="Browsers" purpose="Where you are signed in to these pages.">
            <TokenList label="Browsers" tokens={tokens.filter(({ name }) => name === null)} />
          </Section>
        </>
      )}
    </Loaded>
  );
}

function ApiTokens({ tokens }: { tokens: Token[] }) {
  const [adding, setAdding] = useState(false);
  return (
    <Section
      title="API tokens"
      purpose="For your terminal and scripts. A token has all of your permissions."
    >
      {tokens.length > 0 ? (
        <TokenList label="API tokens" tokens={tokens} />
      ) : (
        <p className="text-muted wrap-anywhere">
          You have no API tokens. <Code>{`staple login ${location.origin}`}</Code> creates one for
          you.
        </p>
      )}
      <div className="flex">
        <Button icon="plus" onClick={() => setAdding(true)}>
          New token
        </Button>
      </div>
      {adding && <NewTokenDialog onClose={() => setAdding(false)} />}
    </Section>
  );
}

function TokenList({ label, tokens }: { label: string; tokens: Token[] }) {
  return (
    <ItemList label={label}>
      {tokens.map((token) => (
        <TokenRow key={token.id} token={token} />
      ))}
    </ItemList>
  );
}

function TokenRow({ token }: { token: Token }) {
  const { current, created_at, expires_at } = token;
  const [revoking, setRevoking] = useState(false);
  const name = token.name ?? (current ? "This browser" : "Another browser");
  const facts = (
    <>
      <span>
        Since <CalendarTime time={created_at} />
      </span>
      {expires_at !== null && (
        <span>
          Until <CalendarTime time={expires_at} />
        </span>
      )}
    </>
  );
  return (
    <Item name={name} facts={facts} badges={current && <Badge tone="good">In use here</Badge>}>
      {!current && (
        <Button aria-label={`Revoke ${name}`} onClick={() => setRevoking(true)}>
          Revoke
        </Button>
      )}
      {revoking && <RevokeDialog token={token} onClose={() => setRevoking(false)} />}
    </Item>
  );
}

function RevokeDialog({ token: { id, name }, onClose }: { token: Token; onClose: () => void }) {
  const revocation = useRevokeToken(id);
  return (
    <FormDialog
      title={name === null ? "Sign that browser out?" : `Revoke ${name}?`}
      action="Revoke"
      dangerous
      status={revocation}
      onSubmit={revocation.mutate}
      onClose={onClose}
    >
      <p className="text-muted">
        {name === null
          ? "That browser will need your password to sign in again."
          : "The token stops working at once, and the tunnels that were opened with it are closed."}
      </p>
    </FormDialog>
  );
}
