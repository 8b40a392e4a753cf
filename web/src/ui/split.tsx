import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";

interface Props {
  /** The left pane's first share of the width, in percent. */
  share: number;
  children: [ComponentChildren, ComponentChildren];
}

const KEY_STEPS: Record<string, number | undefined> = { ArrowLeft: -2, ArrowRight: 2 };

/** Two panes side by side, with a divider to drag. */
export function Split({ share: initial, children: [left, right] }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const [chosen, setChosen] = useState<number>();
  const share = chosen ?? initial;
  const move = (to: number) => setChosen(Math.min(80, Math.max(15, to)));
  return (
    <div class="split" ref={box} style={{ "--share": `${share}%` }}>
      <section class="pane">{left}</section>
      <hr
        tabIndex={0}
        aria-label="Width of the left pane"
        aria-orientation="vertical"
        aria-valuenow={Math.round(share)}
        onKeyDown={(event) => move(share + (KEY_STEPS[event.key] ?? 0))}
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={(event) => {
          if (box.current && event.currentTarget.hasPointerCapture(event.pointerId)) {
            move((100 * event.clientX) / box.current.clientWidth);
          }
        }}
      />
      <section class="pane">{right}</section>
    </div>
  );
}
