import type { FileTable, FunctionTable } from "../data/format";
import { linkTo, navigate, type Route, type Step } from "../route";
import { paletteColour } from "../ui/cells";
import type { Lens } from "./lens";

/** What every view of a profile is given. */
export interface Context {
  lens: Lens;
  functions: FunctionTable;
  files: FileTable;
  absolute: boolean;
}

export interface ViewProps {
  context: Context;
  fn: number;
}

export function nameOf({ functions }: Context, fn: number): string {
  return functions.names[fn] ?? "";
}

export function objectOf({ functions }: Context, fn: number): string {
  return functions.objectPaths[functions.objects[fn] ?? 0] ?? "";
}

export function objectColour({ functions }: Context, fn: number): string {
  return paletteColour(functions.objects[fn] ?? 0);
}

/** Links name a function, not its id, so they outlive a new run; `nth` tells namesakes apart. */
export function routeTo({ functions: { names } }: Context, fn: number): Route {
  const name = names[fn] ?? "";
  let nth = 0;
  for (let id = names.indexOf(name); id >= 0 && id < fn; id = names.indexOf(name, id + 1)) nth++;
  return { fn: name, nth: nth ? String(nth) : undefined, zoom: undefined };
}

/** -1 if the route names no function of this profile. */
export function functionAt(
  { names }: FunctionTable,
  name: string | undefined,
  nth: string | undefined,
): number {
  let id = name === undefined ? -1 : names.indexOf(name);
  for (let n = Number(nth); n > 0 && id >= 0; n--) id = names.indexOf(name ?? "", id + 1);
  return id;
}

export function select(context: Context, fn: number, step?: Step): void {
  navigate(routeTo(context, fn), step);
}

export function linkToFunction(context: Context, fn: number): string {
  return linkTo(routeTo(context, fn));
}
