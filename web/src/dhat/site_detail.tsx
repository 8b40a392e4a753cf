import type { Dhat, DhatSite, Fact, FileTable } from "../data/format";
import { count, percent, plural } from "../text/numbers";
import { Facts } from "../ui/controls";
import { Stack } from "../ui/stack";

const MANY = 65535;
const MOST_RUNS = 1024;

/** The block from its first byte to its last, darker where it is accessed more. */
function Offsets({ site }: { site: DhatSite }) {
  const most = site.accesses.reduce((a, [, accesses]) => Math.max(a, accesses), 1);
  let offset = 0;
  const runs = site.accesses.slice(0, MOST_RUNS).map(([length, accesses]) => {
    offset += length;
    return { first: offset - length, length, accesses };
  });
  return (
    <section class="stack">
      <h3>Accesses by offset</h3>
      <ol class="offsets" aria-label="Accesses by offset">
        {runs.map(({ first, length, accesses }) => (
          <li
            key={first}
            class={accesses ? "" : "untouched"}
            style={{ flexGrow: length, "--share": `${12 + (58 * accesses) / most}%` }}
          >
            <small>{length > 1 ? `${first}–${first + length - 1}` : first}</small>
            {accesses === 0 ? "never" : `${accesses === MANY ? "≥" : ""}${count(accesses)}`}
          </li>
        ))}
      </ol>
      {site.accesses.length > MOST_RUNS && <p class="muted">Offsets from {count(offset)} on are left out.</p>}
    </section>
  );
}

export function SiteDetail({ dhat, files, site }: { dhat: Dhat; files: FileTable; site: DhatSite }) {
  const amount = (bytes: number) => `${count(bytes)} ${dhat.bytesWord}`;
  const facts: Fact[] = [
    [
      "In all",
      `${amount(site.bytes)} (${percent(site.bytes, dhat.total.bytes)}) in ${count(site.blocks)} ` +
        `${dhat.blocksWord} (${percent(site.blocks, dhat.total.blocks)})`,
    ],
  ];
  if (dhat.hasLifetimes) {
    facts.push(
      ["At the peak", amount(site.peak)],
      ["Never freed", amount(site.unfreed)],
      ["Mean lifetime", `${count(site.lifetime)} ${dhat.timeUnit}`],
    );
  }
  if (dhat.hasAccesses) facts.push(["Read", amount(site.read)], ["Written", amount(site.written)]);
  if (site.untouched) facts.push(["Untouched", `at least ${amount(site.untouched)}`]);
  const title = `${dhat.verb} at${site.stacks > 1 ? ` (the largest of ${plural(site.stacks, "stack")})` : ""}`;
  return (
    <article class="finding scroll">
      <Facts facts={facts} />
      {site.accesses.length > 0 && <Offsets site={site} />}
      <Stack table={dhat.frames} files={files} stack={{ title, frames: site.frames, own: site.own }} />
    </article>
  );
}
