// Ranks the quick jump's places against what was typed. The server sends them (ui/console/jump/).

/** @typedef {{title: string, detail: string, glyph: string, to: string}} Result */
/** Words by rank, best first. Each has a space before and after it.
 * @typedef {string[]} Ranks */

// What a typed word earns when it begins a word of each rank: title, synonyms and contents.
const POINTS = [8, 4, 1];
const SHORTEST_INSIDE_A_WORD = 3;

/** Lower case, with no accents and no punctuation.
 * @type {(text: string) => string[]} */
const wordsOf = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[\p{L}\p{N}\p{So}]+/gu) ?? [];

/** @type {(...texts: string[]) => Ranks} */
const ranked = (...texts) => texts.map((text) => ` ${wordsOf(text).join(" ")} `);

/** @param {any} place */
const withRanks = (place) => ({ ...place, ranks: ranked(place.title, place.synonyms, place.contents) });

/** Splits every name into words once, and not at each key.
 * @param {any} sent */
export const indexed = ({ pages, kinds }) => ({
  pages: pages.map(withRanks),
  kinds: kinds.map((/** @type {any} */ kind) => ({
    ...kind,
    sections: kind.sections.map(withRanks),
    records: kind.records.map((/** @type {any} */ record) => ({ ...record, ranks: ranked(record.title, "", kind.words) })),
  })),
});

/** @type {(word: string, ranks: Ranks) => number} */
function points(word, ranks) {
  const rank = ranks.findIndex((words) => words.includes(` ${word}`));
  if (rank >= 0) return POINTS[rank] * (ranks[rank].includes(` ${word} `) ? 1.25 : 1);
  // Also serves scripts that put no spaces between words.
  const mayBeInside = word.length >= SHORTEST_INSIDE_A_WORD || /\P{ASCII}/u.test(word);
  return mayBeInside && ranks[0].includes(word) ? 0.5 : 0;
}

/** Zero unless every word is found.
 * @type {(each: number[]) => number} */
const total = (each) => (each.includes(0) ? 0 : each.reduce((sum, one) => sum + one, 0));

/** Best first. Ties keep the order of pages, records, sections.
 * @type {(index: any, typed: string) => Result[]} */
export function matches({ pages, kinds }, typed) {
  /** @type {(page: any) => Result} */
  const asPage = (page) => ({ ...page, glyph: "page" });
  if (!typed.trim()) return pages.map(asPage);
  const words = wordsOf(typed);
  /** @type {(place: any) => number[]} */
  const earned = ({ ranks }) => words.map((word) => points(word, ranks));
  /** @type {[number, Result][][]} */
  const [ofPages, ofRecords, ofSections] = [[], [], []];
  for (const page of pages) ofPages.push([total(earned(page)), asPage(page)]);
  for (const { label, glyph, records, sections } of kinds) {
    const touched = sections.map((/** @type {any} */ one) => [one, earned(one)]).filter((/** @type {any} */ [, each]) => each.some(Boolean));
    for (const record of records) {
      const own = earned(record);
      ofRecords.push([total(own), { title: record.title, to: record.to, detail: label, glyph }]);
      // A section is offered when it explains a word better than its record's name does, as in "hours shop".
      for (const [section, each] of touched) {
        if (!own.some((one, at) => each[at] > one)) continue;
        const score = total(own.map((one, at) => Math.max(one, each[at])));
        if (score) ofSections.push([score, { title: section.title, to: record.to + section.to, detail: `${record.title} · ${label}`, glyph: "section" }]);
      }
    }
  }
  const found = [...ofPages, ...ofRecords, ...ofSections].filter(([score]) => score);
  return found.sort(([a], [b]) => b - a).map(([, result]) => result);
}
