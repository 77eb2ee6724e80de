import type { CombinedError } from "urql";
import { graphql } from "../../generated";
import type { ProblemFragment } from "../../generated/graphql";
import { describeError, isPassing } from "./errors";

graphql(`
  fragment Problem on UserError {
    code
    field
    message
  }
`);

export type Problem = Omit<ProblemFragment, "code"> & Partial<Pick<ProblemFragment, "code">>;

export function problemsOf(error: CombinedError | undefined, payload?: { userErrors: Problem[] }): Problem[] {
  if (!error) return payload?.userErrors ?? [];
  const doubt = isPassing(error) ? " This may or may not have been done. Trying again is safe." : "";
  return [{ message: describeError(error) + doubt }];
}
