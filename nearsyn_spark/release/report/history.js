// What changed since the release before, and where the time went.

function changesView() {
  if (!facts.changes) return note("The store keeps no earlier release to compare with.");
  const { old, sizes, settings, accuracy, lists, moved, neighbours_lost: lost } = facts.changes;
  const growth = (before, after) => (before && before !== after ? (after > before ? "+" : "") + percent(after / before - 1) : "");
  const rows = Object.entries(sizes).map(([name, pair]) => [name, ...pair, growth(...pair)]);
  const scores = accuracy && note(`Accuracy on the ${whole(accuracy.sets)} sets of both went from ${percent(accuracy.before)} to ${percent(accuracy.after)}.`);
  const changed = Object.entries(settings).map(([key, values]) => [key, ...values.map((value) => [value ?? "unset"].flat().join(", "))]);
  const moves = moved.map((move) => [wordLink(move.word), move.lost.join(", "), move.gained.join(", ")]);
  return [
    element("h2", "", `Since release ${old}`),
    card("Figures", element("div", "trimmed", table(["", "before", "now", ""], rows)), scores),
    changed.length > 0 && card("Settings", table(["", "before", "now"], changed)),
    lost != null && card(`The most frequent words lost ${percent(lost)} of their nearest neighbours`, moves.length > 0 && table(["word", "lost", "gained"], moves)),
    lists.map(([name, count, items]) => card(`${whole(count)} ${name}`, chips([...items.map(wordLink), ...(count > items.length ? ["…"] : [])]))),
  ];
}

function timeView() {
  const total = facts.timings.reduce((sum, [, seconds]) => sum + seconds, 0);
  const rows = facts.timings.map(([name, seconds, size]) => [name, bar(seconds.toFixed(1), seconds / facts.timings[0][1]), size]);
  const timings = table(["table", "seconds", "rows"], rows);
  timings.querySelectorAll("th")[1].style.width = "60%";
  return card(`${total.toFixed(0)} seconds in all`, timings, note("A reused table shows the time that it took when it was made. A job's first table includes starting Spark."));
}
