// Every fault that the server can be given, by name.

import { messages } from "./messages.ts";
import { oauth } from "./oauth.ts";
import { opening } from "./opening.ts";
import { command } from "./process.ts";
import { tools } from "./tools.ts";
import { transport } from "./transport.ts";

export const faults = { ...opening, ...messages, ...tools, ...transport, ...oauth, ...command };

export type FaultName = keyof typeof faults;
