import type { AnyVariables, TypedDocumentNode } from "urql";
import type { ProblemFragment } from "../../generated/graphql";
import { useApi } from "./context";
import { type Problem, problemsOf } from "./problems";

/** A mutation whose one field has the alias `payload`. */
type Mutation<Variables> = TypedDocumentNode<{ payload: { userErrors: ProblemFragment[] } }, Variables>;

type Change = <Variables extends AnyVariables>(
  mutation: Mutation<Variables>,
  variables: NoInfer<Variables>,
) => Promise<Problem[]>;

/** Makes a change, and gives what stood in its way. */
export function useChange(): Change {
  const { send } = useApi();
  return async (mutation, variables) => {
    const { data, error } = await send(mutation, variables);
    return problemsOf(error, data?.payload);
  };
}

/** A deletion whose first answer was lost finds nothing the second time. */
export function unlessGone(problems: Problem[]): Problem[] {
  return problems.filter(({ code }) => code !== "NOT_FOUND");
}
