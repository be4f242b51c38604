// A session's events as a conversation. A type that is not known here is left out.
import { post } from "./api.js";
import { Markdown } from "./markdown.js";
import { Code, Field, Form, asText, html, link, when } from "./ui.js";
import { useState } from "./vendor/libraries.js";

export function Conversation({ session, events, marked }) {
  const results = new Map(
    events.filter((each) => each.type === "tool_result").map((each) => [each.call, each]),
  );
  return events.map((event) => {
    const shown = content(event, session, results);
    return (
      shown &&
      html`<div key=${event.seq} class=${event.seq === marked ? "event marked" : "event"}>
        ${shown}
      </div>`
    );
  });
}

const note = (...words) => html`<p class="quiet">${words}</p>`;

function content(event, session, results) {
  switch (event.type) {
    case "message":
      return html`<div class="said">
        <div class="quiet">${event.by ?? "A person"} · ${when(event.at)}</div>
        ${event.text}
      </div>`;
    case "model_reply":
      // The words that end a turn are shown with its end.
      return (
        event.stop_reason === "tool_use" &&
        event.content.map((block) =>
          block.type === "text"
            ? html`<${Markdown} text=${block.text} scope=${session.scope} />`
            : block.type === "tool_use" &&
              html`<${ToolCall} call=${block} result=${results.get(block.id)} />`,
        )
      );
    case "turn_ended":
      return event.reply != null && html`<${Reply} event=${event} session=${session} />`;
    case "gate_answered":
      return (
        !event.answer.message &&
        note(
          event.answer.rejected ? "Rejected" : "Answered",
          event.by && ` by ${event.by}`,
          event.answer.reason && `: ${event.answer.reason}`,
        )
      );
    case "memory_recorded":
      return event.items.map((item) => note(`Recorded (${item.kind}): ${item.text}`));
    case "child_started":
      return note(
        "Started ",
        html`<a href=${link("session", { id: event.session })}>${event.purpose}</a>`,
      );
    case "child_ended":
      return note(`${event.purpose}: ${event.status}`);
    case "task_ended":
      return note(`Task ${event.name}: ${event.error ?? "done"}`);
    case "notice":
    case "failed":
      return note(event.text ?? event.error);
    case "interrupted":
    case "cancelled":
    case "resumed":
      return note(`It was ${event.type}`, event.by && ` by ${event.by}`);
  }
}

const ToolCall = ({ call, result }) => html`
  <details class="call">
    <summary>
      <code>${call.name}</code>
      ${Object.values(call.input).find((each) => typeof each === "string")}${result?.is_error && " (failed)"}
    </summary>
    <${Code}>${asText(call.input)}<//>
    ${result && html`<${Code}>${result.text}<//>`}
  </details>
`;

function Reply({ event, session }) {
  const [verdict, setVerdict] = useState();
  const [isCorrecting, setCorrecting] = useState(false);
  const give = (fields) =>
    post("/v1/feedback", { verdict: "correct", ...fields, session: session.id, event: event.seq });
  const given = (example) => {
    setVerdict(example.verdict);
    setCorrecting(false);
  };
  return html`
    <div class="card reply">
      <${Markdown} text=${event.reply} scope=${session.scope} />
      <${Form} class="row small" does=${give} then=${given}>
        <button name="verdict" value="accept" aria-pressed=${verdict === "accept"}>Accept</button>
        <button name="verdict" value="reject" aria-pressed=${verdict === "reject"}>Reject</button>
        <button
          type="button"
          aria-pressed=${verdict === "correct"}
          onClick=${() => setCorrecting(!isCorrecting)}
        >
          Correct…
        </button>
        <a href=${link("why", { id: session.id, at: event.seq })}>Why did it say that?</a>
      <//>
      ${
        isCorrecting &&
        html`
          <${Form} class="row" does=${give} then=${given}>
            <${Field} label="What should it have said or done?" name="text" required /><button>
              Save
            </button>
          <//>
        `
      }
    </div>
  `;
}
