import type { FileTable, FunctionDetail } from "../data/format";
import { placeName } from "../data/sources";
import { entryOf, type Lens } from "./lens";
import { loadParts, noteRows, type Part, type Row, Site, setApart } from "./listing";

interface Placed extends Part {
  code: NonNullable<FunctionDetail["code"]>;
  /** Of each row, from the origin that the parts share. */
  offsets: number[];
}

function baseOf({ detail }: Part): bigint {
  return BigInt(`0x${detail.code?.base ?? 0}`);
}

/** An object that has been rebuilt gives no text, and of a function only the instructions that ran. */
function hasText({ detail }: Part): boolean {
  return detail.code?.rows.some(([, , , text]) => text) ?? false;
}

function firstExecuted(part: Part): bigint {
  const placed = place(part, 0n)[0];
  const row = placed?.code.rows.findIndex(([, , , , ...self]) => self.some(Boolean)) ?? 0;
  return BigInt(placed?.offsets[row] ?? 0);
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
  const known = new Map(a.code.rows.map((row, i) => [a.offsets[i], row]));
  const shared = b.code.rows.flatMap((row, i) => {
    const other = known.get(b.offsets[i]);
    return other ? [[other, row] as const] : [];
  });
  const overlap = shared.length / Math.min(a.offsets.length, b.offsets.length);
  if (hasText(a) && hasText(b))
    return overlap >= 0.5 && shared.every(([x, y]) => x[3].split(" ")[0] === y[3].split(" ")[0]);
  // Without operations to compare, every offset must fit, and the lines of each file must have moved as one.
  const shifts = new Map<number, number>();
  const movedAlike = ([[, file, line], [, , other]]: (typeof shared)[number]) =>
    !line || !other || entryOf(shifts, file, () => line - other) === line - other;
  const [listed, bare] = hasText(b) ? [b, a] : [a, b];
  return (
    (hasText(listed) ? shared.length === bare.offsets.length : overlap === 1) && shared.every(movedAlike)
  );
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
      instruction.text ||= text;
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
  const origins = [() => origin, baseOf];
  if (lens.measures.every(({ variant }) => variant.stacks === undefined)) origins.push(firstExecuted);
  for (const originOf of origins) {
    const placed = parts.flatMap((part) => place(part, originOf(part)));
    const [first, ...others] = placed;
    if (first && others.every((other) => sameCode(first, other)))
      return [...notes, ...instructionRows(files, placed, originOf(parts[0]))];
  }
  const apart = parts.flatMap((part): Row[] => [
    { kind: "heading", text: `The code of ${lens.measures[part.side]?.run.label}` },
    ...instructionRows(files, place(part, baseOf(part)), baseOf(part)),
  ]);
  return [...notes, ...setApart(apart)];
}
