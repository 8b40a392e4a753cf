import type { ProfileEvent, ProfileIndex, Variant } from "../data/format";
import { navigate, type Route } from "../route";
import { amount, percent, signed } from "../text/numbers";
import { Choice, Facts, type Option, Popover, Toggle } from "../ui/controls";
import { useShortcuts } from "../ui/hooks";
import type { Context } from "./context";
import { eventsOf, isFolded, type Lens, type Measure } from "./lens";

// Callgrind's files seldom describe their events.
const DESCRIPTIONS: Record<string, string | undefined> = {
  Ir: "instructions",
  Dr: "data reads",
  Dw: "data writes",
  I1mr: "L1 instruction misses",
  D1mr: "L1 read misses",
  D1mw: "L1 write misses",
  ILmr: "last-level instruction misses",
  DLmr: "last-level read misses",
  DLmw: "last-level write misses",
  Bc: "conditional branches",
  Bcm: "mispredicted conditional branches",
  Bi: "indirect branches",
  Bim: "mispredicted indirect branches",
  Ge: "atomic instructions",
};

const SAMPLED = "Times are estimates from samples, and small ones vary from run to run.";

function eventOptions(events: ProfileEvent[]): Option[] {
  return events.map(({ name, description }) => {
    const meaning = description && description !== name ? description : DESCRIPTIONS[name];
    return [name, meaning ? `${name}: ${meaning}` : name];
  });
}

function totalText({ kind, measures }: Lens): string {
  const text = ({ total, event }: Measure) => `${amount(total, event.unit)} ${event.name}`;
  const [now, old] = measures;
  if (kind !== "difference" || !old) return measures.map(text).join(" · ");
  const change = signed(now.total - old.total, (size) => percent(size, old.total));
  return `${amount(old.total, old.event.unit)} → ${text(now)} (${change})`;
}

export function Toolbar({ index, context, route }: { index: ProfileIndex; context: Context; route: Route }) {
  const { lens, absolute } = context;
  const [main, other] = lens.measures;
  const canFold = (folded: (variant: Variant) => boolean) =>
    lens.measures.some(({ run }) => run.variants.some(folded));
  const setAbsolute = (on: boolean) => navigate({ units: on ? "absolute" : undefined });
  useShortcuts({ "%": () => setAbsolute(!absolute) });
  return (
    <div class="bar toolbar">
      <Choice
        label="Profile"
        options={index.comparisons.map(({ label }, i) => [String(i), label])}
        value={String(index.comparisons.indexOf(lens.comparison))}
        onChange={(compare) => navigate({ compare })}
      />
      <Choice
        label="Event"
        options={eventOptions(eventsOf(index, lens.comparison))}
        value={main.event.name}
        onChange={(event) => navigate({ event })}
      />
      {lens.kind === "beside" && other && (
        <Choice
          label="Beside"
          options={eventOptions(other.run.events)}
          value={other.event.name}
          onChange={(beside) => navigate({ beside })}
        />
      )}
      {lens.kind === "single" && (
        <Choice
          label="Thread"
          options={main.run.threads.map((name) => [name, name])}
          value={main.run.threads[main.variant.thread] ?? ""}
          onChange={(thread) => navigate({ thread })}
        />
      )}
      {canFold((variant) => variant.loaderFolded) && (
        <Toggle
          label="Fold the loader"
          checked={isFolded(route.loader, index.foldLoader)}
          onChange={(on) => navigate({ loader: on ? "folded" : "shown" })}
        />
      )}
      {canFold((variant) => variant.inlinedFolded) && (
        <Toggle
          label="Inlined functions"
          checked={!isFolded(route.inlined, index.foldInlined)}
          onChange={(on) => navigate({ inlined: on ? "shown" : "folded" })}
        />
      )}
      <Toggle label="Percent" checked={!absolute} onChange={(on) => setAbsolute(!on)} />
      <span class="spacer" />
      {lens.measures.some(({ variant }) => variant.stacks !== undefined) && (
        <span class="badge warning" title={SAMPLED}>
          Sampled
        </span>
      )}
      <output aria-label="Total">
        <span class="muted">Total </span>
        {totalText(lens)}
      </output>
      <Popover label="Details">
        {lens.measures.map(({ run }) => (
          <Facts key={run.label} facts={run.facts} />
        ))}
      </Popover>
    </div>
  );
}
