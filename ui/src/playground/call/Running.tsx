// A call while it runs: its progress, its task, the server's questions and its log.

import { Badge } from "../../controls/Badge";
import type { Answer } from "../../questions/Frame";
import { Question } from "../../questions/Question";
import type { Call } from "./call";
import { Log } from "./Log";
import { reveal } from "./reveal";

interface Props {
  asker: string;
  call: Call;
  onAnswer: (question: string, answer: Answer) => Promise<void>;
}

export function Running({ asker, call, onAnswer }: Props) {
  const { id, progress, task, questions, log } = call;
  const total = progress?.total?.approximate;
  const amount = [progress?.done?.text, total && progress?.total?.text]
    .filter(Boolean)
    .join(" of ");
  return (
    <section
      ref={reveal}
      aria-label="Running call"
      className="relative flex-1 scroll-pb-14 md:min-h-0 md:overflow-y-auto"
    >
      <div className="flex flex-col gap-3 p-3 md:px-4">
        <div className="flex flex-wrap items-center gap-x-3 gap-y-1 wrap-anywhere">
          {task && <Badge tone="accent">{`Task: ${task.status}`}</Badge>}
          {total ? (
            <progress
              aria-label="Progress"
              value={progress?.done?.approximate ?? 0}
              max={total}
              className="meter w-48"
            />
          ) : null}
          {amount && <span className="tabular-nums">{amount}</span>}
          <span className="text-muted">
            {questions.length > 0
              ? "Waiting for your answer."
              : (progress?.message ?? task?.message ?? "Waiting for the server…")}
          </span>
        </div>
        {questions.map(({ question, method, params }) => (
          <Question
            key={question}
            slot={{ place: "memory", key: `staple.answer ${id} ${question}` }}
            asker={asker}
            method={method}
            params={params}
            onAnswer={(answer) => onAnswer(question, answer)}
          />
        ))}
        <Log lines={log} />
      </div>
    </section>
  );
}
