// A tool call in the conversation. It is unfolded while it runs, and folds itself when it ends.

import { useMutation } from "@tanstack/react-query";
import { memo, useState } from "react";
import { Link } from "wouter";
import type { ChatToolCall } from "../../api/model";
import { Badge, type Tone } from "../../controls/Badge";
import { Button } from "../../controls/Button";
import { Icon, type IconName } from "../../controls/Icon";
import { Problem } from "../../controls/Problem";
import { formatDuration } from "../../format/quantities";
import { Json } from "../../payload/json/value";
import { Question } from "../../questions/Question";
import { addressOfAttempt } from "../../timeline/address";
import { postAnswer, postApproval } from "../conversations/requests";
import { CallDetails } from "./CallDetails";
import { OrPlain } from "./OrPlain";

const STATES: Record<ChatToolCall["status"], { name: string; tone: Tone; icon: IconName }> = {
  preparing: { name: "Preparing...", tone: "neutral", icon: "spinner" },
  awaiting_approval: { name: "Needs approval", tone: "warn", icon: "lock" },
  calling: { name: "Calling...", tone: "accent", icon: "spinner" },
  completed: { name: "Completed", tone: "good", icon: "check" },
  error: { name: "Error", tone: "bad", icon: "cross" },
};

interface Props {
  conversation: string;
  call: ChatToolCall;
}

export const ToolCall = memo(function ToolCall({ conversation, call }: Props) {
  const { id, slug, status, attempt, duration_ms, progress, questions } = call;
  const name = call.tool ?? call.name;
  const state = STATES[status];
  const active = status !== "completed" && status !== "error";
  // The user's fold or unfold lasts until the call's status next changes.
  const [clicked, setClicked] = useState<{ status: string; open: boolean }>();
  const open = clicked?.status === status ? clicked.open : active;

  return (
    <section
      aria-label={`Tool call ${name}`}
      className={`divide-y divide-line rounded-lg border ${status === "awaiting_approval" ? "border-warn" : "border-line"}`}
    >
      <div className="flex items-center">
        <button
          type="button"
          aria-expanded={open}
          onClick={() => setClicked({ status, open: !open })}
          className="flex h-9 min-w-0 flex-1 items-center gap-2 rounded-lg px-2.5 text-left"
        >
          <Icon name="chevron" className={`size-3 text-muted ${open ? "rotate-90" : ""}`} />
          <code className="truncate text-xs font-semibold">{name}</code>
          <span className="mr-auto shrink-[9] truncate text-xs text-muted">{slug}</span>
          {duration_ms != null && (
            <span className="text-xs text-muted tabular-nums max-sm:hidden">
              {formatDuration(duration_ms)}
            </span>
          )}
          <Badge tone={state.tone}>
            <Icon name={state.icon} className="-mr-0.5 size-3" />
            {state.name}
          </Badge>
        </button>
        {attempt && (
          <Link
            href={addressOfAttempt(attempt)}
            aria-label="See it in Activity"
            title="See it in Activity"
            className="mr-1 -ml-1 grid size-7 shrink-0 place-items-center rounded-md text-muted hover:bg-hover hover:text-ink"
          >
            <Icon name="outside" />
          </Link>
        )}
      </div>
      {open && (
        <OrPlain text={`${call.arguments}\n\n${call.result ?? call.error ?? ""}`}>
          <CallDetails call={call} />
        </OrPlain>
      )}
      {/* What waits for the user stays in sight when the rest is folded. */}
      {status === "calling" && progress && <Progress params={progress} />}
      {status === "awaiting_approval" && <Approval conversation={conversation} call={call} />}
      {questions.map(({ question, method, params }) => (
        <div key={question} className="p-3">
          <Question
            slot={{
              place: "sessionStorage",
              key: `staple.answer ${conversation} ${id} ${question}`,
            }}
            asker={slug ?? name}
            method={method}
            params={params}
            onAnswer={(answer) => postAnswer(conversation, id, question, answer)}
          />
        </div>
      ))}
    </section>
  );
});

function Progress({ params }: { params: string }) {
  const members = Json.read(params);
  const [done, total, message] = ["progress", "total", "message"].map((name) => members?.get(name));
  return (
    <div className="flex flex-wrap items-center gap-x-3 px-3 py-2 text-xs text-muted wrap-anywhere">
      {total?.approximate ? (
        <progress
          aria-label="Progress"
          value={done?.approximate ?? 0}
          max={total.approximate}
          className="meter w-32"
        />
      ) : null}
      <span className="tabular-nums">{[done?.text, total?.text].filter(Boolean).join(" of ")}</span>
      {message?.plain}
    </div>
  );
}

function Approval({ conversation, call }: Props) {
  const deciding = useMutation({
    mutationFn: (approved: boolean) => postApproval(conversation, call.id, approved),
  });
  const decide = (approved: boolean) => deciding.isPending || deciding.mutate(approved);
  return (
    <div className="flex flex-col gap-2 rounded-b-lg bg-warn-wash px-3 py-2">
      <div className="flex items-center gap-2">
        <p role="alert" className="mr-auto text-warn">
          Let the model run this tool?
        </p>
        <Button onClick={() => decide(false)}>Deny</Button>
        <Button weight="primary" onClick={() => decide(true)}>
          Approve
        </Button>
      </div>
      {deciding.error && <Problem>{deciding.error.message}</Problem>}
    </div>
  );
}
