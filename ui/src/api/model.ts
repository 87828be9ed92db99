// Short names for the API's generated types.

import type { components } from "./schema";

type Schemas = components["schemas"];

export type Attempt = Schemas["Attempt"];
export type AttemptDetail = Schemas["AttemptDetail"];
export type AttemptPage = Schemas["AttemptPage"];
export type FeedUpdate = Schemas["Update"];
export type Half = Schemas["Half"];
export type Note = Schemas["Note"];
export type Session = Schemas["Session"];
