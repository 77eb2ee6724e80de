import { createContext, type ReactElement, type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { Problem } from "../api/problems";
import { Notice } from "../ui/Notice";
import { holdPresses } from "../ui/presses";
import { Review } from "./Review";
import { type Control, controlsOf, Values } from "./values";

interface Placed {
  control?: Control;
  message: string;
}

export const PlacedProblems = createContext<Placed[]>([]);

/** A field is named by the end of its path in the mutation's input, such as "stock" or "validity.until". */
function place({ field, message }: Problem, form: HTMLFormElement): Placed {
  const depthOf = ({ name }: Control): number => `.${field?.join(".")}.`.indexOf(`.${name}.`);
  const named = controlsOf(form).filter((control) => depthOf(control) >= 0);
  return { control: named.sort((a, b) => depthOf(b) - depthOf(a))[0], message };
}

export interface FormProps<Input> {
  action: string;
  read?: (values: Values) => Input;
  /** `changes` is the part of `input` that was edited. Saving only that undoes nobody else's change. */
  onSubmit: (input: Input, changes: Partial<Input>) => Promise<Problem[]>;
  /** Follows a submission without problems. */
  onDone?: () => unknown;
  /** Shows all that was entered before anything is sent. Any form does so when it has a warning. */
  review?: boolean;
  extra?: ReactNode;
  children?: ReactNode;
}

/** A form that shows each problem beside its field, and the rest above its button, until their cause is edited. */
export function Form<Input>(props: FormProps<Input>): ReactElement {
  const { action, read, onSubmit, onDone, review, extra, children } = props;
  const form = useRef<HTMLFormElement>(null);
  const initial = useRef<Input>(undefined);
  const [problems, setProblems] = useState<Placed[]>([]);
  const [reviewed, setReviewed] = useState<Values>();
  const [busy, setBusy] = useState(false);

  const remember = useEffectEvent(() => (initial.current = read?.(new Values(form.current!))));
  useEffect(() => void remember(), []);

  async function submit(form: HTMLFormElement): Promise<void> {
    const values = new Values(form);
    const input = read?.(values) as Input;
    let found = values.problems;
    setProblems([]);
    if (found.length === 0) {
      if (!reviewed && (review || values.warnings.length > 0)) return setReviewed(values);
      setBusy(true);
      found = await onSubmit(input, changesOf(input, initial.current));
      holdPresses();
      if (found.length === 0) onDone?.();
    }
    const placed = found.map((problem) => place(problem, form));
    const first = placed.find(({ control }) => control)?.control;
    flushSync(() => {
      setBusy(false);
      setProblems(placed);
      if (first || placed.length === 0) setReviewed(undefined);
    });
    first?.focus();
  }

  function leaveReview(): void {
    setReviewed(undefined);
    setProblems([]);
  }

  const unplaced = problems.filter(({ control }) => !control).map(({ message }) => message);
  return (
    <form
      ref={form}
      className="form"
      noValidate
      onChange={({ target }) =>
        setProblems(problems.filter(({ control }) => control && control !== (target as Element)))
      }
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) void submit(event.currentTarget);
      }}
    >
      <div className="form" hidden={!!reviewed}>
        <PlacedProblems value={problems}>{children}</PlacedProblems>
      </div>
      {reviewed && <Review values={reviewed} />}
      {unplaced.length > 0 && <Notice tone="bad">{unplaced.join(" ")}</Notice>}
      <div className="buttons">
        <button className="primary" aria-disabled={busy}>
          {review && !reviewed ? "Review" : action}
        </button>
        {reviewed ? (
          <button type="button" disabled={busy} onClick={leaveReview}>
            Change something
          </button>
        ) : (
          extra
        )}
      </div>
    </form>
  );
}

function changesOf<Input>(input: Input, initial: Input | undefined): Partial<Input> {
  const isChanged = ([name, value]: [string, unknown]): boolean =>
    JSON.stringify(value) !== JSON.stringify(initial?.[name as keyof Input]);
  return Object.fromEntries(Object.entries(input ?? {}).filter(isChanged)) as Partial<Input>;
}
