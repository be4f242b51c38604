// A scope's sessions, and starting one.
import { every, get, post } from "../api.js";
import { Badge, Empty, Field, Form, Loaded, html, link, useLoad, usePages, when } from "../ui.js";

/** The built-in researcher is there without being registered. */
export function useAgents() {
  const { data = [] } = useLoad(() => every("/v1/agents"), []);
  return [...new Set([...data.map((agent) => agent.name), "research"])];
}

export function Sessions({ scope }) {
  const sessions = usePages((cursor) => get("/v1/sessions", { scope, cursor, limit: 50 }), [scope]);
  const agents = useAgents();
  return html`
    <h1>Sessions</h1>
    <${Form}
      class="card"
      does=${(fields) => post("/v1/sessions", { ...fields, scope })}
      then=${({ id }) => location.assign(link("session", { id }))}
    >
      <${Field} label="Question" as="textarea" name="message" required />
      <div class="row">
        <${Field} label="Agent" as="select" name="agent" key=${agents.join()}
          >${agents.map((name) => html`<option>${name}</option>`)}<//
        >
        <button class="primary">Start</button>
      </div>
    <//>
    <${Loaded} from=${sessions}
      >${(items) => html`
        ${items.length === 0 && html`<${Empty}>No session yet. The researcher answers from the documents in the library.<//>`}
        <ul class="rows">
          ${items.map(
            (session) => html`
              <li>
                <a href=${link("session", { id: session.id })}>${session.title || session.id}</a>
                <span class="quiet"
                  >${session.agent} · ${when(session.updated_at)} <${Badge} is=${session.status}
                /></span>
              </li>
            `,
          )}
        </ul>
        ${sessions.more}
      `}<//
    >
  `;
}
