// One word, or two side by side.

const CONTEXT_NOTATION = "In a context, _ is the word itself, and · is any other word.";
const SHOWN = { reasons: 3, collocates: 15, ofRelation: 8, ofCluster: 40, ofTwoWords: 12 };

// A relation such as "-2" gives its side and its distance. Any other gives neither.
function parsePosition(relation) {
  const [, side, distance] = relation.match(/^([+-])(\d+)$/) ?? [];
  return { side, distance };
}

function phrase({ other, relation }) {
  const word = facts.words[other];
  const name = facts.relations[relation];
  const { side, distance } = parsePosition(name);
  if (!side) return name === "near" ? word : `${name}: ${word}`;
  const parts = ["_", ..."·".repeat(distance - 1), word];
  return (side === "+" ? parts : parts.reverse()).join("\u00a0");
}

// Each word's strongest contexts come in order, so those that are early in both lists say most.
function contextsOfBoth(first, second) {
  const [ours, theirs] = [first, second].map(
    (id) => new Map(listOf("contexts", id).map((row, rank) => [phrase(row), { ...row, rank }])),
  );
  const only = (contexts, other) => [...contexts].filter(([name]) => !other.has(name));
  const shared = [...ours].filter(([name]) => theirs.has(name)).map(([name, row]) => [name, row, theirs.get(name)]);
  shared.sort((a, b) => a[1].rank + a[2].rank - b[1].rank - b[2].rank);
  return { shared, unshared: [only(ours, theirs), only(theirs, ours)] };
}

// A few contexts that both words have, but not those that nearly all words share, such as "the _".
function reasonsFor(id, { other, reason, relation }) {
  if (reason) return [phrase({ other: reason - 1, relation })];
  const shared = contextsOfBoth(id, other).shared.filter(([, row]) => row.other >= facts.functionWords);
  return shared.slice(0, SHOWN.reasons).map(([name]) => name);
}

function explainScale() {
  const reranked = `The score is the ${facts.measure} similarity of two words' contexts, adjusted to favour synonyms. It has no upper limit, so compare it only within one list.`;
  return note(facts.isReranked ? reranked : `The score is the ${facts.measure} similarity of two words' contexts.`);
}

function neighboursCard(id, title, withEvidence) {
  const neighbours = listOf("neighbours", id);
  const exported = new Set(shippedSynonyms(facts.words[id]));
  const rows = neighbours.map((neighbour) => {
    const { other, score, antonym } = neighbour;
    const tag = [
      exported.has(facts.words[other]) && element("span", "tag", "synonym"),
      antonym > 0 && element("span", "tag second", "antonym?"),
    ];
    const cells = [[wordLink(facts.words[other]), tag], bar((score / 100).toFixed(2), score / neighbours[0].score)];
    if (!withEvidence) return cells;
    const reasons = reasonsFor(id, neighbour);
    const evidence = reasons.length ? reasons.map((name) => element("span", "", name)) : "none that this page holds";
    return [
      ...cells,
      element("div", "evidence quiet", evidence, link("compare", "words", facts.words[id], facts.words[other])),
    ];
  });
  const header = ["word", "score", ...(withEvidence ? ["contexts of both"] : [])];
  if (!rows.length) return card(title, note("It has none in this release."));
  return card(
    title,
    element("div", withEvidence ? "stacked" : "", table(header, rows)),
    explainScale(),
    withEvidence && note(CONTEXT_NOTATION),
  );
}

function synonymsCard(word) {
  const synonyms = shippedSynonyms(word);
  return (
    synonyms.length > 0 &&
    card("A search for it also finds", chips(synonyms.map((term) => link(term, "synonyms", "ships", term))))
  );
}

function sensesCard(id) {
  const senses = [...Map.groupBy(listOf("senses", id), (row) => row.sense).values()];
  const rows = senses.map((members) => [
    element("span", "number", `${members[0].share}%`),
    chips(members.map((row) => wordLink(facts.words[row.other]))),
  ]);
  return (
    senses.length > 1 &&
    card(
      "Senses",
      table(["share", "words"], rows),
      note("Each is a cluster of its neighbours, with its share of them."),
    )
  );
}

function relationTitle(name) {
  const { side, distance } = parsePosition(name);
  if (!side) return name;
  return `${distance === "1" ? "just" : `${distance} words`} ${side === "+" ? "after" : "before"}`;
}

// The contexts that the page holds, by relation, without punctuation, and ranked by logDice.
function sketchCard(id) {
  const dice = (row) => row.count / (valueAt("counts", id) + valueAt("counts", row.other));
  const contexts = listOf("contexts", id).filter((row) => /[\p{L}\p{N}]/u.test(facts.words[row.other]));
  const byRelation = Map.groupBy(
    contexts.toSorted((a, b) => dice(b) - dice(a)),
    (row) => facts.relations[row.relation],
  );
  const names = [...byRelation.keys()].sort((a, b) => a - b || byRelation.get(b).length - byRelation.get(a).length);
  const tables = names.map((name) => {
    const rows = byRelation
      .get(name)
      .slice(0, SHOWN.ofRelation)
      .map((row) => [wordLink(facts.words[row.other]), row.count]);
    return table([relationTitle(name), "count"], rows);
  });
  return (
    tables.length > 0 &&
    card("Word sketch", element("div", "sketch", tables), note("Its strongest collocates in each place, by logDice."))
  );
}

function exampleOfWord(word) {
  return exampleOf.has(word) && element("blockquote", "", exampleOf.get(word));
}

function clusterCard(id) {
  const cluster = columns.has("cluster") && valueAt("cluster", id);
  if (!cluster) return null;
  const members = facts.words.filter((_, other) => valueAt("cluster", other) === cluster);
  return card(`Its cluster of ${whole(members.length)}`, wordChips(members.slice(0, SHOWN.ofCluster), members.length));
}

function oneWord(id) {
  const collocates = listOf("contexts", id)
    .slice(0, SHOWN.collocates)
    .map((row) => [phrase(row), row.count]);
  return [
    element("h2", "", facts.words[id], element("span", "quiet", `${whole(valueAt("counts", id))} times`)),
    exampleOfWord(facts.words[id]),
    element(
      "div",
      "columns wide-left",
      element(
        "div",
        "",
        synonymsCard(facts.words[id]),
        neighboursCard(id, "Neighbours", true),
        sensesCard(id),
        clusterCard(id),
      ),
      collocates.length > 0 &&
        card("Collocates", table(["by log-likelihood", "count"], collocates), note(CONTEXT_NOTATION)),
    ),
    sketchCard(id),
  ];
}

function twoWords(pair) {
  const names = pair.map((id) => facts.words[id]);
  const { shared, unshared } = contextsOfBoth(...pair);
  const rate = (row, side) => row.count / valueAt("counts", pair[side]);
  const rows = shared.slice(0, SHOWN.ofTwoWords).map(([name, ...sides]) => {
    const greatest = Math.max(...sides.map(rate));
    return [
      name,
      ...sides.map((row, side) =>
        element("div", side ? "second" : "", bar(whole(row.count), rate(row, side) / greatest)),
      ),
    ];
  });
  const typical = (side) =>
    table(
      ["context", "count"],
      unshared[side].slice(0, SHOWN.ofTwoWords).map(([name, row]) => [name, row.count]),
    );
  return [
    element("h2", "", names.join(" and ")),
    names.map(exampleOfWord),
    element(
      "div",
      "columns",
      card(
        "Typical of both",
        table(["context", ...names], rows),
        note(CONTEXT_NOTATION, " Bars compare the share of each word's uses."),
      ),
      names.map((name, side) => card(`Typical only of ${name}`, typical(side))),
    ),
    element(
      "div",
      "columns",
      pair.map((id, side) => neighboursCard(id, `Neighbours of ${names[side]}`, false)),
    ),
  ];
}
