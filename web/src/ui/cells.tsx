import type { ComponentChildren } from "preact";
import { shortName, splitName } from "../text/names";

const PALETTE_SIZE = 10;

export function paletteColour(index: number): string {
  return `var(--series-${index % PALETTE_SIZE})`;
}

export function Swatch({ colour }: { colour: string }) {
  return <span class="swatch" style={{ background: colour }} />;
}

function Cut({ whole, parts: [scopes, last] }: { whole: string; parts: [string, string] }) {
  return (
    <span class="name scoped" title={whole}>
      {scopes && <span class="scopes">{scopes}</span>}
      <span class="last">{last}</span>
    </span>
  );
}

/** A shortened name, with the full one as its tooltip. Its scopes give way before its last part does. */
export function Name({ name }: { name: string }) {
  return <Cut whole={name} parts={splitName(shortName(name))} />;
}

/** A text with a path, whose folders give way first. */
export function WithPath({ text }: { text: string }) {
  const slash = Math.max(0, text.lastIndexOf("/"));
  return <Cut whole={text} parts={[text.slice(0, slash), text.slice(slash)]} />;
}

interface MeterProps {
  share: number;
  tone?: "heat" | "second" | "worse" | "better";
  title?: string;
  children: ComponentChildren;
}

/** A figure over a bar. */
export function Meter({ share, tone, title, children }: MeterProps) {
  return (
    <span
      class={`meter ${tone ?? ""}`}
      title={title}
      style={{ "--fill": `${Math.min(100, 100 * share || 0)}%` }}
    >
      {children}
    </span>
  );
}

/** The indent and the triangle of a row in a tree; `open` is undefined for a leaf. */
export function Twisty({ depth, open, onClick }: { depth: number; open?: boolean; onClick?: () => void }) {
  const style = { marginLeft: Math.min(depth, 24) * 12 };
  if (open === undefined) return <span class="twisty" style={style} />;
  return (
    <button
      type="button"
      class="twisty"
      style={style}
      tabIndex={-1}
      aria-label={open ? "Collapse" : "Expand"}
      aria-expanded={open}
      onClick={onClick}
    />
  );
}

export function withMember<T>(set: ReadonlySet<T>, member: T, present: boolean): Set<T> {
  const result = new Set(set);
  if (present) result.add(member);
  else result.delete(member);
  return result;
}
