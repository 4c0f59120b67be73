// One word, or two side by side.

function phrase({ other, relation }) {
  const word = facts.words[other];
  const name = facts.relations[relation];
  const [, side, distance] = name.match(/^([+-])(\d+)$/) ?? [];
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

function neighboursCard(id, title, withEvidence) {
  const neighbours = listOf("neighbours", id);
  const exported = new Set(shippedSynonyms(facts.words[id]));
  const rows = neighbours.map(({ other, score, antonym }) => {
    const tag = [exported.has(facts.words[other]) && element("span", "tag", "synonym"), antonym > 0 && element("span", "tag second", "antonym?")];
    const cells = [[wordLink(facts.words[other]), tag], bar((score / 100).toFixed(2), score / neighbours[0].score)];
    if (!withEvidence) return cells;
    // Nearly all words share "the _".
    const shared = contextsOfBoth(id, other).shared.filter(([, row]) => row.other >= facts.functionWords);
    const evidence = shared.slice(0, 3).map(([name]) => element("span", "", name));
    return [...cells, element("div", "evidence quiet", evidence, link("compare", "words", facts.words[id], facts.words[other]))];
  });
  const header = ["word", "similarity", ...(withEvidence ? ["strong contexts of both"] : [])];
  return card(title, rows.length ? element("div", withEvidence ? "stacked" : "", table(header, rows)) : note("It has none in this release."));
}

function synonymsCard(word) {
  const synonyms = shippedSynonyms(word);
  return synonyms.length > 0 && card("A search for it also finds", chips(synonyms.map((term) => link(term, "synonyms", "ships", term))));
}

function clusterCard(id) {
  const cluster = columns.has("cluster") && valueAt("cluster", id);
  if (!cluster) return null;
  const members = facts.words.filter((_, other) => valueAt("cluster", other) === cluster);
  return card(`Its cluster of ${whole(members.length)}`, chips(members.slice(0, 40).map(wordLink)));
}

function oneWord(id) {
  const collocates = listOf("contexts", id).slice(0, 15).map((row) => [phrase(row), row.count]);
  return [
    element("h2", "", facts.words[id], element("span", "quiet", `${whole(valueAt("counts", id))} times`)),
    element(
      "div",
      "columns wide-left",
      element("div", "", synonymsCard(facts.words[id]), neighboursCard(id, "Neighbours", true), clusterCard(id)),
      collocates.length > 0 && card("Collocates", table(["by log-likelihood", "count"], collocates), note("_ is the word, and · any other.")),
    ),
  ];
}

function twoWords(pair) {
  const names = pair.map((id) => facts.words[id]);
  const { shared, unshared } = contextsOfBoth(...pair);
  const rate = (row, side) => row.count / valueAt("counts", pair[side]);
  const rows = shared.slice(0, 12).map(([name, ...sides]) => {
    const greatest = Math.max(...sides.map(rate));
    return [name, ...sides.map((row, side) => element("div", side ? "second" : "", bar(whole(row.count), rate(row, side) / greatest)))];
  });
  const typical = (side) => table(["context", "count"], unshared[side].slice(0, 12).map(([name, row]) => [name, row.count]));
  return [
    element("h2", "", names.join(" and ")),
    element(
      "div",
      "columns",
      card("Strong contexts of both", table(["context", ...names], rows), note("Bars compare the share of each word's uses.")),
      names.map((name, side) => card(`Strong only with ${name}`, typical(side))),
    ),
    element("div", "columns", pair.map((id, side) => neighboursCard(id, `Neighbours of ${names[side]}`, false))),
  ];
}

function wordsView(...typed) {
  const results = element("div");
  const fields = ["Search a word", "Compare with…"].map((label, at) => field(label, typed[at], update));

  function suggestions(words, at) {
    const completions = facts.words.filter((word) => word.startsWith(words[at]) && word !== words[at]).slice(0, 15);
    if (!completions.length) return note(`“${words[at]}” is not among this report's ${whole(facts.words.length)} words.`);
    return chips(completions.map((word) => link(word, "words", ...words.with(at, word))));
  }

  function update(event) {
    const words = fields.map((input) => spelled(input.value)).filter(Boolean);
    const known = words.filter((word) => ids.has(word)).map((word) => ids.get(word));
    if (event) history.replaceState(null, "", address("words", ...words));
    const examples = facts.words.filter((_, id) => id % 40 === 0 && id >= facts.words.length / 100).slice(0, 20);
    const shown = [
      !words.length && chips(examples.map(wordLink)),
      words.map((word, at) => !ids.has(word) && suggestions(words, at)),
      known.length === 2 ? twoWords(known) : known.map(oneWord),
    ];
    results.replaceChildren(element("div", "", shown));
  }

  update();
  return [element("div", "fields", fields), results];
}
