import { useRef } from "react";
import { useNavigate } from "react-router";
import type { TypedDocumentNode } from "urql";
import type { ProblemFragment } from "../../generated/graphql";
import type { Message } from "../i18n";
import { useBeforeReload } from "../ui/memory";
import { useApi } from "./context";
import { type Problem, problemsOf } from "./problems";
import { newKey } from "./retry";

const MOST_UNANSWERED = 10;

type Creation<Input> = TypedDocumentNode<
  { payload: { made?: { id: string } | null; userErrors: ProblemFragment[] } },
  { input: Input }
>;

interface Attempts<Input> {
  /** Their idempotency key. */
  key: string;
  /** The inputs that were sent and got no answer. Any of them may have arrived. */
  unanswered: Input[];
}

/**
 * Creates one thing, and goes to its page. It stays one thing however many answers are lost, and whatever is corrected
 * between them. With `draft`, the name of a form that outlasts a reload, so do the attempts.
 */
export function useCreate<Input>(
  creation: Creation<Input>,
  pathOf: (id: string) => string,
  draft?: string,
): (input: NoInfer<Input>) => Promise<Problem[]> {
  const { send } = useApi();
  const navigate = useNavigate();
  const attempts = useRef<Attempts<Input>>(undefined);
  const recalled = useBeforeReload(draft && `${draft}:attempts`, () => attempts.current);

  async function attempt(input: Input, notice?: Message): Promise<Problem[]> {
    const { key, unanswered } = attempts.current ?? recalled ?? { key: newKey(), unanswered: [] };
    attempts.current = { key, unanswered: [...new Set([input, ...unanswered])].slice(0, MOST_UNANSWERED) };
    const { data, error } = await send(creation, { input: { ...input, idempotencyKey: key } });
    if (!error) attempts.current = { key, unanswered };
    if (data?.payload.made) {
      attempts.current = { key: newKey(), unanswered: [] };
      await navigate(pathOf(data.payload.made.id), { state: { notice } });
    }
    return problemsOf(error, data?.payload);
  }

  return async (input) => {
    const notice = "An earlier attempt had arrived after all. This is what it made, without your later changes.";
    let problems = await attempt(input);
    // The key is taken, so one of these arrived. Sending it again makes nothing, and tells what it made.
    for (const earlier of attempts.current?.unanswered ?? []) {
      if (problems[0]?.code === "CONFLICT") problems = await attempt(earlier, notice);
    }
    return problems;
  };
}
