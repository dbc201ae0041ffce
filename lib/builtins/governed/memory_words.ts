/**
 * The words that memory is searched by. Many languages write a particle or an article as part of the word beside it, so
 * a word counts both as it stands and without them. That needs no dictionary, and a wrong guess only adds a weak match.
 */

/** It finds the words of Japanese and Chinese too, which have no spaces between them. */
const WORDS = new Intl.Segmenter("ja", { granularity: "word" });

const HANGUL = /^\p{Script=Hangul}+$/u;

/** Those of place and company may be followed by one of topic or focus, as in 에서는. */
const KOREAN_PARTICLES =
  /^(.+?)(?:들?(?:[이가을를]|(?:에서|에게서?|한테서?|께서?|에|으?로[서써]?|[와과]|하고|이?랑|부터|까지|보다|처럼)?[은는도만의]?|이?나|마다|조차|밖에|입니다|이다|이에요|예요))$/;

/** What Arabic and Hebrew put before a word, outermost first: a conjunction, a preposition and the article. */
const PROCLITICS = [
  /^[وف](?=...)/,
  /^[بكل](?=...)/,
  /^ا?ل(?=..)/,
  /^ו(?=...)/,
  /^כ?ש(?=...)/,
  /^[בכלמ](?=..)/,
  /^ה(?=..)/,
];

/** Both scripts may write their vowels or leave them out. */
const VOWEL_MARKS = /[\u0591-\u05BD\u05BF\u05C1\u05C2\u05C7\u0640\u064B-\u0652\u0670]/g;

/** French, Italian and Catalan, as in "l'eau" and "dell'acqua". */
const ELIDED = /^(?:[cdjlmnst]|qu|jusqu|lorsqu|puisqu|un|(?:a|da|de|ne|su|que)ll|quest)'(?=..)/;

export function wordsIn(text: string): string[] {
  const segments = Iterator.from(WORDS.segment(text.normalize("NFKC")));
  return segments.filter(({ isWordLike }) => isWordLike === true).map(({ segment }) => segment).toArray();
}

export function formsOf(written: string): string[] {
  // Lower case would give the Turkish İ a second dot.
  const word = written.replaceAll("İ", "i").toLowerCase().replaceAll("’", "'").replace(VOWEL_MARKS, "");
  const forms = new Set([word]);
  if (HANGUL.test(word)) forms.add(KOREAN_PARTICLES.exec(word)![1]);
  // English and Turkish put an ending after an apostrophe. What is left of "don't" is no word.
  else if (word.includes("'")) forms.add(word.replace(ELIDED, "").replace(/(?<=..)'(?!t$).*/, ""));
  else {
    let rest = word;
    for (const proclitic of PROCLITICS) forms.add(rest = rest.replace(proclitic, ""));
  }
  return [...forms];
}

/** Whether a word of a query also finds those that begin with it. A Korean syllable holds up to three letters. */
export function isWorthCompleting(term: string): boolean {
  return term.length > (HANGUL.test(term) ? 1 : 3);
}
