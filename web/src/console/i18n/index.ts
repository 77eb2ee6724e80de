import { IntlMessageFormat } from "intl-messageformat";
import { useSyncExternalStore } from "react";
import CHINESE from "./zh-CN.json";

/** Each under the name that its own readers look for. */
export const LANGUAGES = { en: "English", "zh-CN": "中文" };
export type Language = keyof typeof LANGUAGES;

/** An ICU message in English, which is also its key. So a text without a translation does not compile. */
export type Message = keyof typeof CHINESE;

/** Numbers are typed in this one whatever the language, so that a switch cannot change what a field means. */
export const DEVICE_LOCALE = Intl.DateTimeFormat().resolvedOptions().locale;

const changes = new EventTarget();
const wishes = [localStorage.getItem("language"), ...navigator.languages].map((tag) => tag?.split("-")[0]);
let language: Language = wishes.find((wish) => wish === "en" || wish === "zh") === "zh" ? "zh-CN" : "en";
document.documentElement.lang = language;

export function chooseLanguage(chosen: Language): void {
  localStorage.setItem("language", chosen);
  document.documentElement.lang = language = chosen;
  changes.dispatchEvent(new Event("change"));
}

function subscribe(onChange: () => void): () => void {
  changes.addEventListener("change", onChange);
  return () => changes.removeEventListener("change", onChange);
}

export function useLanguage(): Language {
  return useSyncExternalStore(subscribe, () => language);
}

/** For dates, money and counts. English also stands in for the languages that we lack, and keeps their customs. */
export function locale(): string {
  return language === "en" && !DEVICE_LOCALE.startsWith("zh") ? DEVICE_LOCALE : language;
}

/** Words a message in the chosen language. */
export function t(message: Message, values?: Record<string, string | number>): string {
  const formatters = {
    getNumberFormat: (_: unknown, options?: object) => new Intl.NumberFormat(locale(), options),
    getDateTimeFormat: (_: unknown, options?: object) => new Intl.DateTimeFormat(locale(), options),
    getPluralRules: () => new Intl.PluralRules(language),
  };
  const pattern = language === "en" ? message : CHINESE[message];
  return new IntlMessageFormat(pattern, language, undefined, { formatters, ignoreTag: true }).format(values) as string;
}

/** A text that stays on screen. It is worded each time that it is shown, so that it follows a change of language. */
export type Words = () => string;

export function later(message: Message, values?: Record<string, string | number>): Words {
  return () => t(message, values);
}
