// What stands in for a view's content while it is empty, loading or broken.

import type { ReactNode } from "react";
import { TONES, type Tone } from "./Badge";
import { Button } from "./Button";
import { Icon, type IconName } from "./Icon";

interface Props {
  icon: IconName;
  tone?: Tone;
  title: string;
  /** What to do next. */
  children?: ReactNode;
}

export function Placeholder({ icon, tone = "neutral", title, children }: Props) {
  return (
    <div className="m-auto flex w-full max-w-lg flex-col items-center gap-3 px-6 py-10 text-center text-balance text-muted">
      <span className={`rounded-full p-3 ${TONES[tone]}`}>
        <Icon name={icon} className="size-5" />
      </span>
      <h2 className="text-base font-semibold text-ink">{title}</h2>
      {children}
    </div>
  );
}

export function Loading({ what }: { what: string }) {
  return (
    <p role="status" className="m-auto flex items-center gap-2 p-6 text-muted">
      <Icon name="spinner" />
      {what}…
    </p>
  );
}

interface FailureProps {
  title: string;
  error: Error;
  onRetry: () => void;
}

export function Failure({ title, error, onRetry }: FailureProps) {
  return (
    <Placeholder icon="alert" tone="bad" title={title}>
      <p role="alert" className="wrap-anywhere">
        {error.message}
      </p>
      <Button onClick={onRetry}>Retry</Button>
    </Placeholder>
  );
}
