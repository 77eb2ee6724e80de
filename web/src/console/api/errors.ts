import type { CombinedError } from "urql";

export function errorCode(error: CombinedError | undefined): unknown {
  return error?.graphQLErrors[0]?.extensions.code;
}

export function isPassing(error: CombinedError | undefined): boolean {
  return !!error?.networkError || errorCode(error) === "RATE_LIMITED" || errorCode(error) === "UNAVAILABLE";
}

export function describeError(error: CombinedError): string {
  if (error.networkError) return "The server cannot be reached.";
  switch (errorCode(error)) {
    case "UNAUTHENTICATED":
      return "Sign in again to do this.";
    case "FORBIDDEN":
      return "Your token does not allow this.";
    case "RATE_LIMITED":
      return "There were too many requests.";
    case "UNAVAILABLE":
      return "The server is busy.";
    default:
      return error.graphQLErrors[0]?.message ?? error.message;
  }
}
