import { useRef } from "react";
import { useNavigate } from "react-router";
import type { TypedDocumentNode } from "urql";
import type { ProblemFragment } from "../../generated/graphql";
import { t } from "../i18n";
import { useApi } from "./context";
import { type Problem, problemsOf } from "./problems";
import { newKey } from "./retry";

const MOST_UNANSWERED = 10;

type Creation<Input> = TypedDocumentNode<
  { payload: { made?: { id: string } | null; userErrors: ProblemFragment[] } },
  { input: Input }
>;

/** Creates one thing, however many answers are lost and whatever is corrected between them, and goes to its page. */
export function useCreate<Input>(
  creation: Creation<Input>,
  pathOf: (id: string) => string,
): (input: NoInfer<Input>) => Promise<Problem[]> {
  const { send } = useApi();
  const navigate = useNavigate();
  const attempts = useRef({ key: newKey(), unanswered: [] as Input[] });

  async function attempt(input: Input, notice?: string): Promise<Problem[]> {
    const { key, unanswered } = attempts.current;
    const { data, error } = await send(creation, { input: { ...input, idempotencyKey: key } });
    if (error) attempts.current = { key, unanswered: [...new Set([input, ...unanswered])].slice(0, MOST_UNANSWERED) };
    if (data?.payload.made) {
      attempts.current = { key: newKey(), unanswered: [] };
      await navigate(pathOf(data.payload.made.id), { state: { notice } });
    }
    return problemsOf(error, data?.payload);
  }

  return async (input) => {
    const notice = t("An earlier attempt had arrived after all. This is what it made, without your later changes.");
    let problems = await attempt(input);
    // The key is taken, so one of these arrived. Sending it again makes nothing, and tells what it made.
    for (const earlier of attempts.current.unanswered) {
      if (problems[0]?.code === "CONFLICT") problems = await attempt(earlier, notice);
    }
    return problems;
  };
}
