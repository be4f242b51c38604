// The ledger as a timeline, and the view that agents are given, on any date.
import { get, post } from "../api.js";
import {
  Badge,
  Dialog,
  Empty,
  Field,
  Form,
  Loaded,
  html,
  link,
  useLoad,
  usePages,
  when,
} from "../ui.js";
import { useState } from "../vendor/libraries.js";

const KINDS = ["decision", "question", "phase", "constraint", "structure", "context"];
const SHOWS = {
  Everything: {},
  "Open questions": { status: "open" },
  Decisions: { kind: "decision" },
  Reversals: { kind: "reversal" },
  Phases: { kind: "phase" },
};
const LINKS = {
  reverses: "What it reversed",
  resolves: "The question",
  corrects: "What it corrected",
  reversed_by: "Its reversal",
  resolved_by: "The answer",
  corrected_by: "Its correction",
};

export function Engagement({ scope }) {
  const [filter, setFilter] = useState({ show: "Everything" });
  const { as_of, contains, show } = filter;
  const [opened, open] = useState();
  const query = { scope, as_of, contains, ...SHOWS[show], order: "newest", limit: 100 };
  const entries = usePages((cursor) => get("/v1/memory/entries", { ...query, cursor }), [query]);
  const view = useLoad(() => get("/v1/memory", { scope, as_of }), [scope, as_of]);
  const record = (entry) => post("/v1/memory/entries", { scope, entries: [entry] });
  const recorded = () => {
    entries.reload();
    view.reload();
  };
  const narrow = ({ target }) => setFilter((old) => ({ ...old, [target.name]: target.value }));
  return html`
    <h1>${scope}</h1>
    <div class="row" onChange=${narrow}>
      <${Field} label="Search" type="search" name="contains" />
      <${Field} label="Show" as="select" name="show"
        >${Object.keys(SHOWS).map((name) => html`<option>${name}</option>`)}<//
      >
      <${Field} label="As it stood on" type="date" name="as_of" />
    </div>
    <div class="columns">
      <div>
        <${Form}
          class="card row"
          does=${({ date, ...entry }) => record({ ...entry, date: date || undefined })}
          then=${recorded}
        >
          <${Field} label="Kind" as="select" name="kind"
            >${KINDS.map((kind) => html`<option>${kind}</option>`)}<//
          >
          <${Field} label="New entry" name="text" required />
          <${Field} label="Date, if not today" type="date" name="date" />
          <button class="primary">Record</button>
        <//>
        <${Loaded} from=${entries}
          >${(items) => html`
            ${items.length === 0 && html`<${Empty}>No entries here. Record one, or state a decision in a session.<//>`}
            <ol class="timeline" aria-label="Timeline">
              ${items.map((entry) => html`<${Entry} key=${entry.id} entry=${entry} open=${open} />`)}
            </ol>
            ${entries.more}
          `}<//
        >
      </div>
      <aside class="card" aria-label="The view">
        <h2>What agents are told${as_of && ` on ${as_of}`}</h2>
        <${Loaded} from=${view}
          >${({ text }) => html`<div class="view" tabindex="0">${text || "Nothing yet."}</div>`}<//
        >
      </aside>
    </div>
    ${opened && html`<${Thread} id=${opened} scope=${scope} as_of=${as_of} record=${record} then=${recorded} onClose=${() => open()} />`}
  `;
}

const Entry = ({ entry, open, children }) => html`
  <li data-kind=${entry.kind} data-is=${entry.status}>
    <div class="quiet">
      ${entry.date} · ${entry.kind}
      ${entry.status !== "standing" && html`<${Badge} is=${entry.status} />`}
    </div>
    ${open ? html`<button type="button" class="plain words" onClick=${() => open(entry.id)}>${entry.text}</button>` : html`<div class="words">${entry.text}</div>`}
    ${
      open &&
      Object.entries(LINKS).map(([field, words]) =>
        [entry[field] ?? []]
          .flat()
          .map(
            (id) => html`
              <button type="button" class="citation" onClick=${() => open(id)}>${words}</button>
            `,
          ),
      )
    }
    ${children}
  </li>
`;

const Source = ({ entry: { quote, speaker, source, recorded_at, recorded_by } }) => html`
  ${quote && html`<blockquote>${quote}</blockquote>`}
  <div class="quiet">
    ${speaker && `Said by ${speaker}. `}Recorded
    ${when(recorded_at)}${recorded_by && ` by ${recorded_by}`}.${" "}
    ${source && html`<a href=${link("session", { id: source.session, at: source.events[0] })}>See the conversation</a>`}
  </div>
`;

function Thread({ id, scope, as_of, record, then, onClose }) {
  const found = useLoad(() => get("/v1/memory/entries/one", { scope, id, as_of }), [id]);
  const changed = () => {
    found.reload();
    then();
  };
  const follow = (verb, label, fields) => html`
    <${Form} class="row" does=${({ text }) => record({ ...fields, text })} then=${changed}>
      <${Field} label=${label} name="text" required /><button>${verb}</button>
    <//>
  `;
  return html`
    <${Dialog} title="An entry and its history" onClose=${onClose}>
      <${Loaded} from=${found}
        >${(entry) => html`
          <ol class="timeline">
            ${entry.thread.entries.map((each) => html`<${Entry} entry=${each}><${Source} entry=${each} /><//>`)}
          </ol>
          ${entry.status === "open" && follow("Resolve", "The answer", { kind: "decision", resolves: id })}
          ${entry.status === "standing" && entry.kind !== "phase" && follow("Reverse", "What holds now", { kind: "reversal", reverses: id })}
        `}<//
      >
    <//>
  `;
}
