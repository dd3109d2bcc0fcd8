// Numbers in words, as Python words them elsewhere on the page.

const DAY = 86_400_000; // milliseconds; a date is held as days since 1970
const formatter = (options) => new Intl.NumberFormat("en", options).format;
const whole = formatter({ maximumFractionDigits: 0 });
const fourDigits = formatter({ maximumSignificantDigits: 4 });
const amount = formatter({ notation: "compact", maximumSignificantDigits: 3 });

function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.99 && share < 1) return ">99%";
  return `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
}

const between = (low, high) => [...new Set([low, high].map(percent))].join(" to ");

function odds(push) {
  if (Math.abs(push) > 6.9) return push > 0 ? "× 999+" : "× <0.001";
  const ratio = Math.exp(push);
  return `× ${ratio.toFixed(ratio >= 10 ? 0 : ratio >= 0.95 ? 1 : ratio >= 0.01 ? 2 : 3)}`;
}

function showValue(input, value) {
  if (value === null) return "blank";
  if (input.levels.length) return input.levels[value] ?? "a new level";
  if (input.dated) return new Date(Math.round(value) * DAY).toISOString().slice(0, 10);
  return (Math.abs(value) >= 1000 ? whole : fourDigits)(value + 0);
}
