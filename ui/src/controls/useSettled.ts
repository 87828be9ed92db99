// Follows a value that is being typed, but only once the typing has paused.

import { useEffect, useState } from "react";

const PAUSE_MS = 200;

export function useSettled(value: string): string {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
