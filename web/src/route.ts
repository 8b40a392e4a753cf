// All that the user has chosen lives in the address's fragment, so links and the back button work.
import { useLayoutEffect, useState } from "preact/hooks";

type Key =
  | "section"
  | "compare"
  | "event"
  | "beside"
  | "thread"
  | "loader"
  | "inlined"
  | "units"
  | "group"
  | "fn"
  | "nth"
  | "view"
  | "zoom"
  | "scope"
  | "heap"
  | "snapshot"
  | "site"
  | "dhat"
  | "list"
  | "row"
  | "finding"
  | "by";

export type Route = Partial<Record<Key, string>>;

const CHANGED = "routechange";

function current(): Route {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** An undefined value drops its key. */
export function linkTo(change: Route): string {
  const entries = Object.entries({ ...current(), ...change }).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(entries)}`;
}

/**
 * Back undoes one step. A run of arrow keys ("key") is one step, and naming what is shown already ("pin") is
 * none.
 */
export type Step = "push" | "key" | "pin";

export function navigate(change: Route, step: Step = "push"): void {
  const link = linkTo(change);
  if (link === linkTo({})) return;
  if (step === "pin" || (step === "key" && history.state === "key")) history.replaceState(step, "", link);
  else history.pushState(step, "", link);
  dispatchEvent(new Event(CHANGED));
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const update = () => setHash(location.hash);
    const events = ["hashchange", "popstate", CHANGED];
    for (const event of events) addEventListener(event, update);
    update();
    return () => {
      for (const event of events) removeEventListener(event, update);
    };
  }, []);
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}
