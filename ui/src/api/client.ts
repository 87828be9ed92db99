// The typed API client: it presents the held token, and reports when Staple refuses it.

import createClient from "openapi-fetch";
import { bearer } from "../sign-in/anonymous";
import { heldToken, noteRefusal } from "../sign-in/sign-in";
import type { paths } from "./schema";

export const api = createClient<paths>({ credentials: "omit" });

api.use({
  onRequest({ request }) {
    request.headers.set("Authorization", bearer(heldToken() ?? ""));
  },
  onResponse({ request, response }) {
    if (response.status === 401) {
      noteRefusal(request.headers.get("Authorization"));
    }
  },
});
