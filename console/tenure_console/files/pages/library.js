// A scope's documents: adding, pinning and searching them.
import { get, post, put, remove, upload } from "../api.js";
import { Passage } from "../markdown.js";
import { Action, Badge, Empty, Field, Form, Loaded, counted, html, usePages } from "../ui.js";
import { useState } from "../vendor/libraries.js";

export function Library({ scope }) {
  const documents = usePages((cursor) => get("/v1/documents", { scope, cursor }), [scope]);
  const row = ({ name, characters, pinned, shared, expires }) => html`
    <li key=${name}>
      <span
        >${name} ${pinned && html`<${Badge} is="pinned" />`}
        ${shared && html`<${Badge} is="shared" />`}</span
      >
      <span class="row small">
        <span class="quiet"
          >${counted(characters, "character")}${expires && `, until ${expires}`}</span
        >
        ${
          !shared &&
          html`
            <${Action}
              label=${`${pinned ? "Unpin" : "Pin"} ${name}`}
              then=${documents.reload}
              does=${() => put("/v1/documents/use", { scope, name, pinned: !pinned })}
              >${pinned ? "Unpin" : "Pin"}<//
            >
            <${Action}
              label=${`Remove ${name}`}
              then=${documents.reload}
              does=${() => confirm(`Remove ${name}?`) && remove("/v1/documents", { scope, name })}
              >Remove<//
            >
          `
        }
      </span>
    </li>
  `;
  return html`
    <h1>Library</h1>
    <${Drop} scope=${scope} then=${documents.reload} />
    <${Search} scope=${scope} />
    <h2>Documents</h2>
    <${Loaded} from=${documents}
      >${(items) => html`
        ${items.length === 0 && html`<${Empty}>No documents yet. A pinned one is in every prompt, and the rest are searched.<//>`}
        <ul class="rows">
          ${items.map(row)}
        </ul>
        ${documents.more}
      `}<//
    >
  `;
}

function Drop({ scope, then }) {
  const [outcomes, setOutcomes] = useState({});
  async function add(files) {
    const say = (file, words) => setOutcomes((old) => ({ ...old, [file.name]: words }));
    for (const file of files) {
      say(file, "reading…");
      say(
        file,
        await upload(scope, file).then(
          ({ status }) => status,
          ({ message }) => message,
        ),
      );
      then();
    }
  }
  const dropped = (event) => {
    event.preventDefault();
    add([...event.dataTransfer.files]);
  };
  const chosen = ({ target }) => {
    add([...target.files]);
    target.value = "";
  };
  return html`
    <div class="empty drop" onDragOver=${(event) => event.preventDefault()} onDrop=${dropped}>
      <${Field}
        label="Drop or choose PDF, Word, PowerPoint, Excel, CSV, HTML, Markdown or text files"
        type="file"
        multiple
        onChange=${chosen}
      />
      <div role="status">
        ${Object.entries(outcomes).map(([name, words]) => html`<div>${name}: ${words}</div>`)}
      </div>
    </div>
  `;
}

function Search({ scope }) {
  const [found, setFound] = useState();
  const [label, open] = useState();
  return html`
    <${Form}
      class="row"
      keeps
      does=${({ query }) => post("/v1/documents/search", { scope, query })}
      then=${setFound}
    >
      <${Field} label="Search the documents" type="search" name="query" required /><button>
        Search
      </button>
    <//>
    ${found?.lacked?.map((sentence) => html`<p class="alert">${sentence}</p>`)}
    ${found?.items.length === 0 && html`<p role="status">Nothing matches.</p>`}
    ${found?.items.map(
      (hit) => html`
        <div class="card">
          <button type="button" class="citation" onClick=${() => open(hit.label)}>
            ${hit.document}${hit.page && `, ${hit.page}`}
          </button>
          <div class="words">${hit.text}</div>
        </div>
      `,
    )}
    ${label && html`<${Passage} label=${label} scope=${scope} onClose=${() => open()} />`}
  `;
}
