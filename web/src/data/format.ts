// The page's data, as src/viewer/html writes it. Each chunk is JSON, deflated, in base64, in an element of
// its own, and is decoded only when a view asks for it.

/** The number of a chunk that holds a T. */
export type Chunk<T> = number & { readonly holds?: T };

export type Fact = [label: string, value: string];

export interface Manifest {
  title: string;
  files: Chunk<FileTable>;
  profile?: ProfileIndex;
  heaps: { label: string; data: Chunk<Heap> }[];
  dhats: { label: string; data: Chunk<Dhat> }[];
  findings?: Chunk<Findings>;
}

/** File 0 is the unknown file. */
export interface FileTable {
  paths: string[];
  /** The text, or the reason why the page has none. */
  texts: (Chunk<SourceText> | string)[];
}

/** The lines near those that a view names. */
export interface SourceText {
  lineCount: number;
  passages: [firstLine: number, lines: string[]][];
}

export interface ProfileIndex {
  functions: Chunk<FunctionTable>;
  functionsPerShard: number;
  runs: Run[];
  /** The first is the default. */
  comparisons: Comparison[];
  foldLoader: boolean;
  foldInlined: boolean;
}

/** Columns by function id. All runs share the ids, which is what lines two profiles up. */
export interface FunctionTable {
  names: string[];
  files: number[];
  objects: number[];
  objectPaths: string[];
  inlined: number[];
}

/** In a difference, `main` is the new run and `other` the old one. */
export interface Comparison {
  label: string;
  kind: "single" | "difference" | "beside";
  main: number;
  other?: number;
}

export interface ProfileEvent {
  name: string;
  description: string;
  unit: string;
}

export interface Run {
  label: string;
  facts: Fact[];
  events: ProfileEvent[];
  defaultEvent: number;
  countsCalls: boolean;
  /** The source files that are younger than the profile. */
  editedFiles: number[];
  /** The first stands for all threads. */
  threads: string[];
  variants: Variant[];
}

/** A run as seen with one choice of thread and folding. */
export interface Variant {
  thread: number;
  loaderFolded: boolean;
  inlinedFolded: boolean;
  totals: number[];
  costs: Chunk<Costs>;
  edges: Chunk<Edges>;
  stacks?: Chunk<StackTree>;
  /** Lists of shards. The first layer that holds a function counts; the last may be another variant's too. */
  layers: (Chunk<Shard> | null)[][];
}

/** Columns by function id, one for each event. They may end early; the rest is zero. */
export interface Costs {
  self: number[][];
  inclusive: number[][];
  calls: number[];
  /** 0 outside any cycle. */
  cycles: number[];
  /** The functions whose inclusive cost recursion hides, so that it is only an upper bound. */
  bounded: number[];
}

export interface Edges {
  callers: number[];
  callees: number[];
  calls: number[];
  costs: number[][];
}

/** Sampled stacks, merged from the outermost frame. Node 0 is the root, and a parent precedes its children. */
export interface StackTree {
  parents: number[];
  functions: number[];
  inclusive: number[][];
}

export type Shard = FunctionDetail[];

export interface FunctionDetail {
  fn: number;
  /** A jump's target is a line of the same file, or 0. */
  source: Listing<[file: number, line: number, ...self: number[]]>;
  /** A step is the distance from the row before, at first from `base`; a jump's target is a distance too. */
  code?: Listing<[step: number, file: number, line: number, text: string, ...self: number[]]> & {
    base: string;
  };
  /** Why instructions, or their text, are missing. */
  note?: string;
}

/** Rows and calls end with a cost for each event. `executed` is 0 for an unconditional jump. */
export interface Listing<Row> {
  rows: Row[];
  calls: [row: number, callee: number, count: number, ...cost: number[]][];
  jumps: [row: number, target: number, taken: number, executed: number][];
}

export interface Frame {
  name: string;
  file: number;
  line: number;
  object: string;
}

export interface Heap {
  facts: Fact[];
  timeUnit: string;
  frames: Frame[];
  /** The frames that name the bands of the timeline, the largest first. */
  sites: number[];
  snapshots: Snapshot[];
  peak: number;
}

export interface Snapshot {
  time: number;
  heap: number;
  extra: number;
  stacks: number;
  /** Only detailed snapshots have these two. */
  bySite?: number[];
  tree?: Chunk<HeapNode[]>;
}

/** In preorder, without the root. */
export type HeapNode = [depth: number, frame: number, bytes: number];

export interface Dhat {
  facts: Fact[];
  verb: string;
  timeUnit: string;
  bytesWord: string;
  blocksWord: string;
  hasLifetimes: boolean;
  hasAccesses: boolean;
  frames: Frame[];
  total: DhatFigures;
  /** The kinds of wasteful site, and last all sites. */
  lists: DhatList[];
}

export interface DhatList {
  key: string;
  title: string;
  meaning: string;
  /** `sites` may have only the first of them. */
  siteCount: number;
  sites: DhatSite[];
}

export interface DhatFigures {
  bytes: number;
  blocks: number;
  peak: number;
  unfreed: number;
  /** The mean. */
  lifetime: number;
  read: number;
  written: number;
}

export interface DhatSite extends DhatFigures {
  untouched: number;
  stacks: number;
  /** Of its largest stack. `own` and `caller` are positions in it. */
  frames: number[];
  own: number;
  caller?: number;
  /** Runs of offsets; a count of 65535 stands for any higher one. Empty if the blocks differ in size. */
  accesses: [length: number, count: number][];
}

export interface Findings {
  processes: string[];
  warnings: string[];
  frames: Frame[];
  findings: Finding[];
}

export interface Finding {
  kind: string;
  what: string;
  count: number;
  processes: number[];
  leak?: { bytes: number; blocks: number };
  /** The frame where the bad value or block came from, else the finding's own; -1 if there is no stack. */
  origin: number;
  stacks: FindingStack[];
  suppression: string;
  /** How many other findings the suppression cannot spare. */
  alsoHidden: number;
  /** Of a list of findings of its kind. */
  title: string;
}

export interface FindingStack {
  title: string;
  frames: number[];
  /** The position of the first frame in the user's own code. */
  own: number;
}
