// The spans and ticks of axes.

import { date, dayNumber, month, plain } from "../format.js";

const MONTHS_A_TICK = [1, 2, 3, 6, 12, 24, 60, 120, 600];
const FEWEST_DAYS_FOR_MONTHS = 90;

export function extent(values, padding = 0.06) {
  const known = values.filter((value) => value != null);
  const [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 1];
  const room = (high - low) * padding || Math.abs(high) * padding || 1;
  return [low - room, high + room];
}

export function roundTicks([low, high], most) {
  const least = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(least));
  return multiples(power * [1, 2, 5, 10].find((multiple) => multiple * power >= least), low, high);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step || 0);
}

export const numberAxis = (title, values, format = plain, padding) => ({
  title,
  domain: extent(values, padding),
  format,
});

/** `days` count from 1970-01-01. */
export function dateAxis(title, days) {
  const [first, last] = [Math.min(...days), Math.max(...days)];
  const domain = extent([first - 1, last + 1], 0.02);
  if (last - first < FEWEST_DAYS_FOR_MONTHS) return { title, domain, format: (day) => date(Math.round(day)) };
  const [low, high] = domain.map((day) => day / 30.437);
  const ticks = (most) => {
    const step = MONTHS_A_TICK.find((months) => high - low <= months * most) ?? MONTHS_A_TICK.at(-1);
    return multiples(step, low, high).map((months) => dayNumber(new Date(Date.UTC(1970, months)).toISOString()));
  };
  return { title, domain, ticks, format: month };
}
