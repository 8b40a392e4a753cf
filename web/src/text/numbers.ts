const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export function count(value: number): string {
  return grouped.format(value);
}

export function plural(value: number, one: string, many = `${one}s`): string {
  return `${count(value)} ${value === 1 ? one : many}`;
}

export function percent(value: number, total: number): string {
  return total ? `${((100 * value) / total).toFixed(2)}%` : "–";
}

function scaled(value: number, step: number, units: string[]): string {
  let power = 0;
  while (power < units.length - 1 && Math.abs(value) >= step ** (power + 1)) power++;
  const number = value / step ** power;
  return `${Math.abs(number) >= 100 ? Math.round(number) : Number(number.toPrecision(3))}${units[power]}`;
}

export function compact(value: number): string {
  return scaled(value, 1000, ["", "k", "M", "G", "T", "P"]);
}

export function bytes(value: number): string {
  return scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
}

export function amount(value: number, unit: string): string {
  if (unit === "nanoseconds") return scaled(value, 1000, [" ns", " µs", " ms", " s"]);
  return unit === "bytes" ? bytes(value) : count(value);
}

export function signed(value: number, format: (magnitude: number) => string): string {
  if (value === 0) return "0";
  return (value > 0 ? "+" : "−") + format(Math.abs(value));
}

/** Round values from 0 to `maximum`, about `wanted` of them. With `base` 1024 they are round in KiB or MiB. */
export function ticks(maximum: number, wanted: number, base = 1000): number[] {
  const rough = Math.max(1, maximum / wanted);
  const unit = base ** Math.floor(Math.log(rough) / Math.log(base));
  const step = unit * ([1, 2, 5, 10, 20, 50, 100, 200, 500].find((n) => n * unit >= rough) ?? base);
  return Array.from({ length: Math.floor(maximum / step) + 1 }, (_, i) => i * step);
}
