// The report's data: JSON, a line feed, then columns of whole numbers as planes of bytes.

let facts, ids, exampleOf;
const columns = new Map();

async function load() {
  const text = atob(document.getElementById("data").textContent);
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let start = bytes.indexOf(10) + 1;
  facts = JSON.parse(new TextDecoder().decode(bytes.subarray(0, start)));
  for (const [name, length, width] of facts.columns) {
    columns.set(name, { length, width, bytes: bytes.subarray(start, (start += length * width)) });
  }
  ids = new Map(facts.words.map((word, id) => [word, id]));
  exampleOf = new Map(facts.examples);
}

function valueAt(name, row) {
  const { length, width, bytes } = columns.get(name);
  let value = 0;
  for (let plane = width - 1; plane >= 0; plane--) value = value * 256 + bytes[plane * length + row];
  return value;
}

// A word's rows of one kind, such as "neighbours".
function listOf(kind, id) {
  const lengths = columns.get(`${kind}.lengths`);
  if (!lengths) return [];
  let total = 0;
  lengths.ends ??= facts.words.map((_, word) => (total += valueAt(`${kind}.lengths`, word)));
  const names = [...columns.keys()].filter((name) => name.startsWith(`${kind}.`) && name !== `${kind}.lengths`);
  const rows = [];
  for (let row = lengths.ends[id - 1] ?? 0; row < lengths.ends[id]; row++) {
    rows.push(Object.fromEntries(names.map((name) => [name.slice(kind.length + 1), valueAt(name, row)])));
  }
  return rows;
}

function spelled(typed) {
  const word = typed.trim().normalize("NFC").replace(/\s+/g, " ");
  return ids.has(word) || !facts.tokeniser.lowercase
    ? word
    : word.replaceAll("İ", "i").toLowerCase().replaceAll("’", "'");
}
