import { createContext, type ReactElement, type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { useLocation, useNavigate } from "react-router";
import type { Problem } from "../api/problems";
import { newKey } from "../api/retry";
import { t } from "../i18n";
import { Notice } from "../ui/Notice";
import { holdPresses } from "../ui/presses";
import { Edits } from "./edits";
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
  onSubmit: (input: Input, edits: Edits<Input>) => Promise<Problem[]>;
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
  const earlier = useRef<Input[]>([]);
  const [problems, setProblems] = useState<Placed[]>([]);
  // The review is a step in the browser's history, so that Back leads to the form.
  const [[step], navigate, location] = [useState(newKey), useNavigate(), useLocation()];
  const [understood, setUnderstood] = useState<Values>();
  const isAtReview = (location.state as { step?: string } | null)?.step === step;
  const reviewed = isAtReview ? understood : undefined;
  const [busy, setBusy] = useState(false);

  const remember = useEffectEvent(() => (earlier.current = [read?.(new Values(form.current!)) as Input]));
  useEffect(() => void remember(), []);

  async function submit(form: HTMLFormElement): Promise<void> {
    const values = new Values(form);
    const input = read?.(values) as Input;
    let found = values.problems;
    setProblems([]);
    if (found.length === 0) {
      if (!reviewed && (review || values.warnings.length > 0)) {
        setUnderstood(values);
        return navigate({ search: location.search }, { state: { step }, replace: isAtReview });
      }
      setBusy(true);
      found = await onSubmit(input, new Edits(input, earlier.current));
      if (found.some(({ inDoubt }) => inDoubt)) earlier.current = [...earlier.current, input];
      holdPresses();
      if (found.length === 0) onDone?.();
    }
    const placed = found.map((problem) => place(problem, form));
    const first = placed.find(({ control }) => control)?.control;
    flushSync(() => {
      setBusy(false);
      setProblems(placed);
      if (first || placed.length === 0) setUnderstood(undefined);
    });
    first?.focus();
  }

  function leaveReview(): void {
    setUnderstood(undefined);
    setProblems([]);
  }

  const unplaced = problems.filter(({ control }) => !control).map(({ message }) => message);
  return (
    <form
      ref={form}
      className="form"
      noValidate
      onChange={({ target }) => {
        setUnderstood(undefined);
        setProblems(problems.filter(({ control }) => control && control !== (target as Element)));
      }}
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
          {review && !reviewed ? t("Review") : action}
        </button>
        {reviewed ? (
          <button type="button" disabled={busy} onClick={leaveReview}>
            {t("Change something")}
          </button>
        ) : (
          extra
        )}
      </div>
    </form>
  );
}
