import type { Chunk, Manifest } from "./format";

const decoded = new Map<number, Promise<unknown>>();

/** The script runs while the browser still parses the chunks behind it, so a chunk may have to be awaited. */
async function textOf(id: string): Promise<string> {
  for (;;) {
    const element = document.getElementById(id);
    if (element?.nextSibling) return element.textContent ?? "";
    if (document.readyState !== "loading")
      throw new Error("This file is cut short: part of its data is missing.");
    await new Promise((resume) => setTimeout(resume, 10));
  }
}

function bytesOf(base64: string): Uint8Array<ArrayBuffer> {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

async function decode(id: string): Promise<unknown> {
  const text = await textOf(id);
  try {
    const packed = new Blob([bytesOf(text)]).stream();
    return await new Response(packed.pipeThrough(new DecompressionStream("deflate"))).json();
  } catch (cause) {
    throw new Error("This file is damaged, or the browser is too old to unpack it.", { cause });
  }
}

export function load<T>(chunk: Chunk<T>): Promise<T> {
  const value = decoded.get(chunk) ?? decode(`chunk-${chunk}`);
  decoded.set(chunk, value);
  return value as Promise<T>;
}

export function loadManifest(): Promise<Manifest> {
  return decode("manifest") as Promise<Manifest>;
}
