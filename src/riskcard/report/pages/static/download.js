// The rows on view as CSV.

function csvCell(cell) {
  if (typeof cell !== "string") return cell ?? "";
  // A leading apostrophe keeps a spreadsheet from running the text as a formula.
  const text = /^(\s*[=+\-@]|[\t\r])/.test(cell) ? `'${cell}` : cell;
  return `"${text.replaceAll('"', '""')}"`;
}

function csvColumns() {
  // An interval belongs to the final model's risk, so an out-of-fold risk has none.
  const end = (ends) => (row) => (rows.outOfFold[row] ? null : ends[row]);
  const reason = (rank) => (row) => {
    const found = reasonsOf(row)[rank];
    if (pointsCard) return found && `${found.label}.`;
    return found && `${found.label} raises the risk${found.context && `, ${found.context}`}: it is ${found.value} (typical ${found.typical})`;
  };
  return [
    rows.id && ["Id", (row) => rows.id[row]],
    [capital(ONE), (row) => rows.name[row]],
    rows.time && ["Period", (row) => rows.period[row]],
    [data.hasRisk ? "Band" : "Decided", (row) => data.bands[rows.band[row]].name],
    [data.hasRisk ? "Risk" : "Probability", (row) => rows.risk[row]],
    rows.override && ["Model band", (row) => data.bands[modelBand(row)].name],
    rows.override && ["Override", overrideOf],
    ["Basis", basisOf],
    pointsCard && ["Points", (row) => (rows.outOfFold[row] ? null : totalOf(valuesOf(row)))],
    card && ["Risk low", end(rows.low)],
    card && ["Risk high", end(rows.high)],
    ...(rows.probabilities ? data.classes.map((name, k) => [`Probability ${name}`, (row) => rows.probabilities[row][k]]) : []),
    rows.value && [data.valueName, (row) => rows.value[row]],
    rows.value && data.hasRisk && ["Value at risk", atRisk],
    rows.owner && ["Owner", (row) => rows.owner[row]],
    rows.call && ["Call", (row) => rows.call[row]],
    ["Outcome", (row) => rows.outcome[row]],
    ...(card?.factors ?? []).map((factor) => [`${factor.label} level`, (row) => levelOf(factor, row).name]),
    ...(rows.reasons?.[0] ?? []).map((_, rank) => [`Reason ${rank + 1}`, reason(rank)]),
    ["Flags", (row) => rows.flags[row]],
  ].filter(Boolean);
}

function download(chosen) {
  const columns = csvColumns();
  const lines = [columns.map(([name]) => name), ...chosen.map((row) => columns.map(([, cell]) => cell(row)))];
  // The byte-order mark tells Excel that the file is UTF-8.
  const text = `\ufeff${lines.map((cells) => cells.map(csvCell).join(",")).join("\r\n")}\r\n`;
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  el("a", { href, download: `${MANY}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
