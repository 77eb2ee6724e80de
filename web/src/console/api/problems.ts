import type { CombinedError } from "urql";
import { graphql } from "../../generated";
import type { ProblemFragment } from "../../generated/graphql";
import { t, type Words } from "../i18n";
import { describeError, isPassing } from "./errors";
import { wordRefusal } from "./reasons";

graphql(`
  fragment Problem on UserError {
    code
    reason
    field
    message
    subjectId
    least
    most
  }
`);

/** Something that stood in the way of a change. */
export interface Problem extends Partial<Pick<ProblemFragment, "code" | "field">> {
  words: Words;
  /** No answer came, so the change may have been made. */
  inDoubt?: boolean;
}

export function problemsOf(error: CombinedError | undefined, payload?: { userErrors: ProblemFragment[] }): Problem[] {
  if (!error) return payload?.userErrors.map((refusal) => ({ ...refusal, words: () => wordRefusal(refusal) })) ?? [];
  const [cause, inDoubt] = [() => describeError(error), isPassing(error)];
  const doubt = (): string =>
    t("{cause} This may or may not have been done. Trying again is safe.", { cause: cause() });
  return [{ words: inDoubt ? doubt : cause, inDoubt }];
}
