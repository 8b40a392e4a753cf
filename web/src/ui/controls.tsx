import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Fact } from "../data/format";
import { useShortcuts } from "./hooks";

export type Option = [value: string, label: string];

interface ChoiceProps {
  label: string;
  options: Option[];
  value: string;
  onChange: (value: string) => void;
}

/** Absent where there is nothing to choose. */
export function Choice({ label, options, value, onChange }: ChoiceProps) {
  if (options.length < 2) return null;
  return (
    <label class="choice">
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {options.map(([key, text]) => (
          <option key={key} value={key}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Tabs({ label, options, value, onChange }: ChoiceProps) {
  return (
    <div class="tabs" role="tablist" aria-label={label}>
      {options.map(([key, text]) => (
        <button
          key={key}
          type="button"
          role="tab"
          aria-selected={key === value}
          onClick={() => key !== value && onChange(key)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}

export function Toggle(props: { label: string; checked: boolean; onChange: (checked: boolean) => void }) {
  return (
    <label class="toggle">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
      {props.label}
    </label>
  );
}

/** Enter and the down arrow move on to the table of the same pane. */
export function Search(props: { label: string; value: string; onChange: (value: string) => void }) {
  const input = useRef<HTMLInputElement>(null);
  useShortcuts({ "/": () => input.current?.select() });
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    const table = input.current?.closest(".pane")?.querySelector<HTMLElement>("[role=grid]");
    table?.focus();
    table?.dispatchEvent(new KeyboardEvent("keydown", { key: "Home" }));
  };
  return (
    <input
      ref={input}
      type="search"
      aria-label={props.label}
      placeholder={`${props.label}  ( / )`}
      spellcheck={false}
      value={props.value}
      onInput={(event) => props.onChange(event.currentTarget.value)}
      onKeyDown={onKeyDown}
    />
  );
}

export function CopyButton({ label, text }: { label: string; text: string }) {
  const [outcome, setOutcome] = useState("");
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      // Browsers keep the clipboard from pages served over plain HTTP.
      setOutcome("Select the text to copy it");
    }
    setTimeout(() => setOutcome(""), 2000);
  };
  return (
    <button type="button" class="button" onClick={copy}>
      {outcome || label}
    </button>
  );
}

export function Notice({ children }: { children: ComponentChildren }) {
  return <p class="notice">{children}</p>;
}

export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl class="facts">
      {facts.map(([label, value]) => [<dt key="label">{label}</dt>, <dd key="value">{value}</dd>])}
    </dl>
  );
}

/** A button that opens a panel over the page. */
export function Popover({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <details
      class="popover"
      onKeyDown={(event) => {
        if (event.key === "Escape") event.currentTarget.open = false;
      }}
    >
      <summary class="button">{label}</summary>
      <div>{children}</div>
    </details>
  );
}
