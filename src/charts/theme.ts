// A phone shows the picture at half this size, so text of 22 reads as 11.
export const WIDTH = 720;
export const HEIGHT = 420;
export const MARGIN = 16;
export const TEXT_SIZE = 22;
export const TITLE_SIZE = 26;

/** The background is opaque, so the chart reads the same in a light and a dark chat theme. */
export const COLOURS = {
  background: "#ffffff",
  text: "#24292f",
  grid: "#d5d9de",
  series: "#0b4f9e",
  band: "#cfe5f7",
  bound: "#5b93c4",
  anomaly: "#d1242f",
  hatch: "#a3a9b1",
} as const;
