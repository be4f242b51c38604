// Markdown as elements. No text ever becomes HTML, and no image is ever fetched.
import { get } from "./api.js";
import { Code, Dialog, Loaded, html, useLoad } from "./ui.js";
import { Marked, h, useState } from "./vendor/libraries.js";

const LABEL =
  /^\[([^[\]\n]{1,3000}?)(?:, ((?:page|slide) \d+))?, (lines? \d+(?:[-–]\d+)?) @[0-9a-f]{6,32}\]/;
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: " " };
const WRAPPERS = {
  paragraph: "p",
  strong: "strong",
  em: "em",
  del: "del",
  blockquote: "blockquote",
};

const citation = {
  name: "citation",
  level: "inline",
  tokenizer(source) {
    const found = LABEL.exec(source);
    return found
      ? { type: "citation", raw: found[0], text: `${found[1]}, ${found[2] ?? found[3]}` }
      : undefined;
  },
};
const parser = new Marked({ extensions: [citation] });

export function Markdown({ text, scope }) {
  const [parsed] = useState(() => new Map());
  if (!parsed.has(text)) parsed.set(text, parser.lexer(text));
  const [label, open] = useState();
  return html`
    <div class="markdown">${elements(parsed.get(text), open)}</div>
    ${label && html`<${Passage} label=${label} scope=${scope} onClose=${() => open()} />`}
  `;
}

export function Passage({ label, scope, onClose }) {
  const passage = useLoad(() => get("/v1/documents/passage", { scope, label }), [label]);
  return html`
    <${Dialog} title=${passage.data?.document ?? "Passage"} onClose=${onClose}>
      <${Loaded} from=${passage}
        >${(found) => html`
          <p class="quiet">
            ${found.page && `${found.page}, `}lines ${found.first_line}–${found.last_line}
            ${found.standing !== "current" && ` of a version that has been ${found.standing}`}
          </p>
          <${Code}>${found.text}<//>
        `}<//
      >
    <//>
  `;
}

const elements = (tokens, open) => tokens.map((token) => element(token, open));

function element(token, open) {
  const inner = (parent = token) => elements(parent.tokens, open);
  const row = (tag) => (cells) =>
    h(
      "tr",
      null,
      cells.map((cell) => h(tag, null, inner(cell))),
    );
  if (WRAPPERS[token.type]) return h(WRAPPERS[token.type], null, inner());
  switch (token.type) {
    case "citation":
      return html`<button type="button" class="citation" onClick=${() => open(token.raw)}>
        ${token.text}
      </button>`;
    case "text":
      return token.tokens
        ? inner()
        : token.text.replace(/&(#?\w+);/g, (all, name) =>
            Object.hasOwn(ENTITIES, name) ? ENTITIES[name] : all,
          );
    case "escape":
      return token.text;
    case "heading":
      return h(`h${Math.min(token.depth + 2, 6)}`, null, inner());
    case "list":
      return h(
        token.ordered ? "ol" : "ul",
        { start: token.start || undefined },
        token.items.map((item) => h("li", null, inner(item))),
      );
    case "table":
      return html`<div class="scrolls" tabindex="0">
        <table>
          <thead>
            ${row("th")(token.header)}
          </thead>
          <tbody>
            ${token.rows.map(row("td"))}
          </tbody>
        </table>
      </div>`;
    case "code":
      return html`<${Code}>${token.text}<//>`;
    case "codespan":
      return citation.tokenizer(token.text)?.raw === token.text
        ? element(citation.tokenizer(token.text), open)
        : h("code", null, token.text);
    case "link":
      return /^(https?:\/\/|mailto:)/i.test(token.href)
        ? html`<a href=${token.href} title=${token.href} target="_blank" rel="noreferrer"
            >${inner()}</a
          >`
        : token.raw;
    case "br":
    case "hr":
      return h(token.type);
    case "space":
    case "def":
      return null;
    default:
      return token.raw;
  }
}
