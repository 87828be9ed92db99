// Writes an answer to a server's question as the body that the API takes.

import { exactBody } from "../api/exact";
import { objectOf, quote } from "../payload/json/value";
import type { Answer } from "./Frame";

/** Spread the result into the options of an API call. */
export function answerBody(question: string, answer: Answer) {
  const members = "result" in answer ? answer : { error: quote(answer.error) };
  return exactBody(objectOf(Object.entries({ question: quote(question), ...members })));
}
