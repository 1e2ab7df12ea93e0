// libxml2-wasm's classes build a parser, a wrapper and a finalizer for each document and node. This file uses
// the binding beneath them, where a node is an address that is good only until its document is freed.
import {
  XmlNodeStruct,
  XmlNodeType,
  XmlNsStruct,
  xmlCtxtSetErrorHandler,
  xmlDocGetRootElement,
  xmlFreeDoc,
  xmlFreeParserCtxt,
  xmlNewParserCtxt,
  xmlNodeGetContent,
  xmlReadMemory,
} from 'libxml2-wasm/lib/libxml2.mjs';
import { problemHandler, takeProblems, type XmlProblem } from './xml-problems.ts';

/** 0 is no element: it has no children and no text. */
export type Element = number;

export interface Tree {
  document: number;
  root: Element;
  problems: XmlProblem[];
}

const RECOVER = 1 << 0;
const NOBLANKS = 1 << 8;
const NONET = 1 << 11;
const COMPACT = 1 << 16;
const IGNORE_ENC = 1 << 21;
const BIG_LINES = 1 << 22;
const NO_XXE = 1 << 23;
const ALWAYS = NONET | NO_XXE | IGNORE_ENC | COMPACT | BIG_LINES;
const MODES = {
  exact: ALWAYS,
  /** Skips indentation. Beside a comment or CDATA section it would skip part of a value too. */
  plain: ALWAYS | NOBLANKS,
  /** Keeps what it can of a broken document. */
  salvage: ALWAYS | RECOVER,
};

export type ParseMode = keyof typeof MODES;

/** A parser remembers every name that it has met, so it is replaced after this much input. */
const PARSER_LIFE_BYTES = 2_000_000;

let parser = 0;
let parsedBytes = 0;

function parserFor(sizeBytes: number): number {
  if (!parser || parsedBytes > PARSER_LIFE_BYTES) {
    xmlFreeParserCtxt(parser);
    parser = xmlNewParserCtxt();
    xmlCtxtSetErrorHandler(parser, problemHandler, 0);
    parsedBytes = 0;
  }
  parsedBytes += sizeBytes;
  return parser;
}

/** Parses UTF-8 into a document that is the caller's to keep or free, or 0. */
export function parseDocument(bytes: Uint8Array, mode: ParseMode = 'plain'): number {
  return xmlReadMemory(parserFor(bytes.length), bytes, null, null, MODES[mode]);
}

/** Parses UTF-8 and frees the tree once `read` returns. */
export function withTree<T>(bytes: Uint8Array, mode: ParseMode, read: (tree: Tree) => T): T {
  const document = parseDocument(bytes, mode);
  try {
    return read({ document, root: xmlDocGetRootElement(document), problems: takeProblems() });
  } finally {
    xmlFreeDoc(document);
  }
}

function elementFrom(first: number): Element {
  let node = first;
  while (node && XmlNodeStruct.type(node) !== XmlNodeType.XML_ELEMENT_NODE) node = XmlNodeStruct.next(node);
  return node;
}

export function firstChild(parent: Element): Element {
  return parent && elementFrom(XmlNodeStruct.children(parent));
}

export function nextSibling(element: Element): Element {
  return element && elementFrom(XmlNodeStruct.next(element));
}

export const localName: (element: Element) => string = XmlNodeStruct.name_;

/** `first` itself or its next sibling of that local name. */
export function seek(first: Element, name: string): Element {
  let element = first;
  while (element && localName(element) !== name) element = nextSibling(element);
  return element;
}

export function child(parent: Element, name: string): Element {
  return seek(firstChild(parent), name);
}

export function namespaceOf(element: Element): string {
  const namespace = XmlNodeStruct.namespace(element);
  return namespace ? XmlNsStruct.href(namespace) : '';
}

export function lineOf(element: Element): number {
  return XmlNodeStruct.line(element) & 0xffff;
}

/** The element's text with white space collapsed, as in `xsd:token`. */
export function tokenOf(element: Element): string {
  const text = element ? xmlNodeGetContent(element) : '';
  return /[ \t\r\n]/.test(text) ? text.replace(/[ \t\r\n]+/g, ' ').replace(/^ | $/g, '') : text;
}
