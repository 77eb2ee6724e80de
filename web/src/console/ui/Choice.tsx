import type { ReactElement, ReactNode } from "react";
import { useAddress } from "./address";

interface Props {
  name: string;
  label: string;
  /** What holds while the address says nothing. */
  otherwise?: string;
  children: ReactNode;
}

/** A list to choose from, which puts its value in the address under `name`. */
export function Choice({ name, label, otherwise = "", children }: Props): ReactElement {
  const { get, set } = useAddress();
  return (
    <select aria-label={label} value={get(name) ?? otherwise} onChange={({ target }) => set(name, target.value)}>
      {children}
    </select>
  );
}
