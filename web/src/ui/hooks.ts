import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/**
 * What `produce` resolves to. Pass a memoised function. The last result stays until the next is ready, so
 * views do not flicker; a failure is thrown to the application's error boundary.
 */
export function useLoaded<T>(produce: () => Promise<T>): T | undefined {
  const [state, setState] = useState<{ value?: T; error?: unknown }>({});
  useLayoutEffect(() => {
    let wanted = true;
    produce().then(
      (value) => wanted && setState({ value }),
      (error: unknown) => wanted && setState({ error }),
    );
    return () => {
      wanted = false;
    };
  }, [produce]);
  if (state.error) throw state.error;
  return state.value;
}

export function useSize<E extends HTMLElement>(): [RefObject<E>, { width: number; height: number }] {
  const ref = useRef<E>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return undefined;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  return [ref, size];
}

/** Keys that act anywhere on the page, except while the user types. */
export function useShortcuts(actions: Record<string, (() => void) | undefined>): void {
  const latest = useRef(actions);
  latest.current = actions;
  // A passive effect would run after the paint, and lose a key that is pressed at once.
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const typing = event.target instanceof Element && event.target.matches("input[type=search], select");
      const action = latest.current[event.key];
      if (!action || typing || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
