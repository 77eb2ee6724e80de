import type { ReactElement } from "react";
import { NavLink } from "react-router";
import icon from "../../icon.svg";
import { chooseLanguage, LANGUAGES, t, useLanguage } from "../i18n";

/** `links` gives each path its label. */
export function Masthead({ links }: { links: Record<string, string> }): ReactElement {
  const other = useLanguage() === "en" ? "zh-CN" : "en";
  return (
    <header className="masthead">
      <span className="brand">
        <img src={icon} alt="" width={26} height={26} /> Flashgate
      </span>
      <nav aria-label={t("Sections")}>
        {Object.entries(links).map(([path, label]) => (
          <NavLink key={path} to={path}>
            {label}
          </NavLink>
        ))}
        <button className="language" lang={other} onClick={() => chooseLanguage(other)}>
          {LANGUAGES[other]}
        </button>
      </nav>
    </header>
  );
}
