// The root of the pages: the data cache, the sign-in gate and the routes.

import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { lazy, Suspense } from "react";
import { Route, Switch } from "wouter";
import { CHAT, PROVIDERS } from "../chat/address";
import { Loading } from "../controls/Placeholder";
import { EDIT, IMPORT, MCPS, PLAYGROUND, SERVERS } from "../mcps/address";
import { EditPage } from "../mcps/edit/EditPage";
import { ImportPage } from "../mcps/import/ImportPage";
import { McpListPage } from "../mcps/McpListPage";
import { ServerListPage } from "../mcps/servers/ServerListPage";
import { PlaygroundPage } from "../playground/PlaygroundPage";
import { SessionListPage } from "../sessions/SessionListPage";
import { SessionPage } from "../sessions/SessionPage";
import { SignInGate } from "../sign-in/SignInGate";
import { CrashBoundary } from "./CrashBoundary";
import { NotFoundPage } from "./NotFoundPage";
import { Page } from "./Page";

const ChatPages = lazy(() => import("../chat/ChatPages"));

// Staple is usually on this machine, so the browser's idea of being offline says nothing about it.
const queries = new QueryClient({
  defaultOptions: {
    queries: { networkMode: "always", retry: false },
    mutations: { networkMode: "always" },
  },
});

export function App() {
  return (
    <CrashBoundary>
      <QueryClientProvider client={queries}>
        <SignInGate>
          <Switch>
            <Route path="/" component={SessionListPage} />
            <Route path="/s/:id/:tab?">
              {({ id, tab }) => <SessionPage key={id} id={id} tab={tab} />}
            </Route>
            <Route path={MCPS} component={McpListPage} />
            <Route path={EDIT} component={EditPage} />
            <Route path={SERVERS} component={ServerListPage} />
            <Route path={IMPORT} component={ImportPage} />
            <Route path={PLAYGROUND} component={PlaygroundPage} />
            <Route path={CHAT} component={LazyChat} />
            <Route path={PROVIDERS} component={LazyChat} />
            <Route>
              <NotFoundPage title="There is no page here" />
            </Route>
          </Switch>
        </SignInGate>
      </QueryClientProvider>
    </CrashBoundary>
  );
}

function LazyChat() {
  const loading = (
    <Page title="Chat">
      <Loading what="Loading the chat" />
    </Page>
  );
  return (
    <Suspense fallback={loading}>
      <ChatPages />
    </Suspense>
  );
}
