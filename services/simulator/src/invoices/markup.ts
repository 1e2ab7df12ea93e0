// Facts are cut out of the text, because a parser costs several times the simulator's whole budget per invoice.
// The text is Latin-1, a character a byte; only the values that are kept are decoded as UTF-8.

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };
const CONSTRUCT = /<!--[\s\S]*?(?:-->|$)|<!\[CDATA\[([\s\S]*?)(?:\]\]>|$)|<(\/?)([^\s<>/!?]+)(?:\s[^<>]*)?>/g;

/** The same document with no comments, CDATA, prefixes or attributes, so that a tag has one spelling. */
export function plainMarkup(text: string): string {
  return text.replace(CONSTRUCT, (_, cdata?: string, slash?: string, name?: string) => {
    if (name) return `<${slash}${name.slice(name.indexOf(':') + 1)}>`;
    return cdata ? escapeXml(cdata) : '';
  });
}

/** Finds an element in plain markup. It must not hold another of its own name. */
export class Tag {
  readonly #nameEnd: string;
  readonly #closing: string;

  constructor(name: string) {
    this.#nameEnd = `${name}>`;
    this.#closing = `/${name}>`;
  }

  /** The content of the first such element. */
  in(text: string | undefined): string | undefined {
    return text === undefined ? undefined : this.#contentAt(text, this.#opening(text, 0));
  }

  allIn(text: string): string[] {
    const contents: string[] = [];
    for (let at = this.#opening(text, 0); at >= 0; ) {
      const content = this.#contentAt(text, at);
      if (content === undefined) break;
      contents.push(content);
      at = this.#opening(text, at + this.#nameEnd.length + content.length);
    }
    return contents;
  }

  // A search that begins with '<' would stop at every tag.
  #opening(text: string, from: number): number {
    let at = text.indexOf(this.#nameEnd, from);
    while (at >= 0 && text[at - 1] !== '<') at = text.indexOf(this.#nameEnd, at + 1);
    return at;
  }

  #contentAt(text: string, at: number): string | undefined {
    const end = at < 0 ? -1 : text.indexOf(this.#closing, at);
    return end < 0 ? undefined : text.slice(at + this.#nameEnd.length, end - 1);
  }
}

/** An element's content as an `xsd:token`. The result is a copy, so it does not keep the whole invoice alive. */
export function tokenOf(content: string | undefined): string | undefined {
  if (content === undefined) return undefined;
  const text = Buffer.from(content, 'latin1').toString();
  if (!/[&\s]/.test(text)) return text;
  return text
    .replace(/&(?:#(x[0-9a-fA-F]{1,5}|\d{1,6})|(amp|lt|gt|quot|apos));/g, (_, code?: string, name?: string) =>
      code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES[name ?? ''] ?? ''),
    )
    .replace(/[ \t\r\n]+/g, ' ')
    .replace(/^ | $/g, '');
}

export function escapeXml(text: string): string {
  if (!/[&<>]/.test(text)) return text;
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
