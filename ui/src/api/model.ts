// Short names for the API's generated types.

import type { components } from "./schema";

type Schemas = components["schemas"];

export type Attempt = Schemas["Attempt"];
export type AttemptDetail = Schemas["AttemptDetail"];
export type AttemptPage = Schemas["AttemptPage"];
export type Blame = Schemas["Blame"];
export type CallEvent = Schemas["CallEvent"];
export type Change = Schemas["Change"];
export type CheckResult = Schemas["CheckResult"];
export type CheckStatus = Schemas["CheckStatus"];
export type Choices = Schemas["Choices"];
export type Client = Schemas["Client"];
export type Comparison = Schemas["Comparison"];
export type Divergence = Schemas["Divergence"];
export type FeedUpdate = Schemas["Update"];
export type Finding = Schemas["Finding"];
export type Half = Schemas["Half"];
export type ImportOutcome = Schemas["ImportOutcome"];
export type ImportRequest = Schemas["ImportRequest"];
export type Mcp = Schemas["Mcp"];
export type McpChanges = Schemas["McpChanges"];
export type Note = Schemas["Note"];
export type Outcome = Schemas["Outcome"];
export type ProbeRequest = Schemas["ProbeRequest"];
export type ReplayRequest = Schemas["ReplayRequest"];
export type Report = Schemas["Report"];
export type ReportTally = Schemas["ReportTally"];
export type SavedCall = Schemas["SavedCall"];
export type Server = Schemas["Server"];
export type ServerChanges = Schemas["ServerChanges"];
export type Session = Schemas["Session"];
export type Severity = Schemas["Severity"];
export type Snippet = Schemas["Snippet"];
export type Stage = Schemas["Stage"];
export type Standing = Schemas["Standing"];
export type Step = Schemas["Step"];
export type Tool = Schemas["Tool"];
export type ToolSummary = Schemas["ToolSummary"];
export type Transport = Schemas["Transport"];
export type Verdict = Schemas["Verdict"];
