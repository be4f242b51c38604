// One session as it happens. It opens at its end, or at the event `at`.
import { get, post } from "../api.js";
import { Conversation } from "../conversation.js";
import { Gates } from "../gates.js";
import { PlanGraph, StepList } from "../plan.js";
import {
  Action,
  Badge,
  Code,
  Field,
  Form,
  Loaded,
  asText,
  counted,
  html,
  link,
  useLoad,
} from "../ui.js";
import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";

const PAGE = 100;
const PAUSES = { running: 700, waiting: 2500, failed: 2500 };

export function Session({ id, at }) {
  const path = `/v1/sessions/${encodeURIComponent(id)}`;
  const [known] = useState(() => new Map());
  const read = async (query) => {
    const { items } = await get(`${path}/events`, { limit: PAGE, ...query });
    for (const event of items) known.set(event.seq, event);
  };
  const inOrder = () => [...known.values()].sort((one, other) => one.seq - other.seq);
  const live = useLoad(
    async () => {
      const session = await get(path);
      const last = inOrder().at(-1)?.seq;
      if (!last) await read({ before: at ? Number(at) + PAGE / 2 : session.seq + 1 });
      else if (last < session.seq && !at) await read({ after: last, limit: 1000 });
      return { session, events: inOrder() };
    },
    [id],
    ({ session, events }) => (!at && events.at(-1)?.seq < session.seq ? 1 : PAUSES[session.status]),
  );
  useFollowing(live.data, at);
  return html`<${Loaded} from=${live}
    >${({ session, events }) => {
      const isOpen = !["completed", "cancelled"].includes(session.status);
      const isBehind = at && events.at(-1)?.seq < session.seq;
      const tokens = Object.values(session.usage).reduce((sum, count) => sum + count, 0);
      const cancel = () => confirm("End this session for good?") && post(`${path}/cancel`);
      return html`
        <h1>${session.title || "A new session"}</h1>
        <div class="columns">
          <div>
            <h2 class="unseen">Conversation</h2>
            ${events[0]?.seq > 1 && html`<${Action} does=${() => read({ before: events[0].seq })} then=${live.reload}>Show earlier<//>`}
            <${Conversation} session=${session} events=${events} marked=${Number(at)} />
            ${isBehind && html`<p><a href=${link("session", { id })}>Go to the end</a></p>`}
            ${
              session.output != null &&
              html`<h3>Output</h3>
                <${Code}>${asText(session.output)}<//>`
            }
            <p class="quiet" role="status">${session.status === "running" && "Working…"}</p>
            <${Gates} session=${session} then=${live.reload} />
            ${
              isOpen &&
              session.kind === "agent" &&
              !isBehind &&
              html`
                <${Form}
                  class="row"
                  does=${(fields) => post(`${path}/messages`, fields)}
                  then=${live.reload}
                >
                  <${Field}
                    label="Message"
                    as="textarea"
                    name="text"
                    required
                    onKeyDown=${sendOnEnter}
                  />
                  <button class="primary">Send</button>
                <//>
              `
            }
          </div>
          <aside class="card" aria-label="About this session">
            <p>
              <${Badge} is=${session.status} /> ${session.agent} in
              <a href=${link("engagement", { scope: session.scope })}>${session.scope}</a>
            </p>
            <p class="quiet">
              ${session.model && `${session.model} · `}${counted(tokens, "token")} · about
              $${session.cost.toFixed(2)}
            </p>
            ${session.parent && html`<p><a href=${link("session", { id: session.parent })}>The run that it is part of</a></p>`}
            <div class="row">
              ${session.status === "running" && session.kind === "agent" && html`<${Action} does=${() => post(`${path}/interrupt`)} then=${live.reload}>Stop this turn<//>`}
              ${isOpen && html`<${Action} does=${cancel} then=${live.reload}>Cancel session<//>`}
            </div>
            ${
              session.plan?.steps.length > 0 &&
              html`
                <h2>Plan</h2>
                <${PlanGraph} steps=${session.plan.steps} />
                <details>
                  <summary>Steps</summary>
                  <${StepList} steps=${session.plan.steps} />
                </details>
              `
            }
          </aside>
        </div>
      `;
    }}<//
  >`;
}

function sendOnEnter(event) {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
}

/** Keeps the end in sight, unless the reader has scrolled away from it. */
function useFollowing(data, at) {
  const page = document.documentElement;
  const wasAtEnd = page.scrollTop + innerHeight > page.scrollHeight - 120;
  const hasOpened = useRef(false);
  useLayoutEffect(() => {
    if (!data) return;
    if (at && !hasOpened.current)
      document.querySelector(".marked")?.scrollIntoView({ block: "center" });
    if (!at && (wasAtEnd || !hasOpened.current)) scrollTo(0, page.scrollHeight);
    hasOpened.current = true;
  }, [data?.events.at(-1)?.seq]);
}
