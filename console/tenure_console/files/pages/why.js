// The layers of one turn's prompt, as its log recorded them.
import { get } from "../api.js";
import { Empty, Loaded, counted, html, link, useLoad, when } from "../ui.js";

const ABOUT = {
  base: "Standing instructions",
  reference: "Pinned and retrieved documents",
  core: "Rules that a person approved",
  engagement: "The ledger's view, and entries and talk that matched",
  provisional: "Habits that are still tentative",
  feedback: "The nearest judged replies",
  working: "The plan and the agent's notes",
};

async function assemblyBefore(id, at) {
  let cursor;
  do {
    const page = await get(`/v1/sessions/${encodeURIComponent(id)}/events`, {
      before: at,
      limit: 50,
      cursor,
    });
    const found = page.items.find((event) => ["context", "turn_started"].includes(event.type));
    if (found) return found;
    cursor = page.next;
  } while (cursor);
  return {};
}

export function Why({ id, at }) {
  const assembly = useLoad(() => assemblyBefore(id, at), [id, at]);
  return html`
    <h1>Why did it say that?</h1>
    <p><a href=${link("session", { id })}>Back to the session</a></p>
    <${Loaded} from=${assembly}
      >${({ layers, at: moment }) =>
        !layers
          ? html`<${Empty}>This turn has no record of its prompt.<//>`
          : html`
              <p class="quiet">
                Beside the recent messages, this went into the prompt at ${when(moment)}.
              </p>
              <div class="bar" aria-hidden="true">
                ${layers.map(({ name, chars }) => chars > 0 && html`<span data-layer=${name} title=${name} style=${{ flexGrow: chars }} />`)}
              </div>
              ${layers.map((layer) => html`<${Layer} ...${layer} />`)}
            `}<//
    >
  `;
}

const Layer = ({
  name,
  chars = 0,
  budget,
  count = 0,
  items = [],
  previews = [],
  left_out = [],
  lacked = [],
}) => html`
  <section class="card" aria-label=${name}>
    <div class="row spread">
      <h2>
        <span class="swatch" data-layer=${name} /> ${name} <span class="quiet">${ABOUT[name]}</span>
      </h2>
      <span class="quiet"
        >${counted(chars, "character")}${budget != null && ` of ${budget.toLocaleString()}`}</span
      >
    </div>
    ${budget > 0 && html`<div class="bar thin" aria-hidden="true"><span data-layer=${name} style=${{ width: `${(100 * chars) / budget}%` }} /></div>`}
    ${
      count > 0 &&
      html`
        <ul>
          ${items.map((item, place) => html`<li><code>${item}</code> ${previews[place]}</li>`)}
          ${count > items.length && html`<li>and ${count - items.length} more</li>`}
        </ul>
      `
    }
    ${left_out.map((each) => html`<p><strong>Left out:</strong> ${each.count}, ${each.why} <span class="quiet">${each.ids?.join(", ")}</span></p>`)}
    ${lacked.map((sentence) => html`<p class="alert">${sentence}</p>`)}
  </section>
`;
