import type { CombinedError } from "urql";
import { graphql } from "../../generated";
import type { ProblemFragment } from "../../generated/graphql";
import { t } from "../i18n";
import { describeError, isPassing } from "./errors";
import { wordRefusal } from "./reasons";

graphql(`
  fragment Problem on UserError {
    code
    reason
    field
    message
    subjectId
  }
`);

export interface Problem extends Partial<ProblemFragment> {
  /** In the console's language. */
  message: string;
  /** No answer came, so the change may have been made. */
  inDoubt?: boolean;
}

export function problemsOf(error: CombinedError | undefined, payload?: { userErrors: ProblemFragment[] }): Problem[] {
  if (!error) return payload?.userErrors.map((refusal) => ({ ...refusal, message: wordRefusal(refusal) })) ?? [];
  const [cause, inDoubt] = [describeError(error), isPassing(error)];
  const doubt = t("{cause} This may or may not have been done. Trying again is safe.", { cause });
  return [{ message: inDoubt ? doubt : cause, inDoubt }];
}
