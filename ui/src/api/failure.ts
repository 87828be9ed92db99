// Turns every way in which a call can fail into an error with a sentence for the user.

/** Staple answered, and the answer was an error. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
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
  const { data, error, response } = await call.catch((cause: unknown) => {
    throw new Unreachable(cause);
  });
  if (response.ok && data != null) {
    return data;
  }
  // A proxy in front of Staple may answer with any body at all.
  const message = (error as { error?: { message?: unknown } } | undefined)?.error?.message;
  throw new ApiError(
    response.status,
    typeof message === "string" ? message : `Staple answered with HTTP ${response.status}.`,
  );
}
