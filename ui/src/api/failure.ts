// Turns every way in which a call can fail into an error with a sentence for the user.

/** Staple answered, and the answer was an error. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly code?: string,
  ) {
    super(message);
  }
}

/** Staple did not answer at all. */
export class Unreachable extends Error {
  constructor(cause?: unknown) {
    super("Staple is not answering. Is it still running?", { cause });
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

interface Answer<Data> {
  data?: Data;
  error?: unknown;
  response: Response;
}

/** The data of a successful call. Throws `ApiError` or `Unreachable` otherwise. */
export async function dataOf<Data>(call: Promise<Answer<Data>>): Promise<NonNullable<Data>> {
  const { data, response } = await successOf(call);
  if (data == null) {
    throw new ApiError(response.status, "Staple's answer was empty.");
  }
  return data;
}

/** Like `dataOf`, for a call that need not answer with anything. */
export async function successOf<Data>(call: Promise<Answer<Data>>): Promise<Answer<Data>> {
  const answer = await call.catch((cause: unknown) => {
    throw new Unreachable(cause);
  });
  const { error, response } = answer;
  if (response.ok) {
    return answer;
  }
  // A proxy in front of Staple may answer with any body at all.
  const { message, code } = (error as { error?: Record<string, unknown> } | undefined)?.error ?? {};
  throw new ApiError(
    response.status,
    typeof message === "string" ? message : `Staple answered with HTTP ${response.status}.`,
    typeof code === "string" ? code : undefined,
  );
}
