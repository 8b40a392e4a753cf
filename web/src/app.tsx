import { useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { load, loadManifest } from "./data/chunks";
import type { Fact } from "./data/format";
import { DhatPage } from "./dhat/dhat_page";
import { FindingsPage } from "./findings/findings_page";
import { HeapPage } from "./heap/heap_page";
import { ProfilePage } from "./profile/profile_page";
import { navigate, useRoute } from "./route";
import { Facts, Notice, type Option, Popover, Tabs } from "./ui/controls";
import { useLoaded, useShortcuts } from "./ui/hooks";

const KEYS: Fact[] = [
  ["/", "Search"],
  ["↑ ↓ PgUp PgDn Home End", "Move in a table"],
  ["← →", "Close or open a group; step through heap snapshots"],
  ["Enter", "Go to the row's function"],
  ["1 to 5", "Calls, call graph, flame graph, source, disassembly"],
  ["Esc", "Leave the flame graph's zoom"],
  ["%", "Shares or absolute costs"],
  ["t", "Light or dark"],
  ["Alt ←", "Back"],
];

async function loadPage() {
  const manifest = await loadManifest();
  document.title = `${manifest.title} – mylna`;
  return { manifest, files: await load(manifest.files) };
}

function ThemeButton() {
  const [dark, setDark] = useState(matchMedia("(prefers-color-scheme: dark)").matches);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
  }, [dark]);
  useShortcuts({ t: () => setDark(!dark) });
  return (
    <button type="button" class="button" onClick={() => setDark(!dark)}>
      {dark ? "Light" : "Dark"}
    </button>
  );
}

function Page() {
  const page = useLoaded(loadPage);
  const route = useRoute();
  if (!page) return null;
  const { manifest, files } = page;
  const sections: Option[] = [];
  if (manifest.profile) sections.push(["profile", "Profile"]);
  if (manifest.heaps.length) sections.push(["heap", "Heap"]);
  if (manifest.dhats.length) sections.push(["dhat", "DHAT"]);
  if (manifest.findings !== undefined) sections.push(["memcheck", "Findings"]);
  const [section = ""] = sections.find(([key]) => key === route.section) ?? sections[0] ?? [];
  return (
    <>
      <header class="masthead">
        <span class="brand">mylna</span>
        <Tabs
          label="Sections"
          options={sections}
          value={section}
          onChange={(to) => navigate({ section: to })}
        />
        <h1 title={manifest.title}>{manifest.title}</h1>
        <Popover label="Keys">
          <Facts facts={KEYS} />
        </Popover>
        <ThemeButton />
      </header>
      <main>
        {section === "profile" && manifest.profile && (
          <ProfilePage index={manifest.profile} files={files} route={route} />
        )}
        {section === "heap" && <HeapPage heaps={manifest.heaps} files={files} route={route} />}
        {section === "dhat" && <DhatPage dhats={manifest.dhats} files={files} route={route} />}
        {section === "memcheck" && manifest.findings !== undefined && (
          <FindingsPage chunk={manifest.findings} files={files} route={route} />
        )}
      </main>
    </>
  );
}

export function App() {
  const [error] = useErrorBoundary((cause) => console.error(cause));
  return error ? <Notice>{error instanceof Error ? error.message : String(error)}</Notice> : <Page />;
}
