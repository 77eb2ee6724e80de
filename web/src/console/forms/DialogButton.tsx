import { type ComponentProps, type ReactElement, useState } from "react";
import { FormDialog } from "./FormDialog";

interface Props<Input> extends Omit<ComponentProps<typeof FormDialog<Input>>, "onClose"> {
  label: string;
  /** Hides the button. A dialog that is open stays, so that its answer is seen. */
  hidden?: boolean;
}

/** A button that asks before it acts. */
export function DialogButton<Input>({ label, hidden, ...dialog }: Props<Input>): ReactElement {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" hidden={hidden} onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && <FormDialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}
