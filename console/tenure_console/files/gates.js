// What a session waits for, and the ways to answer it.
import { post } from "./api.js";
import { Markdown } from "./markdown.js";
import { PlanEditor, StepList } from "./plan.js";
import { Action, Code, Field, Form, asText, html, when } from "./ui.js";
import { useState } from "./vendor/libraries.js";

const LIMITS = { max_tool_calls: "tool calls", tokens: "tokens", cost: "dollars" };

export function Gates({ session, then }) {
  const path = `/v1/sessions/${session.id}`;
  const gates = session.gates.filter((gate) => gate.kind !== "message");
  return html`
    ${
      session.status === "failed" &&
      html`
        <section class="gate">
          <h3>It failed</h3>
          <p>${session.error}</p>
          <${Action} primary does=${() => post(`${path}/resume`)} then=${then}>Try again<//>
        </section>
      `
    }
    ${gates.map((gate) => {
      const answer = (body) => post(`${path}/gates/${gate.id}`, body).catch(unlessAnswered);
      return html`
        <section class="gate" key=${gate.id}>
          <${KINDS[gate.kind] ?? Pause}
            payload=${gate.payload}
            scope=${session.scope}
            answer=${answer}
            then=${then}
          />
          ${gate.deadline && html`<p class="quiet">It takes its default answer at ${when(gate.deadline)}.</p>`}
        </section>
      `;
    })}
  `;
}

/** The gate leaves the page at the next look, so this is said where it stays in sight. */
function unlessAnswered(problem) {
  if (problem.status !== 409) throw problem;
  dispatchEvent(
    new CustomEvent("notice", { detail: `Your answer was not taken. ${problem.message}` }),
  );
}

function Verdict({ yes, answer, then, children }) {
  const [isRejecting, setRejecting] = useState(false);
  return html`
    <div class="row">
      <${Action} primary does=${() => answer({})} then=${then}>${yes}<//>
      ${children}
      <button
        type="button"
        aria-expanded=${isRejecting}
        onClick=${() => setRejecting(!isRejecting)}
      >
        Reject…
      </button>
    </div>
    ${
      isRejecting &&
      html`
        <${Form}
          class="row"
          does=${({ reason }) => answer({ rejected: true, reason })}
          then=${then}
        >
          <${Field} label="Reason" name="reason" /><button>Send rejection</button>
        <//>
      `
    }
  `;
}

function Plan({ payload, answer, then }) {
  const [isEditing, setEditing] = useState(false);
  return html`
    <h3>Approve the plan?</h3>
    ${
      isEditing
        ? html`<${PlanEditor}
            steps=${payload.steps}
            save=${(steps) => answer({ steps })}
            then=${then}
            onCancel=${() => setEditing(false)}
          />`
        : html`
            <${StepList} steps=${payload.steps} />
            <${Verdict} yes="Approve" answer=${answer} then=${then}>
              <button type="button" onClick=${() => setEditing(true)}>Edit</button>
            <//>
          `
    }
  `;
}

/** Characters that hide or reorder text are spelt out, so that what is approved is what runs. */
const exact = (value) =>
  asText(value).replace(/[^\P{C}\n\t]/gu, (hidden) => `\\u{${hidden.codePointAt(0).toString(16)}}`);

const Tool = ({ payload, ...rest }) => html`
  <h3>Run <code>${payload.tool}</code>?</h3>
  ${payload.possibly_done && html`<p class="alert">This call was cut off, and may have run already.</p>`}
  <dl>
    ${Object.entries(payload.input).map(
      ([name, value]) =>
        html`<dt>${exact(name)}</dt>
          <dd><${Code}>${exact(value)}<//></dd>`,
    )}
  </dl>
  <${Verdict} yes="Approve" ...${rest} />
`;

const Limit = ({ payload, ...rest }) => html`
  <h3>Go on past the limit?</h3>
  <p>It has used ${payload.used.toLocaleString()} ${LIMITS[payload.limit] ?? payload.limit}.</p>
  <${Verdict} yes="Go on" ...${rest} />
`;

function Pause({ payload, scope, answer, then }) {
  const shown = payload.error ?? payload.output;
  const parts = shown?.constructor === Object ? Object.entries(shown) : [["", shown]];
  const extra = payload.error ? "skip" : payload.step && "retry";
  const send = ({ field, words, flag }) =>
    answer({ ...(words && { [field || "feedback"]: words }), ...(flag && { [flag]: true }) });
  return html`
    <h3>Paused: ${payload.name}${payload.step && ` (${payload.step})`}</h3>
    ${parts.map(
      ([name, value]) =>
        value != null &&
        html`
          ${name && html`<div class="quiet">${name}</div>`}
          ${typeof value === "string" ? html`<${Markdown} text=${value} scope=${scope} />` : html`<${Code}>${asText(value)}<//>`}
        `,
    )}
    <${Form}
      does=${(fields) => (fields.json ? answer(JSON.parse(fields.json)) : send(fields))}
      then=${then}
    >
      <${Field} label="Feedback, if any" as="textarea" name="words" />
      ${
        !payload.step &&
        html`
          <details>
            <summary>The workflow expects other fields</summary>
            <${Field} label="The name of the field above" name="field" placeholder="feedback" />
            <${Field} label="Or the whole answer, as JSON" as="textarea" name="json" />
          </details>
        `
      }
      <div class="row">
        <button class="primary">${payload.error ? "Try again" : "Go on"}</button>
        ${extra && html`<button name="flag" value=${extra}>${extra === "skip" ? "Skip the step" : "Work it again"}</button>`}
      </div>
    <//>
  `;
}

const KINDS = { plan: Plan, tool: Tool, limit: Limit, pause: Pause };
