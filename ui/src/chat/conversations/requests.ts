// The API calls that follow a conversation, and that begin, steer and stop its turns.

import { api } from "../../api/client";
import { readEvents } from "../../api/event-stream";
import { dataOf, successOf } from "../../api/failure";
import type { ChatEvent, Conversation, TurnRequest } from "../../api/model";
import { answerBody } from "../../questions/answer";
import type { Answer } from "../../questions/Frame";

export const at = (id: string) => ({ params: { path: { id } } });

export async function* feed(id: string, signal: AbortSignal): AsyncGenerator<ChatEvent> {
  const stream = await dataOf(
    api.GET("/api/v1/conversations/{id}/feed", { ...at(id), parseAs: "stream", signal }),
  );
  for await (const data of readEvents(stream, () => {})) {
    // Arguments and results come as strings, so nothing in them can be rounded.
    yield JSON.parse(data);
  }
}

/** Without an `id`, the turn opens a new conversation. */
export async function beginTurn(id: string | null, body: TurnRequest): Promise<Conversation> {
  if (id !== null) {
    return dataOf(api.POST("/api/v1/conversations/{id}/turns", { ...at(id), body }));
  }
  const opened = await dataOf(api.POST("/api/v1/conversations"));
  try {
    return await beginTurn(opened.id, body);
  } catch (refusal) {
    // Delete the empty conversation. The turn's error matters more than a failure to delete.
    await deleteConversation(opened.id).catch(() => {});
    throw refusal;
  }
}

export function deleteConversation(id: string) {
  return successOf(api.DELETE("/api/v1/conversations/{id}", at(id)));
}

export function stopTurn(id: string) {
  return successOf(api.POST("/api/v1/conversations/{id}/stop", at(id)));
}

export function postApproval(id: string, call: string, approved: boolean) {
  return successOf(
    api.POST("/api/v1/conversations/{id}/tool-calls/{call}/approval", {
      params: { path: { id, call } },
      body: { approved },
    }),
  );
}

export function postAnswer(id: string, call: string, question: string, answer: Answer) {
  return successOf(
    api.POST("/api/v1/conversations/{id}/tool-calls/{call}/answers", {
      params: { path: { id, call } },
      ...answerBody(question, answer),
    }),
  );
}
