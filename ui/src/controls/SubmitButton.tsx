// The button that sends a form. While that is under way it spins, and keeps the focus.

import { Button } from "./Button";

interface Props {
  pending: boolean;
  weight?: "primary" | "danger";
  children: string;
}

export function SubmitButton({ pending, weight = "primary", children }: Props) {
  return (
    <Button
      type="submit"
      weight={weight}
      icon={pending ? "spinner" : undefined}
      aria-disabled={pending}
    >
      {children}
    </Button>
  );
}
