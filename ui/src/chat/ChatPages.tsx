// The chat's routes. They are loaded on demand, so that no other page waits for a Markdown parser.

import { Route, Switch } from "wouter";
import { PROVIDERS } from "./address";
import { ChatPage } from "./ChatPage";
import { ProvidersPage } from "./providers/ProvidersPage";

export default function ChatPages() {
  return (
    <Switch>
      <Route path={PROVIDERS} component={ProvidersPage} />
      <Route component={ChatPage} />
    </Switch>
  );
}
