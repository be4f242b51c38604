// What one agent has learned in a scope: core rules, provisional habits and facts.
import { get, post, remove } from "../api.js";
import {
  Action,
  Badge,
  Field,
  Form,
  Loaded,
  asText,
  html,
  link,
  useLoad,
  usePages,
  when,
} from "../ui.js";
import { useState } from "../vendor/libraries.js";
import { useAgents } from "./sessions.js";

const none = (words) => html`<p class="quiet">${words}</p>`;

export function Habits({ scope }) {
  const agents = useAgents();
  const [chosen, choose] = useState();
  const whose = { agent: chosen ?? agents[0], scope };
  const habits = useLoad(() => get("/v1/habits", whose), [whose]);
  const facts = usePages((cursor) => get("/v1/facts", { ...whose, cursor }), [whose]);
  const rules = (version, where) =>
    version.rules.map(
      ({ id, text }) => html`
        <li key=${id}>
          <span class="words"
            >${text} ${where.all_scopes && html`<${Badge} is="all scopes" />`}</span
          >
          <span class="row small"
            ><${Action}
              label=${`Remove rule ${id}`}
              does=${() => remove(`/v1/habits/core/rules/${id}`, where)}
              then=${habits.reload}
              >Remove<//
            ></span
          >
        </li>
      `,
    );
  return html`
    <h1>Habits and facts</h1>
    <div class="row">
      <${Field}
        label="Agent"
        as="select"
        value=${whose.agent}
        onChange=${({ target }) => choose(target.value)}
      >
        ${agents.map((name) => html`<option>${name}</option>`)}
      <//>
    </div>
    <${Loaded} from=${habits}
      >${({ core, core_all_scopes, provisional }) => html`
        <section class="card">
          <h2>Core rules</h2>
          ${none("These are in every prompt, and only a person changes them.")}
          <ul class="rows">
            ${rules(core_all_scopes, { agent: whose.agent, all_scopes: true })}${rules(core, whose)}
          </ul>
          <${Form}
            class="row"
            does=${({ text }) => post("/v1/habits/core", { ...whose, text })}
            then=${habits.reload}
          >
            <${Field} label="New rule" name="text" required /><button>Add</button>
            ${core.version > 0 && html`<${Action} does=${() => post("/v1/habits/core/undo", whose)} then=${habits.reload}>Undo the last change<//>`}
          <//>
        </section>
        <section class="card">
          <h2>Provisional habits</h2>
          ${provisional.length === 0 && none("None. Correct a reply, and it appears here.")}
          ${provisional.map((habit) => html`<${Habit} key=${habit.id} habit=${habit} then=${habits.reload} />`)}
        </section>
      `}<//
    >
    <section class="card">
      <h2>Facts</h2>
      <${Loaded} from=${facts}
        >${(items) => html`
          ${items.length === 0 && none("The agent has stored none.")}
          <ul class="rows">
            ${items.map(
              ({ key, value }) => html`
                <li key=${key}>
                  <span class="words"><strong>${key}</strong> ${asText(value)}</span>
                  <span class="row small"
                    ><${Action}
                      label=${`Forget ${key}`}
                      then=${facts.reload}
                      does=${() => confirm(`Forget ${key}?`) && remove("/v1/facts", { ...whose, key })}
                      >Forget<//
                    ></span
                  >
                </li>
              `,
            )}
          </ul>
          ${facts.more}
        `}<//
      >
    </section>
  `;
}

/** The words in the box are exactly those that become a rule. */
export function Habit({ habit: { id, agent, scope, text, evidence, expires_at }, then }) {
  const path = `/v1/habits/provisional/${encodeURIComponent(id)}`;
  const approve = (fields) =>
    post(`${path}/approve`, { agent, scope, text: fields.text, all_scopes: "all" in fields });
  return html`
    <${Form} class="gate" does=${approve} then=${then}>
      <${Field} label="Rule" as="textarea" name="text" defaultValue=${text} required />
      ${evidence.map(
        (each) => html`
          <blockquote>
            ${each.quote}
            <a class="quiet" href=${link("session", { id: each.session, at: each.event })}
              >${when(each.at)}</a
            >
          </blockquote>
        `,
      )}
      ${none(`It fades by ${when(expires_at)} unless it is seen again.`)}
      <div class="row">
        <button class="primary">Make it a rule</button>
        <label><input type="checkbox" name="all" /> in all scopes</label>
        <${Action} does=${() => remove(path, { agent, scope })} then=${then}>Dismiss<//>
      </div>
    <//>
  `;
}
