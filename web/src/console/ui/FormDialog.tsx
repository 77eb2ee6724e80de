import { type ReactElement, type ReactNode, useEffect, useRef } from "react";
import { Form, type Problem, type Values } from "./Form";

interface Props {
  title: string;
  action: string;
  onSubmit: (values: Values) => Promise<Problem[]>;
  onClose: () => void;
  children: ReactNode;
}

/** A modal form that closes once it has been submitted without a problem. */
export function FormDialog({ title, action, onSubmit, onClose, children }: Props): ReactElement {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);

  async function submit(values: Values): Promise<Problem[]> {
    const problems = await onSubmit(values);
    if (problems.length === 0) dialog.current?.close();
    return problems;
  }

  const back = (
    <button type="button" onClick={() => dialog.current?.close()}>
      Go back
    </button>
  );
  return (
    <dialog ref={dialog} className="card" aria-label={title} onClose={onClose}>
      <Form action={action} onSubmit={submit} extra={back}>
        <h2>{title}</h2>
        {children}
      </Form>
    </dialog>
  );
}
