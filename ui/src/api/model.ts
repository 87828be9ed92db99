// Short names for the API's generated types.

import type { components } from "./schema";

type Schemas = components["schemas"];

export type Attempt = Schemas["Attempt"];
export type AttemptDetail = Schemas["AttemptDetail"];
export type AttemptPage = Schemas["AttemptPage"];
export type Blame = Schemas["Blame"];
export type Change = Schemas["Change"];
export type Choices = Schemas["Choices"];
export type Client = Schemas["Client"];
export type Comparison = Schemas["Comparison"];
export type Divergence = Schemas["Divergence"];
export type FeedUpdate = Schemas["Update"];
export type Half = Schemas["Half"];
export type Note = Schemas["Note"];
export type Outcome = Schemas["Outcome"];
export type ReplayRequest = Schemas["ReplayRequest"];
export type Session = Schemas["Session"];
export type Snippet = Schemas["Snippet"];
export type Stage = Schemas["Stage"];
export type Step = Schemas["Step"];
export type Tool = Schemas["Tool"];
export type ToolSummary = Schemas["ToolSummary"];
