// Numbers in words, as Python words them elsewhere on the page.

const DAY = 86_400_000; // milliseconds; a date is held as days since 1970

// Python rounds the exact binary value, and ties to even. Given a number, Intl would round its shortest spelling.
function formatter(options) {
  const { format } = new Intl.NumberFormat("en", { ...options, roundingMode: "halfEven" });
  return (number) => format(number.toPrecision(40));
}

const places = [0, 1, 2, 3].map((n) => formatter({ minimumFractionDigits: n, maximumFractionDigits: n }));
const whole = places[0];
const fourDigits = formatter({ maximumSignificantDigits: 4, useGrouping: false });
const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });

function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.99 && share < 1) return ">99%";
  return `${places[share > 0 && share < 0.0995 ? 1 : 0](100 * share)}%`;
}

const between = (low, high) => [...new Set([low, high].map(percent))].join(" to ");

function odds(push) {
  if (Math.abs(push) > 6.9) return push > 0 ? "× 999+" : "× <0.001";
  const ratio = Math.exp(push);
  return `× ${places[ratio >= 10 ? 0 : ratio >= 0.95 ? 1 : ratio >= 0.01 ? 2 : 3](ratio)}`;
}

function showValue(input, value) {
  if (value === null) return "blank";
  if (input.levels.length) return input.levels[value] ?? "a new level";
  if (input.codes.includes(value)) return `code ${value}`;
  return input.limits.find(([, own]) => own === value)?.[0] ?? withUnit(value, input);
}

function withUnit(value, { unit, affixes: [before, scale, after] }) {
  const digits = (size) => (size >= 1000 ? whole : fourDigits)(size);
  const [sign, size] = [value < 0 ? "-" : "", Math.abs(value)];
  if (unit === "date") return size < 2_900_000 ? new Date(Math.floor(value) * DAY).toISOString().slice(0, 10) : sign + digits(size);
  if (unit !== "duration") return sign + before + digits(size * scale) + after;
  if (size >= 4) return `${sign}${digits(size)} days`;
  const seconds = Math.round(size * 86_400);
  const two = (part) => String(Math.floor(part) % 60).padStart(2, "0");
  return `${sign}${Math.floor(seconds / 3600)}:${two(seconds / 60)}:${two(seconds)}`;
}
