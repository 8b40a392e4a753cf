const SHORT_ENOUGH = 28;
const CLOSERS: Record<string, string | undefined> = { "<": ">", "(": ")" };
const OPERATOR = /^operator ?(?:<=>|<<=?|>>=?|<=?|>=?|->\*?|\(\))/;
const NOISE = /\(anonymous namespace\)::|__cxx11::|\b__1::|\[abi:\w+\]/g;

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Empties the outermost brackets; undefined if they do not pair up, and so are not a C++ name's. */
function withoutArguments(name: string): string | undefined {
  const open: string[] = [];
  let result = "";
  let start = 0;
  for (let i = 0; i < name.length; i++) {
    const letter = name.charAt(i);
    const operator = letter === "o" ? OPERATOR.exec(name.slice(i, i + 12))?.[0] : undefined;
    const closer = CLOSERS[letter];
    if (operator) {
      if (!open.length) result += operator;
      i += operator.length - 1;
    } else if (closer) {
      if (!open.length) start = i;
      open.push(closer);
    } else if (letter === open.at(-1)) {
      open.pop();
      // A group that opens the name is the name itself: "(below main)", or Rust's "<T as Trait>::f".
      const keep = start === 0 || i - start < 2 || /^\([*\d]/.test(name.slice(start, start + 2));
      if (!open.length) result += keep ? name.slice(start, i + 1) : `${name[start]}…${letter}`;
    } else if (!open.length) {
      result += letter;
    }
  }
  return open.length ? undefined : result;
}

/** A long C++ name without its return type, template arguments and parameters. */
export function shortName(name: string): string {
  if (name.length <= SHORT_ENOUGH) return name.replace(/^0x0+(?=[\da-f])/, "0x");
  const bare = withoutArguments(name.replace(NOISE, ""));
  if (bare === undefined) return name;
  // Only a template function's name begins with its return type.
  const template = /^[^(]*? ((?:[^ (]*operator ?[^ (]*(?:\(\))? ?|[^ (]+)<…>\(.*)$/.exec(bare);
  return template?.[1] ?? bare;
}

/** A short name's outer scopes, and its last part, which is the one to keep where there is no room for both. */
export function splitName(short: string): [scopes: string, last: string] {
  // The type of a conversion operator has scopes of its own, and so have parameters.
  const bare = short.replace(/\([^()]*\)/g, (group) => "_".repeat(group.length));
  const conversion = bare.search(/\boperator /);
  const end = bare.lastIndexOf("::", conversion < 0 ? undefined : conversion);
  return end < 0 ? ["", short] : [short.slice(0, end), short.slice(end)];
}

const SPELLINGS = new Map<string, string>();

/** For a search: the name in full, and as the page shows it. */
export function spellings(name: string): string {
  if (!/[<(]|__|^0x/.test(name)) return name;
  let all = SPELLINGS.get(name);
  if (all === undefined) {
    const short = shortName(name);
    all = [name, name.replace(NOISE, ""), short, short.replaceAll("…", "...")].join("\n");
    SPELLINGS.set(name, all);
  }
  return all;
}

/** Cuts a name to `width` characters, dropping its outer scopes first. */
export function fitName(name: string, width: number): string {
  let rest = shortName(name);
  if (rest.length <= width) return rest;
  rest = rest.replace(/(?<!\boperator)\(…?\)( const)?/g, "");
  while (rest.length > width && rest.includes("::")) rest = rest.slice(rest.indexOf("::") + 2);
  return rest.length <= width ? rest : `${rest.slice(0, Math.max(0, width - 1))}…`;
}

/** Tests that a text holds every word of the query, in any letter case. */
export function matcher(query: string): (text: string) => boolean {
  const words = query.split(/\s+/).filter(Boolean);
  const patterns = words.map((word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i"));
  return (text) => patterns.every((pattern) => pattern.test(text));
}
