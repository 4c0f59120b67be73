// What changed since the release before, and where the time went.

function growth(before, after) {
  if (!before || before === after) return "";
  return (after > before ? "+" : "") + percent(after / before - 1);
}

function figuresCard({ sizes, accuracy }) {
  const rows = Object.entries(sizes).map(([name, pair]) => [name, ...pair, growth(...pair)]);
  return card(
    "Figures",
    element("div", "trimmed", table(["", "before", "now", ""], rows)),
    accuracy &&
      note(
        `Accuracy on the ${whole(accuracy.sets)} sets of both went from ${percent(accuracy.before)} to ${percent(accuracy.after)}.`,
      ),
    "synonyms" in sizes && note("This tab compares synonyms before any list, answer or filter is applied."),
  );
}

function settingsCard({ settings }) {
  const asText = (value) => [value ?? "unset"].flat().join(", ");
  const rows = Object.entries(settings).map(([key, values]) => [key, ...values.map(asText)]);
  return rows.length > 0 && card("Settings", table(["", "before", "now"], rows));
}

function movedCard({ moved, neighbours_lost: lost }) {
  if (lost == null) return null;
  const rows = moved.map((move) => [wordLink(move.word), move.lost.join(", "), move.gained.join(", ")]);
  const title = `The most frequent words lost ${percent(lost)} of their nearest neighbours`;
  return card(title, rows.length > 0 && table(["word", "lost", "gained"], rows));
}

function changesView() {
  const { changes } = facts;
  if (!changes) return note("The store keeps no earlier release to compare with.");
  return [
    element("h2", "", `Since release ${changes.old}`),
    figuresCard(changes),
    settingsCard(changes),
    movedCard(changes),
    changes.lists.map(([name, count, items]) => card(`${capitalised(name)}: ${whole(count)}`, wordChips(items, count))),
  ];
}

function timeView() {
  const rows = facts.timings.map(([name, seconds, size]) => [
    name,
    bar(seconds.toFixed(1), seconds / facts.timings[0][1]),
    size,
  ]);
  const timings = table(["table", "seconds", "rows"], rows);
  timings.querySelectorAll("th")[1].style.width = "60%";
  return card(
    "Time for each table",
    timings,
    note("A reused table shows the time that it took when it was made. A job's first table includes starting Spark."),
    note("Some tables are built at the same time, so these add up to more than the refresh took."),
  );
}
