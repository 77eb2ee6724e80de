import type { ReactElement } from "react";
import { NavLink } from "react-router";
import icon from "../../icon.svg";

/** `links` gives each path its label. */
export function Masthead({ links }: { links: Record<string, string> }): ReactElement {
  return (
    <header className="masthead">
      <span className="brand">
        <img src={icon} alt="" width={26} height={26} /> Flashgate
      </span>
      <nav aria-label="Sections">
        {Object.entries(links).map(([path, label]) => (
          <NavLink key={path} to={path}>
            {label}
          </NavLink>
        ))}
      </nav>
    </header>
  );
}
