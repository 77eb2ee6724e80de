import type { CombinedError } from "urql";
import { t } from "../i18n";

export function errorCode(error: CombinedError | undefined): unknown {
  return error?.graphQLErrors[0]?.extensions.code;
}

export function isPassing(error: CombinedError | undefined): boolean {
  return !!error?.networkError || errorCode(error) === "RATE_LIMITED" || errorCode(error) === "UNAVAILABLE";
}

export function describeError(error: CombinedError): string {
  if (error.networkError) return t("The server cannot be reached.");
  switch (errorCode(error)) {
    case "UNAUTHENTICATED":
      return t("Sign in again to do this.");
    case "FORBIDDEN":
      return t("Your token does not allow this.");
    case "RATE_LIMITED":
      return t("There were too many requests.");
    case "UNAVAILABLE":
      return t("The server is busy.");
    default:
      return t("The server has refused this: {cause}", { cause: error.graphQLErrors[0]?.message ?? error.message });
  }
}
