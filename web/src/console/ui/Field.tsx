import { type ComponentProps, type ReactElement, use, useId } from "react";
import { PlacedProblems } from "./Form";

interface Props extends ComponentProps<"input"> {
  name: string;
  label: string;
  hint?: string;
}

export function Field({ label, hint, ...input }: Props): ReactElement {
  const id = useId();
  const problem = use(PlacedProblems).find((placed) => placed.input?.id === id)?.message;
  const note = problem ?? hint;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input
        id={id}
        autoComplete="off"
        aria-invalid={problem !== undefined}
        aria-describedby={note && `${id}-note`}
        {...input}
      />
      {note && <small id={`${id}-note`}>{note}</small>}
    </div>
  );
}
