import { createContext, type ReactElement, type ReactNode, useState } from "react";
import type { CombinedError } from "urql";
import { describeError } from "../api/errors";
import { graphql } from "../../generated";
import type { ProblemFragment } from "../../generated/graphql";
import { Notice } from "./Notice";

graphql(`
  fragment Problem on UserError {
    field
    message
  }
`);

export type Problem = ProblemFragment;

/** The trimmed text of the field with this name. */
export type Values = (name: string) => string;

interface Placed {
  input?: HTMLInputElement;
  message: string;
}

export const PlacedProblems = createContext<Placed[]>([]);

export function problemsOf(error: CombinedError | undefined, payload?: { userErrors: Problem[] }): Problem[] {
  return error ? [{ message: describeError(error) }] : (payload?.userErrors ?? []);
}

/** Fields are named by their path in the mutation's input, such as "sale.stock". */
function place({ field, message }: Problem, form: HTMLFormElement): Placed {
  const path = field?.filter((part) => part !== "input").join(".");
  const inputs = [...form.querySelectorAll("input")];
  return { input: inputs.find(({ name }) => `${name}.`.startsWith(`${path}.`)), message };
}

interface Props {
  action: string;
  onSubmit: (values: Values) => Problem[] | Promise<Problem[]>;
  extra?: ReactNode;
  children?: ReactNode;
}

/** A form that shows each problem beside its field, and the rest above its button. */
export function Form({ action, onSubmit, extra, children }: Props): ReactElement {
  const [problems, setProblems] = useState<Placed[]>([]);
  const [busy, setBusy] = useState(false);

  async function submit(form: HTMLFormElement): Promise<void> {
    const data = new FormData(form);
    setBusy(true);
    const found = await onSubmit((name) => ((data.get(name) as string | null) ?? "").trim());
    const placed = found.map((problem) => place(problem, form));
    setBusy(false);
    setProblems(placed);
    placed.find(({ input }) => input)?.input?.focus();
  }

  const unplaced = problems.filter(({ input }) => !input).map(({ message }) => message);
  return (
    <form
      className="form"
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) void submit(event.currentTarget);
      }}
    >
      <PlacedProblems value={problems}>{children}</PlacedProblems>
      {unplaced.length > 0 && <Notice tone="bad">{unplaced.join(" ")}</Notice>}
      <div className="buttons">
        <button className="primary" aria-disabled={busy}>
          {action}
        </button>
        {extra}
      </div>
    </form>
  );
}
