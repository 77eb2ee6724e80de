import { createContext, type ReactElement, type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { useLocation, useNavigate } from "react-router";
import type { Problem } from "../api/problems";
import { newKey } from "../api/retry";
import { t, useLanguage, type Words } from "../i18n";
import { useBeforeReload } from "../ui/memory";
import { Notice } from "../ui/Notice";
import { holdPresses } from "../ui/presses";
import { DraftContext, draftOf } from "./draft";
import { Edits } from "./edits";
import { Review } from "./Review";
import { type Control, controlsOf, Values } from "./values";

interface Placed {
  control?: Control;
  words: Words;
}

export const PlacedProblems = createContext<Placed[]>([]);

/**
 * Finds the field beside which a problem is shown. A field is named by the end of its path in the mutation's input, such as
 * "stock" or "validity.until". A checkbox has no room for one.
 */
function place({ field, words }: Problem, form: HTMLFormElement): Placed {
  const depthOf = ({ name }: Control): number => `.${field?.join(".")}.`.indexOf(`.${name}.`);
  const named = controlsOf(form).filter((control) => control.ariaInvalid !== null && depthOf(control) >= 0);
  return { control: named.sort((a, b) => depthOf(b) - depthOf(a))[0], words };
}

export interface FormProps<Input> {
  action: string;
  read?: (values: Values) => Input;
  onSubmit: (input: Input, edits: Edits<Input>) => Promise<Problem[]>;
  /** What is stored now of the thing that the form edits, in the shape of its input. `Edits` needs it. */
  stored?: object;
  /** With this name, what was typed outlasts a reload. */
  draft?: string;
  /** Follows a submission without problems. */
  onDone?: () => unknown;
  /** Shows all that was entered before anything is sent. Any form does so when it has a warning. */
  review?: boolean;
  extra?: ReactNode;
  children?: ReactNode;
}

/** A form that shows each problem beside its field, and the rest above its button, until their cause is edited. */
export function Form<Input>(props: FormProps<Input>): ReactElement {
  const { action, read, onSubmit, stored, draft, onDone, review, extra, children } = props;
  const form = useRef<HTMLFormElement>(null);
  const edits = useRef<Edits<Input>>(undefined);
  const recalled = useBeforeReload(draft, () => draftOf(form.current!));
  const [problems, setProblems] = useState<Placed[]>([]);
  // The review is a step in the browser's history, so that Back leads to the form.
  const [[step], navigate, location] = [useState(newKey), useNavigate(), useLocation()];
  const [understood, setUnderstood] = useState<Values>();
  const isAtReview = (location.state as { step?: string } | null)?.step === step;
  const reviewed = isAtReview ? understood : undefined;
  const [busy, setBusy] = useState(false);

  /** The form as it stands. `read` also fills `values` with its problems and warnings. */
  function readForm(form: HTMLFormElement): { values: Values; input: Input } {
    const values = new Values(form);
    return { values, input: read?.(values) as Input };
  }

  const begin = useEffectEvent(() => (edits.current = new Edits(readForm(form.current!).input, stored)));
  useEffect(() => void begin(), []);

  // A review holds the labels and the readings as text.
  const language = useLanguage();
  const readAgain = useEffectEvent(() => {
    const { values } = readForm(form.current!);
    setUnderstood((old) => old && values);
  });
  useEffect(() => readAgain(), [language]);

  async function submit(form: HTMLFormElement): Promise<void> {
    const { values, input } = readForm(form);
    let found = values.problems;
    setProblems([]);
    if (found.length === 0) {
      if (!reviewed && (review || values.warnings.length > 0)) {
        setUnderstood(values);
        return navigate({ search: location.search }, { state: { step }, replace: isAtReview });
      }
      setBusy(true);
      found = await onSubmit(input, edits.current!);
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

  const unplaced = problems.filter(({ control }) => !control).map(({ words }) => words());
  return (
    <form
      ref={form}
      className="form"
      noValidate
      onChange={({ target, currentTarget }) => {
        setUnderstood(undefined);
        // Another field can be the cause, as an end is for a wave. So the rest are judged again, and the server's go.
        const standing = readForm(currentTarget).values.problems.map(
          (problem) => place(problem, currentTarget).control,
        );
        setProblems(
          problems.filter(({ control }) => control && control !== (target as Element) && standing.includes(control)),
        );
      }}
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) void submit(event.currentTarget);
      }}
    >
      <div className="form" hidden={!!reviewed}>
        <DraftContext value={recalled ?? {}}>
          <PlacedProblems value={problems}>{children}</PlacedProblems>
        </DraftContext>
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
