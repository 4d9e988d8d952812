import type { MixChart } from "./chart.ts";
import { box } from "./marks.ts";
import { drawable, label, shorten, textWidth } from "./text.ts";
import { COLOURS, HEIGHT, MARGIN, WIDTH } from "./theme.ts";

const ROWS = { headings: 76, top: 90, bottom: HEIGHT - MARGIN };
const TALLEST_ROW = 64;
const WIDEST_LABEL = 220;

const percent = (share: number): string => (share > 0 && share < 1 ? "<1%" : `${Math.round(share)}%`);

/** Two panels of bars on one scale, with a row for each value. */
export function drawMix(chart: MixChart): string {
  const shares = chart.shares.map((share) => ({
    ...share,
    label: shorten(drawable(share.label), WIDEST_LABEL),
  }));
  const left = MARGIN + Math.max(...shares.map((share) => textWidth(share.label))) + 16;
  const panelWidth = (WIDTH - MARGIN - left) / 2;
  const largest = Math.max(1, ...shares.flatMap(({ before, after }) => [before, after]));
  const scale = (panelWidth - textWidth("100%") - 20) / largest;
  const rowHeight = Math.min(TALLEST_ROW, (ROWS.bottom - ROWS.top) / shares.length);
  const middleOf = (row: number): number => ROWS.top + (row + 0.5) * rowHeight;
  const panels = [
    { side: "before", name: "Usually", x: left, fill: COLOURS.bound },
    { side: "after", name: chart.flagged, x: left + panelWidth, fill: COLOURS.anomaly },
  ] as const;
  return [
    ...shares.map((share, row) => label(share.label, left - 12, middleOf(row) + 8, 'text-anchor="end"')),
    ...panels.flatMap(({ side, name, x, fill }) => [
      label(shorten(name, panelWidth), x, ROWS.headings),
      box(x - 2, ROWS.top, x, ROWS.top + shares.length * rowHeight, COLOURS.hatch),
      ...shares.map((share, row) => {
        const [y, end] = [middleOf(row), x + share[side] * scale];
        return (
          box(x, y - 0.35 * rowHeight, end, y + 0.35 * rowHeight, fill) + label(percent(share[side]), end + 8, y + 8)
        );
      }),
    ]),
  ].join("");
}
