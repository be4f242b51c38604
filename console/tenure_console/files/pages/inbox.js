// All that waits for a person, in every scope.
import { every, get } from "../api.js";
import { Gates } from "../gates.js";
import { Empty, Loaded, html, link, useLoad, when } from "../ui.js";
import { Habit } from "./habits.js";

const SHOWN = 50;

export function Inbox() {
  const waiting = useLoad(
    () =>
      Promise.all([
        get("/v1/sessions", { waiting: true, limit: SHOWN }),
        every("/v1/habits/proposals"),
      ]),
    [],
    () => 3000,
  );
  return html`
    <h1>Inbox</h1>
    <${Loaded} from=${waiting}
      >${([sessions, habits]) => html`
        ${
          sessions.items.length + habits.length === 0 &&
          html`
            <${Empty}
              >Nothing waits for you. Ask a question under
              <a href=${link("sessions")}>Sessions</a>.<//
            >
          `
        }
        ${sessions.items.map(
          (session) => html`
            <article class="card" key=${session.id}>
              <h2>
                <a href=${link("session", { id: session.id })}>${session.title || session.id}</a>
              </h2>
              <p class="quiet">${session.scope} · ${session.agent} · ${when(session.updated_at)}</p>
              <${Gates} session=${session} then=${waiting.reload} />
            </article>
          `,
        )}
        ${sessions.next && html`<p class="quiet">These are the newest ${SHOWN}. Older ones appear as you answer.</p>`}
        ${habits.map(
          (habit) => html`
            <article class="card" key=${habit.scope + habit.agent + habit.id}>
              <h2>A habit keeps recurring</h2>
              <p class="quiet">${habit.scope} · ${habit.agent}</p>
              <${Habit} habit=${habit} then=${waiting.reload} />
            </article>
          `,
        )}
      `}<//
    >
  `;
}
