import type { FileTable, FunctionDetail } from "../data/format";
import { placeName } from "../data/sources";
import { entryOf, type Lens } from "./lens";
import { loadParts, noteRows, type Part, type Row, Site } from "./listing";

interface Placed extends Part {
  code: NonNullable<FunctionDetail["code"]>;
  /** Of each row, from the origin that the parts share. */
  offsets: number[];
}

function baseOf({ detail }: Part): bigint {
  return BigInt(`0x${detail.code?.base ?? 0}`);
}

function place(part: Part, origin: bigint): Placed[] {
  const { code } = part.detail;
  if (!code) return [];
  let offset = Number(baseOf(part) - origin);
  const offsets = code.rows.map(([step]) => {
    offset += step;
    return offset;
  });
  return [{ ...part, code, offsets }];
}

/** Whether the two have the same operations at the same offsets, where both have any. */
function sameCode(a: Placed, b: Placed): boolean {
  const operations = ({ code, offsets }: Placed) =>
    new Map(code.rows.map((row, i) => [offsets[i], row[3].split(" ")[0]]));
  const known = operations(a);
  const shared = [...operations(b)].filter(([offset]) => known.has(offset));
  const overlap = shared.length / Math.min(a.offsets.length, b.offsets.length);
  return overlap >= 0.5 && shared.every(([offset, operation]) => known.get(offset) === operation);
}

function instructionRows(files: FileTable, parts: Placed[], origin: bigint): Row[] {
  const instructions = new Map<number, { site: Site; text: string; place: string }>();
  const keyOf = (offset: number) => `${parts[0]?.side}:${offset}`;
  for (const part of parts) {
    const { code, offsets } = part;
    const sites = code.rows.map(([, file, line, text, ...self], row) => {
      const instruction = entryOf(instructions, offsets[row] ?? 0, () => ({
        site: new Site(),
        text,
        place: "",
      }));
      instruction.place ||= placeName(files, file, line);
      instruction.site.self[part.side] += self[part.column] ?? 0;
      return instruction.site;
    });
    Site.addExits(sites, code, part, (row, distance) => keyOf((offsets[row] ?? 0) + distance));
  }
  return [...instructions]
    .sort(([a], [b]) => a - b)
    .flatMap(([offset, { site, ...rest }]) =>
      site.rows({ key: keyOf(offset), label: (origin + BigInt(offset)).toString(16), ...rest }),
    );
}

/** Two runs share a listing if they ran the same code; otherwise each has its own. */
export async function disassemblyRows(lens: Lens, files: FileTable, fn: number): Promise<Row[]> {
  const all = await loadParts(lens, fn);
  const parts = all.filter(({ detail }) => detail.code);
  const notes = noteRows(all);
  if (!parts[0]) return notes;
  const origin = baseOf(parts[0]);
  // Samples and counts are of one build. Between two builds, an unchanged function may have moved.
  for (const originOf of [() => origin, baseOf]) {
    const placed = parts.flatMap((part) => place(part, originOf(part)));
    const [first, ...others] = placed;
    if (first && others.every((other) => sameCode(first, other)))
      return [...notes, ...instructionRows(files, placed, origin)];
  }
  const apart = parts.flatMap((part): Row[] => [
    { kind: "heading", text: `The code of ${lens.measures[part.side]?.run.label}` },
    ...instructionRows(files, place(part, baseOf(part)), baseOf(part)),
  ]);
  return [...notes, ...apart];
}
